/* The safetensors container in memory, with a CRC-32 of the whole file in its metadata. */
#ifndef PHASM_STORE_SAFETENSORS_H
#define PHASM_STORE_SAFETENSORS_H

#include "base/json.h"

struct tensor {
    char name[64];
    phasm_type type; /* PHASM_FLOAT, PHASM_DOUBLE, PHASM_INT64 or PHASM_UINT8 */
    size_t rank;     /* 1 or 2 */
    size_t shape[2];
    const void *data; /* in any alignment */
};

struct metadata {
    const char *key;
    const char *value;
};

/* The file's bytes, for the caller to free. Null if memory ran out. */
char *safetensors_print(const struct metadata *metadata, size_t metadata_count,
                        const struct tensor *tensors, size_t tensor_count, size_t *size);

struct safetensors {
    cJSON *header; /* for the owner to delete, even after a failure */
    const char *data;
    size_t data_bytes;
};

/* Checks the layout and the checksum. `bytes` must outlive `file`, and are left as they were.
 * Errors here and below read on from the file's name: "is cut short". */
bool safetensors_parse(char *bytes, size_t size, struct safetensors *file, struct error *error);

/* Null if there is no such key. */
const char *safetensors_metadata(const struct safetensors *file, const char *key);

/* Finds the tensor of this name, type and rank, and fills in its shape and data. */
bool safetensors_find(const struct safetensors *file, struct tensor *tensor, struct error *error);

size_t tensor_bytes(const struct tensor *tensor);

#endif
