/* Writes the tree of a description as binding JSON, and proves that it loads. */
#include "discover/bind_tree.h"
#include "discover/signature_json.h"
#include "optics/print.h"

#include <stdlib.h>
#include <string.h>

static bool is_remarked(const struct description *description, const char *path) {
    for (size_t i = 0; i < description->remark_count; i++) {
        const struct remark *remark = &description->remarks[i];
        if (remark->kind == UNKNOWN_EXTENT && remark->path && strcmp(remark->path, path) == 0) {
            return true;
        }
    }
    return false;
}

void description_note_unbindable(struct description *description,
                                 const struct bind_options *options) {
    struct bind_tree tree = {0};
    bind_tree_build(description, options, &tree);
    for (size_t i = 0; i < tree.left_out_count; i++) {
        const struct place *place = tree.left_out[i].place;
        const char *path = place_path(&tree.arena, place);
        if (!is_remarked(description, path)) {
            description_add_remark(description, &(struct remark){.kind = UNKNOWN_UNBINDABLE,
                                                                 .text = tree.left_out[i].reason,
                                                                 .path = path,
                                                                 .at = place->used,
                                                                 .evidence = place->evidence});
        }
    }
    arena_free(&tree.arena);
}

static void add_variable(struct json_writer *writer, cJSON *list,
                         const struct bound_variable *variable) {
    cJSON *entry = json_add_object(writer, list, NULL);
    json_add_string(writer, entry, "name", variable->name);
    json_add_string(writer, entry, "type", type_names[variable->type]);
    json_add_string(writer, entry, "direction", direction_names[variable->direction]);
    if (variable->is_category) {
        cJSON *iso = json_add_object(writer, json_add_array(writer, entry, "isos"), NULL);
        json_add_string(writer, iso, "iso", iso_names[ISO_CATEGORY]);
    }
}

static void add_reference(struct json_writer *writer, cJSON *entry, const char *key,
                          const struct bound_variable *variable) {
    if (variable) {
        json_add_string(writer, entry, key, variable->name);
    }
}

static void add_branch(struct json_writer *writer, cJSON *list, const struct bound_node *node) {
    cJSON *entry = json_add_object(writer, list, NULL);
    json_add_string(writer, entry, "optic", optic_names[node->optic]);
    if (node->optic <= OPTIC_FIELD) {
        json_add_string(writer, entry, "name", node->name);
    }
    switch (node->optic) {
    case OPTIC_FIELD:
        json_add_integer(writer, entry, "offset", (int64_t)node->offset);
        break;
    case OPTIC_ARRAY:
        json_add_integer(writer, entry, "count", (int64_t)node->count);
        json_add_integer(writer, entry, "stride", (int64_t)node->stride);
        add_reference(writer, entry, "length", node->control);
        add_reference(writer, entry, "stride_factor", node->factor);
        break;
    case OPTIC_LIST:
        json_add_integer(writer, entry, "count", (int64_t)node->count);
        json_add_integer(writer, entry, "next_offset", (int64_t)node->offset);
        add_reference(writer, entry, "length", node->variable);
        break;
    case OPTIC_CASE:
        add_reference(writer, entry, "tag", node->control);
        json_add_integer(writer, entry, "value", node->tag_value);
        break;
    default:
        add_reference(writer, entry, node->optic == OPTIC_OPTIONAL ? "presence" : "variable",
                      node->variable);
    }
    cJSON *children = node->child_count ? json_add_array(writer, entry, "children") : NULL;
    for (size_t i = 0; i < node->child_count; i++) {
        add_branch(writer, children, node->children[i]);
    }
}

static bool check_complete(const struct bind_tree *tree, struct error *error) {
    if (tree->left_out_count == 0) {
        return true;
    }
    struct arena arena = {0};
    error_set(error, PHASM_ERROR_BINDING, "%.200s cannot be bound: %s",
              place_path(&arena, tree->left_out[0].place), tree->left_out[0].reason);
    arena_free(&arena);
    return false;
}

static bool check_directions(const struct bind_tree *tree, struct error *error) {
    unsigned directions = 0;
    for (size_t i = 0; i < tree->variable_count; i++) {
        directions |= tree->variables[i]->direction;
    }
    return directions == PHASM_INOUT ||
           FAIL(error, PHASM_ERROR_BINDING,
                "there is no %s to bind, so a model has nothing to learn",
                directions & PHASM_OUT ? "input" : "output");
}

char *bind_tree_to_json(const struct bind_tree *tree, const struct signature *signature,
                        const struct bind_options *options, struct error *error) {
    if ((!options->is_partial && !check_complete(tree, error)) || !check_directions(tree, error)) {
        return NULL;
    }
    struct json_writer writer = json_start_format(BINDING_FORMAT, BINDING_VERSION);
    json_add_string(&writer, writer.root, "name", tree->name);
    signature_to_json(&writer, signature);
    cJSON *variables = json_add_array(&writer, writer.root, "variables");
    for (size_t i = 0; i < tree->variable_count; i++) {
        add_variable(&writer, variables, tree->variables[i]);
    }
    cJSON *callsite = json_add_array(&writer, writer.root, "callsite");
    for (size_t i = 0; i < tree->root_count; i++) {
        add_branch(&writer, callsite, tree->roots[i]);
    }
    char *text = json_finish(&writer, true);
    if (!text) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    struct binding *binding = binding_parse(text, strlen(text), error);
    if (!binding) {
        error_prefix(error, "the binding would not be valid: ");
        free(text);
        return NULL;
    }
    binding_free(binding);
    return text;
}

char *description_to_binding(const struct description *description,
                             const struct bind_options *options, struct error *error) {
    struct bind_tree tree = {0};
    bind_tree_build(description, options, &tree);
    char *text = bind_tree_to_json(&tree, &description->signature, options, error);
    arena_free(&tree.arena);
    return text;
}
