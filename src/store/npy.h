/* The header of a .npy file that holds a structured array of one axis. */
#ifndef PHASM_STORE_NPY_H
#define PHASM_STORE_NPY_H

#include "optics/binding.h"

#include <sys/types.h>

enum {
    NPY_MAX_NAME = BINDING_MAX_NAME + 16, /* with room for what phasm adds to a variable's */
    NPY_COUNT_DIGITS = 20                 /* enough for any 64-bit count */
};

struct npy_field {
    char name[NPY_MAX_NAME + 1]; /* UTF-8 */
    char type[8];                /* such as "<f8" */
    size_t rank;
    size_t shape[BINDING_MAX_RANK];
};

struct npy_header {
    struct npy_field *fields; /* for the owner to free */
    size_t field_count;
    uint64_t rows;
    size_t row_bytes;   /* set by npy_read */
    size_t data_offset; /* set by npy_read and npy_print */
};

/* The bytes that come before the data, for the caller to free; null if memory ran out. The row
 * count is NPY_COUNT_DIGITS characters at `*count_offset`, to be replaced as the file grows. */
char *npy_print(struct npy_header *header, size_t *count_offset);

struct npy_count {
    char digits[NPY_COUNT_DIGITS + 1];
};
struct npy_count npy_count(uint64_t rows);

/* Reads what npy_print or numpy.save wrote. After a failure there is nothing to free. */
bool npy_read(int descriptor, struct npy_header *header, struct error *error);

/* Reads `size` bytes, and fails if the file has fewer. */
bool npy_read_at(int descriptor, void *data, size_t size, off_t offset, struct error *error);

/* Such as: "y" <f8 (4, 3) */
struct npy_field_text {
    char text[NPY_MAX_NAME + 16 + BINDING_MAX_RANK * 24];
};
struct npy_field_text npy_field_text(const struct npy_field *field);

#endif
