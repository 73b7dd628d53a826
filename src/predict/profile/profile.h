/* Where a program's time went: its functions, and the tree of their calls. */
#ifndef PHASM_PREDICT_PROFILE_PROFILE_H
#define PHASM_PREDICT_PROFILE_PROFILE_H

#include "predict/profile/index.h"

#define UNKNOWN_NAME "[unknown]"
#define KERNEL_NAME "[kernel]"
#define CUT_NAME "[callers unknown]"

enum {
    ROOT = 0,                 /* the node above all stacks, and its function */
    MOST_CALL_PATHS = 1 << 25 /* which take gigabytes to rank */
};

enum function_kind {
    FUNCTION_USER,
    FUNCTION_ENTRY,  /* runs a whole program or thread */
    FUNCTION_SYSTEM, /* of the kernel, or a language's run-time library */
    FUNCTION_UNNAMED
};

struct profile_function {
    const char *name;    /* printable UTF-8 */
    const char *library; /* the same, without its folder; empty if unknown */
    enum function_kind kind;
    struct span given_name;
    struct span given_library;
};

/* A node comes after its parent. Start from {0}. */
struct call_tree {
    struct call_node {
        uint32_t parent;
        uint32_t function;
        uint32_t eldest; /* its first child, or ROOT; only the others are in the index */
        double own;      /* the weight of the stacks that end here */
    } * nodes;
    size_t count;
    struct index index;
};

struct profile {
    struct arena arena;
    struct profile_function *functions;
    size_t function_count;
    struct index function_index;
    struct call_tree tree;
    double samples;
    double weight;       /* of them all, in any unit */
    const char *source;  /* "own", "perf", "folded" or "perf-script" */
    double seconds;      /* of processor time, or 0 if that is not known */
    double missed_share; /* of that time, for which there are no samples */
};

void profile_init(struct profile *profile);
void profile_free(struct profile *profile);

/* The number of a function, which is added if it is new. Its clones are one with it. */
uint32_t profile_function(struct profile *profile, struct span name, struct span library);

/* Counts samples whose stack ends at a node. */
void profile_count(struct profile *profile, uint32_t node, double samples, double weight);

/* Shares of the run, of which more than DOUBTFUL_SHARE earns a warning. */
#define DOUBTFUL_SHARE 0.1
struct profile_gaps {
    double unnamed; /* in functions without a name, but for the system's */
    double cut;     /* in stacks whose outer calls are not known */
};
struct profile_gaps profile_gaps(struct profile *profile);

void tree_init(struct call_tree *tree, struct arena *arena);

/* The node of a call, which is added if it is new. */
uint32_t tree_child(struct call_tree *tree, struct arena *arena, uint32_t parent,
                    uint32_t function);

/* By node: its weight with that of all below it. */
double *tree_totals(const struct call_tree *tree, struct arena *arena);

/* By node, ROOT where there is none. */
struct tree_links {
    uint32_t *first_child;
    uint32_t *next_sibling;
};
struct tree_links tree_links(const struct call_tree *tree, struct arena *arena);

#endif
