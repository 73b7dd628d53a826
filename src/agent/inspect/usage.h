/* What a function's own instructions do with the pointers that it is given. This corrects a guess
 * from the prototype, which does not say whether `double *x` is one number, nor in Fortran or old C
 * whether it is read or written. */
#ifndef PHASM_AGENT_INSPECT_USAGE_H
#define PHASM_AGENT_INSPECT_USAGE_H

#include "discover/binary/binary.h"

/* Bytes behind a pointer, and what happens to them. */
struct access {
    size_t parameter;
    int64_t offset;
    size_t size;     /* 0 where the offset varies */
    bool is_read;    /* perhaps before they are written */
    bool is_written; /* on some path */
};

struct usage {
    struct access *accesses;
    size_t count;
    /* A bit for each parameter that went where it could not be followed, such as to a callee. */
    uint64_t lost;
    const char **globals; /* the names of the variables that it mentions */
    size_t global_count;
};

enum {
    MOST_FOLLOWED = 63 /* parameters; later ones count as lost */
};

struct usage usage_of(struct arena *arena, struct binary *binary,
                      const struct binary_symbol *function, const struct signature *signature);

static inline bool usage_is_complete(const struct usage *usage, size_t parameter) {
    return parameter < MOST_FOLLOWED && !(usage->lost >> parameter & 1U);
}

/* What the code does with some bytes behind a parameter. */
struct use {
    bool is_read;
    bool is_written;
    bool is_all; /* nothing else happens to them */
};

/* `size` is that of the place's type. An array counts from its first element to its last. */
struct use usage_of_place(const struct usage *usage, size_t parameter, const struct place *place,
                          size_t size);

/* How many of its targets the code reaches through a parameter, at least 1; or 0 if that varies. */
size_t usage_count_reached(const struct usage *usage, size_t parameter,
                           const struct data_type *target);

#endif
