/* Prints and parses safetensors: a 64-bit length, a JSON header of that length, then the data. */
#include "store/safetensors.h"

#include "base/text.h"
#include "optics/types.h"
#include "store/checksum.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tensors are stored as they lie");

#define METADATA_KEY "__metadata__"
#define CHECKSUM_KEY "crc32"
#define BLANK_CHECKSUM "00000000"

enum {
    LENGTH_BYTES = sizeof(uint64_t),
    CHECKSUM_DIGITS = sizeof BLANK_CHECKSUM - 1,
    WIDEST_TYPE = 8,
    FORMAT_HEADER_BYTES = 100 * 1000 * 1000, /* the most in any safetensors file */
    MAX_HEADER_BYTES = 1 << 25, /* room for the largest binding, with its quotes escaped */
};

static const char *const stored_types[TYPE_COUNT] = {
    [PHASM_FLOAT] = "F32", [PHASM_DOUBLE] = "F64", [PHASM_INT64] = "I64", [PHASM_UINT8] = "U8"};

size_t tensor_bytes(const struct tensor *tensor) {
    return type_size(tensor->type) * tensor->shape[0] * (tensor->rank > 1 ? tensor->shape[1] : 1);
}

/* The pattern cannot occur inside a JSON string, where every quote has a backslash. */
static char *find_checksum(char *header, size_t length) {
    static const char pattern[] = "\"" CHECKSUM_KEY "\":\"";
    char *key = length > CHECKSUM_DIGITS
                    ? memmem(header, length - CHECKSUM_DIGITS, pattern, strlen(pattern))
                    : NULL;
    return key ? key + strlen(pattern) : NULL;
}

/* Replaces the digits with the checksum that the file has when they are zeros. */
static void write_checksum(const char *bytes, size_t size, char *digits) {
    memcpy(digits, BLANK_CHECKSUM, CHECKSUM_DIGITS);
    char text[CHECKSUM_DIGITS + 1];
    snprintf(text, sizeof text, "%08x", (unsigned)checksum_crc32(bytes, size));
    memcpy(digits, text, CHECKSUM_DIGITS);
}

/* ---- Printing ------------------------------------------------------------------------------- */

static void describe_tensor(struct json_writer *writer, const struct tensor *tensor, size_t start) {
    cJSON *entry = json_add_object(writer, writer->root, tensor->name);
    json_add_string(writer, entry, "dtype", stored_types[tensor->type]);
    cJSON *shape = json_add_array(writer, entry, "shape");
    for (size_t axis = 0; axis < tensor->rank; axis++) {
        json_add_integer(writer, shape, NULL, (int64_t)tensor->shape[axis]);
    }
    cJSON *offsets = json_add_array(writer, entry, "data_offsets");
    json_add_integer(writer, offsets, NULL, (int64_t)start);
    json_add_integer(writer, offsets, NULL, (int64_t)(start + tensor_bytes(tensor)));
}

/* Places the widest types first, which aligns every tensor. Returns the size of the data. */
static size_t lay_out(const struct tensor *tensors, size_t count, size_t *starts) {
    size_t end = 0;
    for (size_t width = WIDEST_TYPE; width > 0; width /= 2) {
        for (size_t i = 0; i < count; i++) {
            if (type_size(tensors[i].type) == width) {
                starts[i] = end;
                end += tensor_bytes(&tensors[i]);
            }
        }
    }
    return end;
}

char *safetensors_print(const struct metadata *metadata, size_t metadata_count,
                        const struct tensor *tensors, size_t tensor_count, size_t *size) {
    size_t *starts = calloc(tensor_count + 1, sizeof *starts);
    if (!starts) {
        return NULL;
    }
    size_t data_bytes = lay_out(tensors, tensor_count, starts);
    struct json_writer writer = {0};
    cJSON *strings = json_add_object(&writer, json_add_object(&writer, NULL, NULL), METADATA_KEY);
    json_add_string(&writer, strings, CHECKSUM_KEY, BLANK_CHECKSUM);
    for (size_t i = 0; i < metadata_count; i++) {
        json_add_string(&writer, strings, metadata[i].key, metadata[i].value);
    }
    for (size_t i = 0; i < tensor_count; i++) {
        describe_tensor(&writer, &tensors[i], starts[i]);
    }
    char *header = json_finish(&writer, false);
    size_t length = header ? strlen(header) : 0;
    uint64_t padded = (length + WIDEST_TYPE - 1) / WIDEST_TYPE * WIDEST_TYPE;
    *size = LENGTH_BYTES + padded + data_bytes;
    char *bytes = header ? malloc(*size) : NULL;
    if (bytes) {
        memcpy(bytes, &padded, LENGTH_BYTES);
        memset(mempcpy(bytes + LENGTH_BYTES, header, length), ' ', padded - length);
        for (size_t i = 0; i < tensor_count; i++) {
            if (tensor_bytes(&tensors[i]) > 0) {
                memcpy(bytes + LENGTH_BYTES + padded + starts[i], tensors[i].data,
                       tensor_bytes(&tensors[i]));
            }
        }
        write_checksum(bytes, *size, find_checksum(bytes + LENGTH_BYTES, length));
    }
    free(header);
    free(starts);
    return bytes;
}

/* ---- Parsing -------------------------------------------------------------------------------- */

#define DAMAGED(...) FAIL(error, PHASM_ERROR_FORMAT, "is damaged: " __VA_ARGS__)

/* Reads an array of exactly `count` sizes. */
static bool read_sizes(const cJSON *entry, const char *key, size_t *sizes, size_t count) {
    struct json object = {.value = entry};
    struct json array = json_member(&object, key);
    struct json item = json_first(&array);
    struct error unused;
    for (size_t i = 0; i < count; i++, json_advance(&item)) {
        if (!item.value || !json_size(item, &sizes[i], &unused)) {
            return false;
        }
    }
    return !item.value;
}

/* Looks at offsets alone, so that a later version can add tensors of any type. */
static bool check_layout(const struct safetensors *file, struct error *error) {
    size_t total = 0;
    size_t end = 0;
    for (const cJSON *entry = file->header->child; entry; entry = entry->next) {
        size_t range[2];
        if (strcmp(entry->string, METADATA_KEY) == 0) {
            continue;
        }
        if (!read_sizes(entry, "data_offsets", range, 2) || range[0] > range[1] ||
            __builtin_add_overflow(total, range[1] - range[0], &total)) {
            return DAMAGED("a tensor has no valid place");
        }
        end = range[1] > end ? range[1] : end;
    }
    if (total == end && end > file->data_bytes) {
        return FAIL(error, PHASM_ERROR_FORMAT, "is cut short by %zu bytes", end - file->data_bytes);
    }
    return (total == end && end == file->data_bytes) || DAMAGED("its tensors do not fill it");
}

static bool check_checksum(char *bytes, size_t size, size_t header_bytes, struct error *error) {
    char *digits = find_checksum(bytes + LENGTH_BYTES, header_bytes);
    if (!digits) {
        return FAIL(error, PHASM_ERROR_FORMAT, "has no checksum, so phasm did not write it");
    }
    char stated[CHECKSUM_DIGITS];
    memcpy(stated, digits, sizeof stated);
    write_checksum(bytes, size, digits);
    bool same = memcmp(stated, digits, sizeof stated) == 0;
    memcpy(digits, stated, sizeof stated);
    return same || DAMAGED("its checksum does not match");
}

bool safetensors_parse(char *bytes, size_t size, struct safetensors *file, struct error *error) {
    *file = (struct safetensors){0};
    if (size <= LENGTH_BYTES) {
        return FAIL(error, PHASM_ERROR_FORMAT, "is cut short, to %zu bytes", size);
    }
    uint64_t length = 0;
    memcpy(&length, bytes, LENGTH_BYTES);
    if (length > FORMAT_HEADER_BYTES || bytes[LENGTH_BYTES] != '{') {
        return FAIL(error, PHASM_ERROR_FORMAT, "is not a safetensors file");
    }
    if (length > MAX_HEADER_BYTES) {
        return FAIL(error, PHASM_ERROR_FORMAT,
                    "has a header of %zu bytes, over the limit of %d MiB", (size_t)length,
                    MAX_HEADER_BYTES >> 20);
    }
    if (length > size - LENGTH_BYTES) {
        return FAIL(error, PHASM_ERROR_FORMAT, "is cut short inside its header");
    }
    file->header = json_parse(bytes + LENGTH_BYTES, length, error);
    if (!file->header) {
        return FAIL_WITHIN(error, "is damaged: in its header, ");
    }
    file->data = bytes + LENGTH_BYTES + length;
    file->data_bytes = size - LENGTH_BYTES - length;
    return check_layout(file, error) && check_checksum(bytes, size, length, error);
}

const char *safetensors_metadata(const struct safetensors *file, const char *key) {
    const cJSON *strings = json_find_exactly(file->header, METADATA_KEY);
    return json_text_of(json_find_exactly(strings, key));
}

bool safetensors_find(const struct safetensors *file, struct tensor *tensor, struct error *error) {
    const cJSON *entry = json_find_exactly(file->header, tensor->name);
    size_t range[2];
    if (!read_sizes(entry, "data_offsets", range, 2)) {
        return DAMAGED("it lacks the tensor %s", tensor->name);
    }
    const char *type = json_text_of(json_find_exactly(entry, "dtype"));
    bool valid = type && strcmp(type, stored_types[tensor->type]) == 0 &&
                 read_sizes(entry, "shape", tensor->shape, tensor->rank);
    size_t bytes = type_size(tensor->type);
    for (size_t axis = 0; valid && axis < tensor->rank; axis++) {
        valid = !__builtin_mul_overflow(bytes, tensor->shape[axis], &bytes);
    }
    tensor->data = file->data + range[0];
    return (valid && bytes == range[1] - range[0]) ||
           DAMAGED("the tensor %s has a wrong type or shape", tensor->name);
}
