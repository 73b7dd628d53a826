/* What a function reads and writes, and what makes it a bad candidate. The analysis of source, the
 * analysis of a trace and a guess from a prototype all fill in this one description. */
#ifndef PHASM_DISCOVER_DESCRIPTION_H
#define PHASM_DISCOVER_DESCRIPTION_H

#include "discover/signature.h"

#include <stdint.h>

/* Where a finding came from. They are bits, since merged descriptions may agree. */
enum evidence {
    FROM_SOURCE = 1,
    FROM_TRACE = 2,
    FROM_PROTOTYPE = 4 /* assumed */
};

struct location {
    const char *file; /* null if unknown */
    unsigned line;
};

/* ---- Places: a root, and the steps from it to a primitive ------------------------------------ */

enum root_kind {
    ROOT_PARAMETER,
    ROOT_RESULT,
    ROOT_GLOBAL,
    ROOT_FILE_STATIC,
    ROOT_FUNCTION_STATIC, /* named function::variable */
    ROOT_COMMON,          /* named /block/variable */
    ROOT_KIND_COUNT
};

struct root {
    enum root_kind kind;
    const char *name;
    const char *spelling; /* of its type, as in a C cast, or null */
    bool is_thread_local;
    const char *symbol;   /* the linker's, for static storage, if known */
    size_t symbol_offset; /* of a variable in a COMMON block */
    struct location declared;
};

enum step_kind {
    STEP_FIELD,
    STEP_DEREF,    /* from a pointer to its target; a pointer parameter's first step too */
    STEP_ELEMENTS, /* of a declared array, or after STEP_DEREF of those that start at the target */
    STEP_LIST,     /* after STEP_DEREF: the target, and every link that follows it */
    STEP_KIND_COUNT
};

/* Neighbouring elements with the same role are one place. */
struct extent {
    ptrdiff_t first;
    size_t count;       /* with a `length`, the most that is known to occur; 0 if unknown */
    size_t declared;    /* the array's own count, or 0 */
    const char *length; /* the path of the integer that holds the count, or null */
    size_t stride;      /* in bytes, from one of these elements to the next */
    size_t element_size;
    const char *stride_factor; /* the path of an integer that multiplies the stride, or null */
    bool is_observed;          /* the count is only the largest in a trace */
};

struct step {
    enum step_kind kind;
    const char *spelling; /* of the type that it leads to, or null */
    const char *name;     /* of a field, or of a list's next pointer */
    size_t offset;        /* of either. Anonymous structs and unions are looked through. */
    unsigned bit_offset;
    unsigned bit_width;
    bool is_optional; /* STEP_DEREF: the function copes with null */
    bool in_union;    /* STEP_FIELD: other members share its bytes */
    const char *tag;  /* in a union: the path of the integer that selects this member, or null */
    int64_t tag_value;
    struct extent extent; /* STEP_ELEMENTS; the count of a STEP_LIST */
};

enum role {
    ROLE_INPUT,
    ROLE_OUTPUT,   /* written on every path, before any read */
    ROLE_BOTH,     /* read and then written, or written only on some paths */
    ROLE_CONSTANT, /* static storage that is read, and that nothing writes */
    ROLE_SCRATCH,  /* static storage that is written before it is read, and read nowhere else */
    ROLE_CACHE,    /* static storage that seems to remember an earlier call */
    ROLE_COUNT
};

struct value_range {
    bool known;
    double low;
    double high;
};

enum {
    DESCRIPTION_MAX_STEPS = 256 /* of a place */
};

struct place {
    struct root root;
    const struct step *steps;
    size_t step_count;
    phasm_type type; /* 0 for what no tensor can hold, such as a pointer that is overwritten */
    bool is_enum;
    enum role role;
    unsigned evidence;
    struct location used; /* one access */
    struct value_range read;
    struct value_range written;
};

/* As C spells it, with [] for the elements from the first on: `x`, `*out`, `cell->pts[].x`, `v[2]`,
 * `v[1..3]`, `top{next}->depth` for a list, `return.x`. */
const char *place_path(struct arena *arena, const struct place *place);

/* ---- Remarks --------------------------------------------------------------------------------- */

enum remark_kind {
    IMPURE_IO,
    IMPURE_RANDOM,
    IMPURE_TIME,
    IMPURE_ENVIRONMENT,
    IMPURE_ALLOCATION, /* that outlives the call, or a release of the caller's memory */
    IMPURE_LOCK,
    IMPURE_EXIT, /* also abort, longjmp and throw */
    IMPURE_SYSTEM_CALL,

    UNKNOWN_FUNCTION_POINTER,
    UNKNOWN_MISSING_BODY,
    UNKNOWN_ASSEMBLY,
    UNKNOWN_CAST,
    UNKNOWN_CPP,
    UNKNOWN_PARSE_ERROR,
    UNKNOWN_EXTENT,
    UNKNOWN_MEMORY,       /* an access that leads from no root, or has no known type */
    UNKNOWN_UNREACHED,    /* lines that a trace never ran */
    UNKNOWN_UNBINDABLE,   /* understood, but no binding can express it */
    UNKNOWN_LIMIT,        /* the analysis gave up */
    UNKNOWN_DISAGREEMENT, /* between the source and a trace */
    REMARK_KIND_COUNT
};

static inline bool remark_is_impurity(enum remark_kind kind) {
    return kind < UNKNOWN_FUNCTION_POINTER;
}

struct chain_link {
    const char *function;
    struct location at; /* the line in it that leads on */
};

struct remark {
    enum remark_kind kind;
    const char *text; /* a phrase, such as "calls rand" */
    const char *path; /* of the place that it concerns, or null */
    struct location at;
    unsigned last_line;             /* of a region, or 0 */
    const struct chain_link *chain; /* from the function described, down to `at` */
    size_t chain_length;
    unsigned evidence;
};

/* ---- The whole ------------------------------------------------------------------------------- */

/* Means for one call, callees included. */
struct work {
    uint64_t calls; /* that were traced; 0 if there is no trace */
    double float_flops;
    double double_flops;
    double instructions;
    double bytes_read;
    double bytes_written;
    double distinct_bytes;
};

/* Start from {0}. Its arena holds everything that it points to. */
struct description {
    struct arena arena;
    unsigned evidence;
    struct signature signature;
    struct location defined;
    bool is_static;
    const char *
        *headers; /* that declare the types in the spellings, in the order to include them */
    size_t header_count;
    struct place *places;
    size_t place_count;
    struct remark *remarks;
    size_t remark_count;
    struct work work;
};

/* Each copies all that its argument points to. A remark that is there already is not added. */
void description_add_place(struct description *description, const struct place *place);
void description_add_remark(struct description *description, const struct remark *remark);

void description_free(struct description *description);

#endif
