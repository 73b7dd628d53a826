/* Writes the tree as builder calls: the typed macros where the program's types are known, and below
 * any step that they lack, the plain functions with the offsets that the analysis found. */
#include "discover/wrapper_parts.h"

#include <string.h>

/* A C expression for a node. */
struct cursor {
    const char *code;
    bool is_typed;
};

struct writer {
    struct wrapper *wrapper;
    struct arena *arena;
    const char *builder;
    struct text *declarations;
    struct text *statements;
    struct cursor *named;  /* by node; its code is null until the node has a C variable */
    const char **controls; /* by node: the C variable for the length or tag that it fills */
};

enum {
    INDENT = 4
};

static const struct {
    const char *type;
    const char *constant;
} primitives[TYPE_COUNT] = {
#define PRIMITIVE(constant, type) [constant] = {type, #constant}
    PRIMITIVE(PHASM_BOOL, "_Bool"),
    PRIMITIVE(PHASM_INT8, "signed char"),
    PRIMITIVE(PHASM_INT16, "short"),
    PRIMITIVE(PHASM_INT32, "int"),
    PRIMITIVE(PHASM_INT64, "long long"),
    PRIMITIVE(PHASM_UINT8, "unsigned char"),
    PRIMITIVE(PHASM_UINT16, "unsigned short"),
    PRIMITIVE(PHASM_UINT32, "unsigned"),
    PRIMITIVE(PHASM_UINT64, "unsigned long long"),
    PRIMITIVE(PHASM_FLOAT, "float"),
    PRIMITIVE(PHASM_DOUBLE, "double"),
    PRIMITIVE(PHASM_LONG_DOUBLE, "long double"),
    PRIMITIVE(PHASM_COMPLEX_FLOAT, "float _Complex"),
    PRIMITIVE(PHASM_COMPLEX_DOUBLE, "double _Complex"),
    PRIMITIVE(PHASM_COMPLEX_LONG_DOUBLE, "long double _Complex"),
#undef PRIMITIVE
};

static const char *const directions[] = {NULL, "PHASM_IN", "PHASM_OUT", "PHASM_INOUT"};

const char *wrapper_type_name(phasm_type type) {
    return primitives[type].type;
}

#define TYPED(...) ((struct cursor){arena_format(writer->arena, __VA_ARGS__), true})
#define PLAIN(...) ((struct cursor){arena_format(writer->arena, __VA_ARGS__), false})

static const char *node_of(struct writer *writer, struct cursor cursor) {
    return cursor.is_typed ? arena_format(writer->arena, "PHASM_NODE(%s)", cursor.code)
                           : cursor.code;
}

static bool is_void(const char *spelling) {
    const char *word = spelling ? strstr(spelling, "void") : NULL;
    return word && (word == spelling || word[-1] == ' ') && (!word[4] || word[4] == ' ');
}

/* ---- Roots ----------------------------------------------------------------------------------- */

static bool is_typed_root(const struct writer *writer, const struct bound_node *node) {
    return wrapper_can_spell(writer->wrapper, node) && !is_void(node->spelling) &&
           !strstr(node->spelling, "volatile") && !strstr(node->spelling, "[]");
}

static const char *global_address(struct writer *writer, const struct bound_node *node) {
    const struct root *root = node->root;
    const char *storage = root->is_thread_local ? "extern _Thread_local" : "extern";
    bool is_declared = writer->wrapper->is_inside && root->kind == ROOT_FILE_STATIC;
    if (is_declared || (wrapper_can_spell(writer->wrapper, node) && root->kind == ROOT_GLOBAL)) {
        if (!is_declared) {
            c_line(writer->declarations, 0, "%s %s;", storage,
                   c_declare(writer->arena, node->spelling, root->name));
        }
        return arena_format(writer->arena, is_typed_root(writer, node) ? "&%s" : "(void *)&%s",
                            root->name);
    }
    const char *name =
        wrapper_new_name(writer->wrapper, arena_format(writer->arena, "%s_bytes", root->name));
    c_line(writer->declarations, 0, "%s char %s[] __asm__(%s);", storage, name,
           c_string(writer->arena, root->symbol ? root->symbol : root->name));
    return root->symbol_offset ? arena_format(writer->arena, "%s + %zu", name, root->symbol_offset)
                               : name;
}

/* The arguments that every macro and function for a root starts with. */
static const char *root_arguments(struct writer *writer, const struct bound_node *node) {
    struct wrapper *wrapper = writer->wrapper;
    bool is_typed = is_typed_root(writer, node);
    const char *start =
        arena_format(writer->arena, "%s, %s%s%s", writer->builder, is_typed ? node->spelling : "",
                     is_typed ? ", " : "", c_string(writer->arena, node->name));
    if (node->optic != OPTIC_LOCAL) {
        return arena_format(writer->arena, "%s, %s", start, global_address(writer, node));
    }
    ARENA_APPEND(writer->arena, wrapper->locals, wrapper->local_count, node->name);
    return start;
}

static const char *const root_macros[] = {"PHASM_LOCAL", "PHASM_GLOBAL", "PHASM_THREAD_LOCAL"};

static struct cursor root_cursor(struct writer *writer, const struct bound_node *node) {
    return is_typed_root(writer, node)
               ? TYPED("%s(%s)", root_macros[node->optic], root_arguments(writer, node))
               : PLAIN("phasm_%s(%s)", optic_names[node->optic], root_arguments(writer, node));
}

/* ---- Steps ----------------------------------------------------------------------------------- */

static const char *control_of(const struct writer *writer, const struct bound_variable *variable) {
    return writer->controls[variable->node->number];
}

static struct cursor field_cursor(struct writer *writer, const struct bound_node *node,
                                  struct cursor above) {
    if (above.is_typed && node->form == FIELD_MEMBER && c_is_identifier(node->name)) {
        return TYPED("PHASM_FIELD(%s, %s)", above.code, node->name);
    }
    if (above.is_typed && node->form == FIELD_ELEMENT) {
        return TYPED("PHASM_ELEMENT(%s, %zu)", above.code, node->index);
    }
    return PLAIN("phasm_field(%s, %s, %zu)", node_of(writer, above),
                 c_string(writer->arena, node->name), node->offset);
}

static struct cursor array_cursor(struct writer *writer, const struct bound_node *node,
                                  struct cursor above) {
    struct cursor array;
    if (!above.is_typed || !node->element_size || node->stride % node->element_size != 0) {
        array =
            PLAIN("phasm_array(%s, %zu, %zu)", node_of(writer, above), node->count, node->stride);
    } else if (node->is_whole) {
        array = TYPED("PHASM_EACH(%s)", above.code);
    } else if (node->stride == node->element_size) {
        array = TYPED("PHASM_ARRAY(%s, %zu)", above.code, node->count);
    } else {
        array = TYPED("PHASM_STRIDED(%s, %zu, %zu)", above.code, node->count,
                      node->stride / node->element_size);
    }
    if (node->control) {
        array.code = arena_format(writer->arena, "%s(%s, %s)",
                                  array.is_typed ? "PHASM_LENGTH" : "phasm_length", array.code,
                                  control_of(writer, node->control));
    }
    if (node->factor) {
        array.code = arena_format(writer->arena, "%s(%s, %s)",
                                  array.is_typed ? "PHASM_STRIDE" : "phasm_stride", array.code,
                                  control_of(writer, node->factor));
    }
    return array;
}

static struct cursor step_cursor(struct writer *writer, const struct bound_node *node,
                                 struct cursor above) {
    const char *own = node->variable ? c_string(writer->arena, node->variable->name) : NULL;
    const char *plain = node_of(writer, above);
    switch (node->optic) {
    case OPTIC_FIELD:
        return field_cursor(writer, node, above);
    case OPTIC_ARRAY:
        return array_cursor(writer, node, above);
    case OPTIC_DEREF:
        return above.is_typed && !is_void(node->parent->spelling) && node->spelling
                   ? TYPED("PHASM_DEREF(%s)", above.code)
                   : PLAIN("phasm_deref(%s)", plain);
    case OPTIC_LIST:
        return above.is_typed && c_is_identifier(node->name)
                   ? TYPED("PHASM_LIST(%s, %s, %zu, %s)", above.code, node->name, node->count, own)
                   : PLAIN("phasm_list(%s, %zu, %zu, %s)", plain, node->offset, node->count, own);
    case OPTIC_OPTIONAL:
        return above.is_typed ? TYPED("PHASM_OPTIONAL(%s, %s)", above.code, own)
                              : PLAIN("phasm_optional(%s, %s)", plain, own);
    default:
        above.code = arena_format(writer->arena, "%s(%s, %s, %lld)",
                                  above.is_typed ? "PHASM_CASE" : "phasm_case", above.code,
                                  control_of(writer, node->control), (long long)node->tag_value);
        return above;
    }
}

static const char *label_of(const struct bound_node *node) {
    while (node->parent && !(node->optic == OPTIC_FIELD && node->form == FIELD_MEMBER)) {
        node = node->parent;
    }
    return node->name;
}

static struct cursor name_cursor(struct writer *writer, const struct bound_node *node,
                                 struct cursor cursor) {
    const char *name =
        wrapper_new_name(writer->wrapper, arena_format(writer->arena, "at_%s", label_of(node)));
    const char *type = !cursor.is_typed ? "phasm_node *"
                       : node->parent
                           ? "__extension__ __auto_type "
                           : arena_format(writer->arena, "PHASM_CURSOR(%s) ", node->spelling);
    c_line(writer->statements, INDENT, "%s%s = %s;", type, name, cursor.code);
    writer->named[node->number] = (struct cursor){name, cursor.is_typed};
    return writer->named[node->number];
}

/* A node that is used more than once gets a C variable, since each call would make another. */
static struct cursor cursor_of(struct writer *writer, const struct bound_node *node) {
    if (writer->named[node->number].code) {
        return writer->named[node->number];
    }
    struct cursor cursor;
    if (node->parent) {
        struct cursor above = cursor_of(writer, node->parent);
        if (above.is_typed && !(node->evidence & FROM_SOURCE)) {
            above = PLAIN("%s", node_of(writer, above));
        }
        cursor = step_cursor(writer, node, above);
    } else {
        cursor = root_cursor(writer, node);
    }
    bool is_shared = node->child_count + (node->variable != NULL) > 1;
    return is_shared ? name_cursor(writer, node, cursor) : cursor;
}

/* ---- Leaves ---------------------------------------------------------------------------------- */

/* One macro, for a root that holds nothing but this variable. Null if there is none. */
static const char *short_leaf(struct writer *writer, const struct bound_variable *variable) {
    const struct bound_node *above = variable->node->parent;
    bool is_array = above->optic == OPTIC_ARRAY && above->child_count == 1 && !above->control &&
                    !above->factor && !above->is_whole && above->stride == above->element_size &&
                    above->parent->optic == OPTIC_LOCAL;
    const struct bound_node *root = is_array ? above->parent : above;
    if (root->parent || root->child_count != 1 || !is_typed_root(writer, root) ||
        strcmp(root->name, variable->name) != 0 || variable->is_category) {
        return NULL;
    }
    const char *direction = directions[variable->direction];
    return is_array ? arena_format(writer->arena, "PHASM_LOCAL_ARRAY(%s, %zu, %s)",
                                   root_arguments(writer, root), above->count, direction)
                    : arena_format(writer->arena, "%s_PRIMITIVE(%s, %s)", root_macros[root->optic],
                                   root_arguments(writer, root), direction);
}

static const char *long_leaf(struct writer *writer, const struct bound_variable *variable) {
    struct cursor above = cursor_of(writer, variable->node->parent);
    const char *name = c_string(writer->arena, variable->name);
    const char *direction = directions[variable->direction];
    const char *spelling = variable->node->spelling;
    /* The macro cannot tell the type of these: clang matches no integer with a const enum. */
    bool is_odd = variable->is_category || (spelling && strstr(spelling, "volatile"));
    return above.is_typed && !is_odd
               ? arena_format(writer->arena, "PHASM_PRIMITIVE(%s, %s, %s)", above.code, name,
                              direction)
               : arena_format(writer->arena, "phasm_primitive(%s, %s, %s, %s)",
                              node_of(writer, above), primitives[variable->type].constant, name,
                              direction);
}

static void write_variable(struct writer *writer, const struct bound_variable *variable) {
    const struct bound_node *node = variable->node;
    if (node->optic != OPTIC_PRIMITIVE) {
        struct cursor cursor = cursor_of(writer, node);
        if (node->child_count == 0) {
            c_line(writer->statements, INDENT, "(void)%s;", cursor.code);
        }
        return;
    }
    const char *leaf = short_leaf(writer, variable);
    leaf = leaf ? leaf : long_leaf(writer, variable);
    if (variable->is_category) {
        leaf = arena_format(writer->arena, "phasm_as_category(%s)", leaf);
    }
    if (variable->is_control) {
        writer->controls[node->number] = wrapper_new_name(
            writer->wrapper, arena_format(writer->arena, "%s_variable", label_of(node)));
        leaf = arena_format(writer->arena, "phasm_variable *%s = %s", control_of(writer, variable),
                            leaf);
    }
    c_line(writer->statements, INDENT, "%s;", leaf);
}

void wrapper_write_builder(struct wrapper *wrapper, const char *builder, struct text *declarations,
                           struct text *statements) {
    const struct bind_tree *tree = &wrapper->tree;
    struct writer writer = {wrapper,
                            wrapper->arena,
                            builder,
                            declarations,
                            statements,
                            ARENA_NEW(wrapper->arena, struct cursor, tree->node_count),
                            ARENA_NEW(wrapper->arena, const char *, tree->node_count)};
    for (size_t i = 0; i < tree->variable_count; i++) {
        write_variable(&writer, tree->variables[i]);
    }
}
