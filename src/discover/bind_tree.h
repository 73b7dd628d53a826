/* The optics tree that holds a description's inputs and outputs. Binding JSON and C are both
 * written from it, so that they mean the same. */
#ifndef PHASM_DISCOVER_BIND_TREE_H
#define PHASM_DISCOVER_BIND_TREE_H

#include "discover/bind.h"
#include "optics/binding.h"

/* What an OPTIC_FIELD stands for. */
enum field_form {
    FIELD_MEMBER,
    FIELD_ELEMENT, /* of a declared array */
    FIELD_ADVANCE, /* so many elements on from this one */
    FIELD_BYTE     /* one that holds bit-fields */
};

struct bound_node {
    enum optic optic;
    enum field_form form;
    const char *name;
    const char *spelling;    /* of the type that it stands on, or null */
    const struct root *root; /* of a root */
    size_t offset;           /* of a field, or of a list's next pointer */
    size_t index;            /* of an element */
    size_t count;
    size_t stride;
    size_t element_size;
    bool is_whole; /* an array that covers a declared one */
    int64_t tag_value;
    struct bound_variable *control; /* a length or a tag */
    struct bound_variable *factor;
    struct bound_variable *variable; /* the one that it fills */
    struct bound_node *parent;
    struct bound_node **children;
    size_t child_count;
    unsigned evidence; /* of the places at or below it */
    size_t number;     /* from 0, in the order made */
};

struct bound_variable {
    const char *name;
    phasm_type type;
    phasm_direction direction;
    bool is_category;
    bool is_control;
    struct bound_node *node;
};

struct left_out {
    const struct place *place;
    const char *reason; /* cause and cure */
};

/* Start from {0}. It points into the description too. */
struct bind_tree {
    struct arena arena;
    const char *name;
    struct bound_node **roots; /* the locals in the order of the signature, then the others */
    size_t root_count;
    size_t node_count;
    struct bound_variable **variables; /* each after those that it depends on */
    size_t variable_count;
    struct left_out *left_out;
    size_t left_out_count;
};

/* Free the tree's arena afterwards. */
void bind_tree_build(const struct description *description, const struct bind_options *options,
                     struct bind_tree *tree);

/* As description_to_binding. */
char *bind_tree_to_json(const struct bind_tree *tree, const struct signature *signature,
                        const struct bind_options *options, struct error *error);

/* The most elements that a binding holds along this axis; 0 if that is not known. */
size_t bind_axis_room(const struct step *step, const struct bind_options *options);

#endif
