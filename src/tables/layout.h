/* The fields of a shard's rows, with their places. */
#ifndef PHASM_TABLES_LAYOUT_H
#define PHASM_TABLES_LAYOUT_H

#include "store/shard_format.h"

#define REAL_SUFFIX ".re"
#define IMAGINARY_SUFFIX ".im"

enum {
    TABLE_CHUNK_BYTES = 1 << 20 /* of rows in memory at once, or one row if that is more */
};

struct field {
    const struct npy_field *stored; /* its name and shape */
    phasm_type type;
    size_t count;                   /* elements */
    size_t offset;                  /* in the row */
    size_t first_cell;              /* a cell is one real number of a row */
    const phasm_variable *variable; /* null for phasm's own fields */
    enum side side;
    bool is_answer; /* a model's value for the variable */
};

struct layout {
    const struct binding *binding;
    struct npy_header header;
    struct field *fields;
    size_t field_count;
    size_t aliasing; /* the index of that field, which follows the inputs and outputs */
    size_t cell_count;
    size_t row_bytes;
};

/* For any kind but SHARD_PLAIN. Free it in any case. */
bool layout_make(struct layout *layout, const struct binding *binding, enum shard_kind kind,
                 struct error *error);
void layout_free(struct layout *layout);

/* The type that NumPy spells with this letter and size; 0 if there is none. */
phasm_type type_of_kind(char kind, size_t size);

/* Such as "x", "y.out[3]" or "z[0].im". */
struct cell_name {
    char text[NPY_MAX_NAME + 32];
};
struct cell_name cell_name(const struct field *field, const char *name, size_t cell);

static inline size_t field_cells(const struct field *field) {
    return field->count * type_parts(field->type);
}

static inline bool field_has(const struct field *field, const void *row, size_t element) {
    return !field->variable || row_has(row, field->variable, field->side, element);
}

static inline size_t shape_count(const size_t *shape, size_t rank) {
    size_t count = 1;
    for (size_t axis = 0; axis < rank; axis++) {
        if (__builtin_mul_overflow(count, shape[axis], &count)) {
            return SIZE_MAX;
        }
    }
    return count;
}

#endif
