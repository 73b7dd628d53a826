/* A type of the user's program, whether source code or debug information told of it. Typedefs are
 * looked through, an enum is its integer, and a C++ reference is a pointer. */
#ifndef PHASM_DISCOVER_DATA_TYPE_H
#define PHASM_DISCOVER_DATA_TYPE_H

#include <phasm/phasm.h>

#include <stdbool.h>

enum data_kind {
    DATA_VOID,
    DATA_PRIMITIVE,
    DATA_POINTER,
    DATA_ARRAY,
    DATA_STRUCT,
    DATA_UNION,
    DATA_FUNCTION,
    DATA_VECTOR, /* of SIMD lanes */
    DATA_OPAQUE  /* incomplete, or of a kind that phasm does not model */
};

struct data_member {
    const char *name; /* null for an anonymous struct or union, and for a base class */
    const struct data_type *type;
    size_t offset;       /* in bytes */
    unsigned bit_offset; /* within the byte at `offset` */
    unsigned bit_width;  /* 0 unless it is a bit-field */
};

/* gfortran's descriptor since its release 8: a head, then a stride and two bounds for each axis. */
enum {
    DESCRIPTOR_HEAD_BYTES = 40,
    DESCRIPTOR_AXIS_BYTES = 24
};

/* Types may refer to each other in circles, through pointers. */
struct data_type {
    enum data_kind kind;
    const char *spelling; /* as in a C cast; null if C has no name for it */
    size_t size;          /* 0 if unknown */
    size_t alignment;
    bool is_const;
    bool is_enum;
    bool is_nontrivial; /* a C++ class that is passed by a hidden reference */
    phasm_type primitive;
    const struct data_type *target; /* of a pointer; the element of an array or a vector */
    /* Of an array or a vector; of a pointer, if a parameter was declared as an array. Or 0. The
     * axes of a Fortran array are nested in the order of memory, so its last comes first. */
    size_t count;
    bool is_open_array; /* a pointer that is known to lead to an array, but not of what count */
    /* Of an opaque type that is gfortran's descriptor of an array of `target`. Or 0. */
    size_t descriptor_rank;
    const struct data_member *members;
    size_t member_count;
};

#endif
