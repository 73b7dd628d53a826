/* What the files that make up the builder share. */
#ifndef PHASM_OPTICS_BUILDER_H
#define PHASM_OPTICS_BUILDER_H

#include "optics/binding.h"
#include "optics/name_table.h"

struct phasm_builder {
    phasm_builder *self;  /* first, for phasm_at */
    struct source source; /* of the call under way, if the caller gave it */
    struct binding *binding;
    struct name_table roots;
    struct name_table variables;
    size_t value_count;
    bool inert;            /* read from JSON to be described: it has no functions */
    bool awaits_addresses; /* read from JSON, and not yet handed to the program */
    bool failed;
    struct error error;        /* the first mistake */
    const phasm_node *culprit; /* where it was made, if at a node */
};

/* With its binding, unless that has been taken. Accepts null. */
void builder_free(phasm_builder *builder);

/* Notes a mistake at a node, or at none, unless one is noted already. */
PRINTF_LIKE(3)
void builder_fail(phasm_builder *builder, const phasm_node *node, const char *format, ...);
void builder_fail_memory(phasm_builder *builder);

/* A new child of `parent`, or a root if that is null. Null once the builder has failed. */
phasm_node *builder_add_node(phasm_builder *builder, phasm_node *parent, enum optic optic,
                             const char *name);

/* Makes the node a traversal of at most `count` places. */
bool builder_add_axis(phasm_node *node, size_t count);

/* Gives a list, iteration or optional the input that it fills. */
phasm_node *builder_add_control(phasm_node *node, const char *name);

phasm_variable *builder_add_variable(phasm_node *node, phasm_type type, const char *name,
                                     phasm_direction direction);

/* Whether `name` can name a `what`, such as "variable". */
bool builder_check_name(phasm_builder *builder, const phasm_node *node, const char *what,
                        const char *name);

/* Whether `variable`, which serves `node` as its `role`, belongs to the same builder. */
bool builder_check_own(const phasm_node *node, const phasm_variable *variable, const char *role);

/* The rules that only a whole tree can be held to. */
void builder_validate(phasm_builder *builder);

uint64_t binding_fingerprint(const struct binding *binding);

/* Whether the places below are somewhere else in memory than the node's own. */
static inline bool optic_leaves_place(enum optic optic) {
    return optic == OPTIC_DEREF || optic == OPTIC_LIST || optic == OPTIC_ACCESSOR ||
           optic == OPTIC_ITERATE;
}

static inline bool optic_is_traversal(enum optic optic) {
    return optic == OPTIC_ARRAY || optic == OPTIC_LIST || optic == OPTIC_ITERATE;
}

static inline bool optic_has_functions(enum optic optic) {
    return optic == OPTIC_ACCESSOR || optic == OPTIC_ITERATE || optic == OPTIC_VIEW;
}

/* How many places the node is entered at, before its own axis. */
static inline size_t node_entries(const phasm_node *node) {
    return node->parent ? node->parent->repeats : 1;
}

#endif
