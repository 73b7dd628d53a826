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

/* The bytes that are certain to have been reached: a bit for each of the first accesses. */
struct certainty {
    uint64_t written;
    uint64_t touched; /* read or written */
};

struct names {
    const char **items;
    size_t count;
};

/* Adds each name once. */
void names_add(struct arena *arena, struct names *names, const char *name);

/* In place of a variable's symbol. */
#define UNNAMED_VARIABLE "a static without a symbol"
#define THREAD_VARIABLE "a thread-local variable"
#define HOST_VARIABLE "a variable of its host routine"

struct usage {
    struct access *accesses;
    size_t count;
    /* A bit for each parameter that went where it could not be followed, such as to a callee. */
    uint64_t lost;
    struct certainty *exits; /* for each way out of the function */
    size_t exit_count;
    struct names globals; /* the variables that it mentions */
    struct names written_globals;
    struct names imports;          /* the functions that it calls through the loader */
    struct binary_symbol *callees; /* of its own file, with its cold part */
    size_t callee_count;
};

enum {
    MOST_FOLLOWED = 63, /* parameters; later ones count as lost */
    MOST_CERTAIN = 64   /* accesses; of later ones nothing is certain */
};

/* Without a signature no parameter is followed. */
struct usage usage_of(struct arena *arena, struct binary *binary,
                      const struct binary_symbol *function, const struct signature *signature);

/* Whether the accesses with these bits take in all of the wanted bytes. */
bool usage_covers(const struct usage *usage, uint64_t bits, struct access wanted);

static inline bool usage_is_complete(const struct usage *usage, size_t parameter) {
    return parameter < MOST_FOLLOWED && !(usage->lost >> parameter & 1U);
}

/* What the code does with some bytes behind a parameter. */
struct use {
    bool is_read;
    bool is_written;
    bool is_all;      /* nothing else happens to them */
    bool may_be_left; /* the code shows a path that does not write them all */
};

/* `size` is that of the place's type. An array counts from its first element to its last. */
struct use usage_of_place(const struct usage *usage, size_t parameter, const struct place *place,
                          size_t size);

/* The same, of all that lies behind a parameter. */
struct use usage_of_parameter(const struct usage *usage, size_t parameter);

/* How many of its targets the code reaches through a parameter, at least 1; or 0 if that varies,
 * with an index or from path to path. */
size_t usage_count_reached(const struct usage *usage, size_t parameter,
                           const struct data_type *target);

#endif
