/* Reads the "callsite" half of binding JSON: the tree. */
#include "optics/json_read.h"

static const char *const node_keys[OPTIC_COUNT][7] = {
    [OPTIC_LOCAL] = {"optic", "name", "children"},
    [OPTIC_GLOBAL] = {"optic", "name", "children"},
    [OPTIC_THREAD_LOCAL] = {"optic", "name", "children"},
    [OPTIC_FIELD] = {"optic", "name", "offset", "children"},
    [OPTIC_DEREF] = {"optic", "children"},
    [OPTIC_ARRAY] = {"optic", "count", "stride", "length", "stride_factor", "children"},
    [OPTIC_LIST] = {"optic", "next_offset", "count", "length", "children"},
    [OPTIC_OPTIONAL] = {"optic", "presence", "children"},
    [OPTIC_CASE] = {"optic", "tag", "value", "children"},
    [OPTIC_ACCESSOR] = {"optic", "name", "children"},
    [OPTIC_ITERATE] = {"optic", "count", "length", "children"},
    [OPTIC_VIEW] = {"optic", "name", "children"},
    [OPTIC_PRIMITIVE] = {"optic", "variable", "const"},
};

/* The values of a node's keys, all read before any is used. */
struct fields {
    int optic;
    const char *name;
    size_t offset;
    size_t count;
    size_t stride;
    int64_t tag;
    bool is_const;
    struct declaration *own; /* the variable that the node fills */
};

static bool read_fields(const struct reader *reader, const struct json *at, struct fields *fields) {
    struct error *error = reader->error;
    if (!json_is(at->value, cJSON_Object)) {
        return FAIL_JSON(at, error, "must be an object");
    }
    if (!json_choice(json_member(at, "optic"), optic_names, OPTIC_COUNT, &fields->optic, error) ||
        !json_check_object(at, node_keys[fields->optic], error)) {
        return false;
    }
    enum optic optic = (enum optic)fields->optic;
    const char *own = optic == OPTIC_PRIMITIVE                        ? "variable"
                      : optic == OPTIC_OPTIONAL                       ? "presence"
                      : optic == OPTIC_LIST || optic == OPTIC_ITERATE ? "length"
                                                                      : NULL;
    bool named = optic <= OPTIC_FIELD || optic == OPTIC_ACCESSOR || optic == OPTIC_VIEW;
    struct json constant = json_member(at, "const");
    return (!named || json_string(json_member(at, "name"), &fields->name, error)) &&
           (optic != OPTIC_FIELD || json_size(json_member(at, "offset"), &fields->offset, error)) &&
           (optic != OPTIC_LIST ||
            json_size(json_member(at, "next_offset"), &fields->offset, error)) &&
           (!optic_is_traversal(optic) ||
            json_size(json_member(at, "count"), &fields->count, error)) &&
           (optic != OPTIC_ARRAY || json_size(json_member(at, "stride"), &fields->stride, error)) &&
           (optic != OPTIC_CASE || json_integer(json_member(at, "value"), &fields->tag, error)) &&
           (!constant.value || json_bool(constant, &fields->is_const, error)) &&
           (!own || (fields->own = reader_find(reader, json_member(at, own))));
}

/* A node whose functions are missing, or whose control may not have been read yet. */
static phasm_node *add_bare(phasm_node *parent, const struct fields *fields) {
    phasm_builder *builder = parent->builder;
    if (optic_has_functions((enum optic)fields->optic) && !builder->inert) {
        builder_fail(builder, NULL, "JSON cannot hold the functions of this %s; build it in code",
                     optic_names[fields->optic]);
    }
    if (fields->name) {
        builder_check_name(builder, parent, "function", fields->name);
    }
    phasm_node *node = builder_add_node(builder, parent, (enum optic)fields->optic, fields->name);
    if (node) {
        node->tag = fields->tag;
        node->writable = true;
    }
    if (node && fields->own && builder_add_axis(node, fields->count)) {
        builder_add_control(node, fields->own->name);
    }
    return node;
}

static phasm_node *add_leaf(phasm_node *parent, const struct fields *fields,
                            const struct declaration *own) {
    int type = own->type + (fields->is_const ? PHASM_CONST : 0);
    return phasm_primitive(parent, type, own->name, (phasm_direction)own->direction)
               ? parent->last_child
               : NULL;
}

static phasm_node *add_root(phasm_builder *builder, const struct fields *fields) {
    return fields->optic == OPTIC_LOCAL    ? phasm_local(builder, fields->name)
           : fields->optic == OPTIC_GLOBAL ? phasm_global(builder, fields->name, NULL)
                                           : phasm_thread_local(builder, fields->name, NULL);
}

static phasm_node *add_child(phasm_node *parent, const struct fields *fields) {
    const struct declaration *own = fields->own;
    if (own && fields->optic != OPTIC_ITERATE) {
        return fields->optic == OPTIC_PRIMITIVE ? add_leaf(parent, fields, own)
               : fields->optic == OPTIC_OPTIONAL
                   ? phasm_optional(parent, own->name)
                   : phasm_list(parent, fields->offset, fields->count, own->name);
    }
    switch (fields->optic) {
    case OPTIC_FIELD:
        return phasm_field(parent, fields->name, fields->offset);
    case OPTIC_DEREF:
        return phasm_deref(parent);
    case OPTIC_ARRAY:
        return phasm_array(parent, fields->count, fields->stride);
    default:
        return add_bare(parent, fields);
    }
}

static bool read_nodes(const struct reader *reader, const struct json *list, phasm_node *parent) {
    if (!json_check_array(list, reader->error)) {
        return false;
    }
    for (struct json at = json_first(list); at.value; json_advance(&at)) {
        struct fields fields = {0};
        if (!read_fields(reader, &at, &fields)) {
            return false;
        }
        if ((fields.optic <= OPTIC_THREAD_LOCAL) != (parent == NULL)) {
            return FAIL_JSON(&at, reader->error,
                             "local, global and thread_local stand at the top, and only they do");
        }
        phasm_node *node = parent ? add_child(parent, &fields) : add_root(reader->builder, &fields);
        if (!reader_built(reader, &at) || !node) {
            return false;
        }
        if (fields.own) {
            fields.own->variable = node->variable;
        }
        struct json children = json_member(&at, "children");
        if ((children.value || !fields.own) && !read_nodes(reader, &children, node)) {
            return false;
        }
    }
    return true;
}

static bool link_control(const struct reader *reader, struct json at, phasm_variable **control) {
    const struct declaration *declaration = reader_find(reader, at);
    *control = declaration ? declaration->variable : NULL;
    return declaration != NULL;
}

/* Visits the nodes in the order that they were made, which `next` counts. */
static bool link_controls(const struct reader *reader, const struct json *list, size_t *next) {
    for (struct json at = json_first(list); at.value; json_advance(&at)) {
        phasm_node *node = reader->builder->binding->nodes[(*next)++];
        struct json control = json_member(&at, node->optic == OPTIC_CASE ? "tag" : "length");
        struct json factor = json_member(&at, "stride_factor");
        struct json children = json_member(&at, "children");
        if (((control.value || node->optic == OPTIC_CASE) &&
             !link_control(reader, control, &node->control)) ||
            (factor.value && !link_control(reader, factor, &node->factor)) ||
            !link_controls(reader, &children, next)) {
            return false;
        }
    }
    return true;
}

bool reader_build_tree(const struct reader *reader, const struct json *callsite) {
    if (!read_nodes(reader, callsite, NULL)) {
        return false;
    }
    for (size_t i = 0; i < reader->count; i++) {
        const struct declaration *declaration = &reader->declarations[i];
        if (!declaration->variable) {
            return FAIL_JSON(&declaration->at, reader->error,
                             "no node of the callsite fills \"%.100s\"", declaration->name);
        }
    }
    /* The tree made the variables in its own order; the row has them in the order declared. */
    for (size_t i = 0; i < reader->count; i++) {
        reader->builder->binding->variables[i] = reader->declarations[i].variable;
        reader->declarations[i].variable->index = i;
    }
    size_t next = 0;
    return link_controls(reader, callsite, &next);
}

/* False once it has placed the builder's error at the node that caused it. */
static bool blame(const struct reader *reader, const struct json *list, size_t *next) {
    const phasm_builder *builder = reader->builder;
    for (struct json at = json_first(list); at.value; json_advance(&at)) {
        struct json children = json_member(&at, "children");
        if (builder->binding->nodes[(*next)++] == builder->culprit) {
            return reader_built(reader, &at);
        }
        if (!blame(reader, &children, next)) {
            return false;
        }
    }
    return true;
}

bool reader_validate_tree(const struct reader *reader, const struct json *callsite) {
    builder_validate(reader->builder);
    size_t next = 0;
    return blame(reader, callsite, &next) && reader_built(reader, callsite);
}
