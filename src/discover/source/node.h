/* Memory as a forest. A node is a variable, or a part of its parent, or what its parent pointed to
 * as the call began. An array's elements share one node, and an address adds their indices. */
#ifndef PHASM_DISCOVER_SOURCE_NODE_H
#define PHASM_DISCOVER_SOURCE_NODE_H

#include "discover/source/code.h"
#include "discover/source/formula.h"

enum {
    MOST_AXES = 8
};

enum node_kind {
    NODE_ROOT,
    NODE_FIELD,
    NODE_ELEMENTS, /* this and the next two add an axis */
    NODE_TARGET,
    NODE_LIST /* the target, and the links that follow it */
};

enum realm {
    REALM_OUTSIDE, /* it was there before the call, or is its result */
    REALM_LOCAL,
    REALM_HEAP,   /* allocated during the call */
    REALM_LIBRARY /* strings, errno and the like */
};

struct node {
    enum node_kind kind;
    enum realm realm;
    const struct data_type *type;
    struct node *parent;
    struct node *root;
    struct node *children;
    struct node *sibling;
    const struct data_member *member; /* of a field; the next pointer of a list */
    struct variable *variable;        /* of a root, if it is one */
    struct function *function;        /* likewise */
    size_t rank;                      /* how many axes lead to it */
    size_t depth;
    size_t declared;   /* the count on its axis, or 0 */
    size_t frame;      /* of a local root: how deep its call is */
    bool is_many;      /* one address may stand for several objects */
    bool is_overlaid;  /* it lies in a union */
    bool is_indirect;  /* a pointer was followed to it */
    bool is_scrambled; /* of a root: something has written to it in a way that was not followed */
    struct symbol *symbols;
    /* What the whole log says of it: */
    bool is_used;     /* it, or something that it leads to */
    bool is_array;    /* a target that is not alone */
    bool is_optional; /* a pointer that is tested */
    bool is_changed;  /* by some write */
    bool is_control;  /* a length, a stride or a tag */
};

/* Null indices are not known. */
struct address {
    struct node *node;
    const struct formula *indices[MOST_AXES];
    bool is_flat;  /* its last index may run on into further rows */
    bool is_stray; /* it is somewhere in or near the node */
};

struct node *node_new_root(struct arena *arena, enum realm realm, const struct data_type *type);

static inline bool node_is_axis(const struct node *node) {
    return node->kind >= NODE_ELEMENTS;
}

/* Each gives the child, at index 0 if it adds an axis. Past MOST_AXES the node is null. */
struct address address_member(struct arena *arena, struct address record, size_t member);
struct address address_element(struct algebra *algebra, struct address array);
struct address address_target(struct algebra *algebra, struct address pointer,
                              const struct data_type *type);
struct address address_list(struct algebra *algebra, struct address target,
                            const struct data_member *link);

struct address address_parent(struct address address);

/* The same byte as an object of another type, or else a stray address. */
struct address address_as(struct algebra *algebra, struct address address,
                          const struct data_type *type);

/* So many objects of the node's type further on. */
struct address address_advance(struct algebra *algebra, struct address address,
                               const struct formula *count);

bool address_may_equal(const struct address *one, const struct address *other);

bool address_is_constant(const struct address *address);

/* The symbol for the integer that lay there as the call began, or for the presence of what the
 * pointer there led to. Null if there is none yet and `algebra` is null. */
struct symbol *address_symbol(struct algebra *algebra, const struct address *address);

#endif
