/* The primitive types, and how their values move between a row's bytes and a double. Rows are
 * packed, so nothing here assumes alignment. */
#ifndef PHASM_OPTICS_TYPES_H
#define PHASM_OPTICS_TYPES_H

#include <phasm/phasm.h>

#include <stdbool.h>
#include <stdint.h>

enum {
    TYPE_COUNT = PHASM_COMPLEX_LONG_DOUBLE + 1
};

/* Indexed by phasm_type, as binding JSON spells them; [0] is null. */
extern const char *const type_names[TYPE_COUNT];

bool type_is_valid(int type);

/* Bool counts as an integer. */
static inline bool type_is_integer(phasm_type type) {
    return type <= PHASM_UINT64;
}

/* A complex value is two parts of a real type. Any other value is one part of its own type. */
static inline size_t type_parts(phasm_type type) {
    return type >= PHASM_COMPLEX_FLOAT ? 2 : 1;
}

static inline phasm_type type_of_part(phasm_type type) {
    return type >= PHASM_COMPLEX_FLOAT ? (phasm_type)(type - PHASM_COMPLEX_FLOAT + PHASM_FLOAT)
                                       : type;
}

static inline size_t type_size(phasm_type type) {
    static const unsigned char sizes[] = {
        0, 1, 1, 2, 4, 8, 1, 2, 4, 8, sizeof(float), sizeof(double), sizeof(long double)};
    return type_parts(type) * sizes[type_of_part(type)];
}

/* The bytes of a part that hold its value: fewer than its size for the x87 long double. */
size_t type_value_bytes(phasm_type part);

/* For any type of one part. Storing rounds to the nearest value, and fails if none is in range. */
double type_load(phasm_type type, const void *bytes);
bool type_store(phasm_type type, void *bytes, double value);

/* An integer type holds the whole numbers from `low` to just short of `end`. */
void type_span(phasm_type type, double *low, double *end);

/* Exact, for integer types. A uint64 keeps its bits. Storing drops the bits that do not fit. */
int64_t type_load_integer(phasm_type type, const void *bytes);
void type_store_integer(phasm_type type, void *bytes, int64_t value);

#endif
