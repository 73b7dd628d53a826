/* The builder's optics that are plain data: roots, lenses, traversals, prisms and leaves. */
#include "optics/builder.h"
#include "optics/thread_local.h"

#include <string.h>

/* No object is this large, and sums of such offsets down a whole tree cannot wrap. */
#define MAX_OFFSET (SIZE_MAX / 4 / BINDING_MAX_DEPTH)

static phasm_node *add_child(phasm_node *parent, enum optic optic, const char *name) {
    return parent ? builder_add_node(parent->builder, parent, optic, name) : NULL;
}

static phasm_node *add_root(phasm_builder *builder, enum optic optic, const char *name) {
    if (!builder || !builder_check_name(builder, NULL, "callsite variable", name)) {
        return NULL;
    }
    if (name_table_find(&builder->roots, name)) {
        builder_fail(builder, NULL, "there is already a callsite variable \"%s\"", name);
    }
    phasm_node *root = builder_add_node(builder, NULL, optic, name);
    if (root && !name_table_add(&builder->roots, root->name, root)) {
        builder_fail_memory(builder);
        return NULL;
    }
    return root;
}

/* Binding a thread-local as a global would have every thread write to the first one's copy. */
static phasm_node *give_address(phasm_node *root, const void *address) {
    if (!root || !address) {
        return root;
    }
    root->address = address;
    if (thread_local_find(address, &root->thread_place)) {
        root->optic = OPTIC_THREAD_LOCAL;
    } else if (root->optic == OPTIC_THREAD_LOCAL) {
        builder_fail(root->builder, root, "the address is not that of a thread-local variable");
    }
    return root;
}

phasm_node *phasm_local(phasm_builder *builder, const char *name) {
    return add_root(builder, OPTIC_LOCAL, name);
}

phasm_node *phasm_global(phasm_builder *builder, const char *name, const void *address) {
    return give_address(add_root(builder, OPTIC_GLOBAL, name), address);
}

phasm_node *phasm_thread_local(phasm_builder *builder, const char *name, const void *address) {
    return give_address(add_root(builder, OPTIC_THREAD_LOCAL, name), address);
}

void phasm_set_address(phasm_builder *builder, const char *global, const void *address) {
    phasm_node *root = builder && global ? name_table_find(&builder->roots, global) : NULL;
    if (root && root->optic != OPTIC_LOCAL) {
        give_address(root, address);
    } else if (builder) {
        builder_fail(builder, NULL, "there is no global \"%.100s\"", global ? global : "");
    }
}

static phasm_node *with_offset(phasm_node *node, size_t offset) {
    if (node && offset > MAX_OFFSET) {
        builder_fail(node->builder, node,
                     "the place is outside its array, or its offset is negative or overflows");
    } else if (node) {
        node->offset = offset;
    }
    return node;
}

phasm_node *phasm_field(phasm_node *node, const char *name, size_t offset) {
    if (!node || !builder_check_name(node->builder, node, "field", name)) {
        return NULL;
    }
    return with_offset(add_child(node, OPTIC_FIELD, name), offset);
}

phasm_node *phasm_deref(phasm_node *node) {
    return add_child(node, OPTIC_DEREF, NULL);
}

phasm_node *phasm_array(phasm_node *node, size_t count, size_t stride) {
    phasm_node *array = add_child(node, OPTIC_ARRAY, NULL);
    if (!array || !builder_add_axis(array, count)) {
        return NULL;
    }
    if (stride == 0 || stride > MAX_OFFSET / count) {
        builder_fail(array->builder, array, "a stride of %zu bytes is zero, negative or overflows",
                     stride);
    }
    array->stride = stride;
    return array;
}

static void control_array(phasm_node *array, phasm_variable **slot, phasm_variable *variable,
                          const char *role) {
    if (array->optic != OPTIC_ARRAY) {
        builder_fail(array->builder, array, "only an array takes a %s", role);
    } else if (*slot) {
        builder_fail(array->builder, array, "the array has a %s already", role);
    } else if (builder_check_own(array, variable, role)) {
        *slot = variable;
    }
    array->builder->source = (struct source){0};
}

phasm_node *phasm_length(phasm_node *array, phasm_variable *length) {
    if (array) {
        control_array(array, &array->control, length, "length");
    }
    return array;
}

phasm_node *phasm_stride(phasm_node *array, phasm_variable *stride) {
    if (array) {
        control_array(array, &array->factor, stride, "stride");
    }
    return array;
}

phasm_node *phasm_list(phasm_node *node, size_t next_offset, size_t maximum,
                       const char *length_name) {
    phasm_node *list = with_offset(add_child(node, OPTIC_LIST, NULL), next_offset);
    return list && builder_add_axis(list, maximum) ? builder_add_control(list, length_name) : NULL;
}

phasm_node *phasm_optional(phasm_node *node, const char *presence_name) {
    phasm_node *optional = add_child(node, OPTIC_OPTIONAL, NULL);
    return optional ? builder_add_control(optional, presence_name) : NULL;
}

phasm_node *phasm_case(phasm_node *node, phasm_variable *tag, long value) {
    phasm_node *member = add_child(node, OPTIC_CASE, NULL);
    if (!member || !builder_check_own(member, tag, "tag")) {
        return NULL;
    }
    member->control = tag;
    member->tag = value;
    return member;
}

phasm_variable *phasm_primitive(phasm_node *node, int type, const char *name,
                                phasm_direction direction) {
    phasm_node *leaf = add_child(node, OPTIC_PRIMITIVE, NULL);
    if (!leaf) {
        return NULL;
    }
    leaf->writable = !(type & PHASM_CONST);
    if (!type_is_valid(type & ~PHASM_CONST)) {
        builder_fail(leaf->builder, leaf, "%d is not a phasm_type", type);
    } else if (direction < PHASM_IN || direction > PHASM_INOUT) {
        builder_fail(leaf->builder, leaf, "%d is not a phasm_direction", (int)direction);
    }
    return builder_add_variable(leaf, (phasm_type)(type & ~PHASM_CONST), name, direction);
}
