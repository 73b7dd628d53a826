/* A binary file seen as named arrays, each with a first axis of rows. */
#ifndef PHASM_TABLES_ARRAYS_H
#define PHASM_TABLES_ARRAYS_H

#include "tables/layout.h"

struct array {
    char name[NPY_MAX_NAME + 1];
    phasm_type type; /* 0 if it does not hold rows of numbers */
    bool is_half;    /* a float that is stored in 16 bits */
    bool is_swapped; /* in the other byte order */
    uint64_t rows;
    size_t rank; /* of one row */
    size_t shape[BINDING_MAX_RANK];
};

/* Some rows of one array. */
struct slab {
    const char *data;
    size_t stride; /* from row to row */
};

struct arrays {
    struct array *items;
    size_t count;
    size_t chunk_rows; /* the most to load at once */
    /* The result lasts until other rows are loaded. */
    bool (*load)(struct arrays *arrays, size_t index, uint64_t first, size_t count,
                 struct slab *slab, struct error *error);
    void (*close)(struct arrays *arrays);
};

/* The descriptor must stay open. Null on failure. */
struct arrays *npy_arrays_open(int descriptor, struct error *error);

#endif
