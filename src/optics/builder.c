/* The builder's life, its sticky error, and the bookkeeping of nodes and variables. */
#include "optics/builder.h"

#include "base/network.h"
#include "base/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Such as coords[].x, with the name of a function or member for each step that has one. */
struct path_text {
    char text[200];
};

static struct path_text node_path(const phasm_node *node) {
    struct path_text path = {""};
    for (; node; node = node->parent) {
        char step[BINDING_MAX_NAME + 8] = "";
        if (optic_is_traversal(node->optic)) {
            snprintf(step, sizeof step, "[]");
        } else if (node->name) {
            snprintf(step, sizeof step, "%s%s%s", node->parent && node->name[0] != '[' ? "." : "",
                     node->name, optic_has_functions(node->optic) ? "()" : "");
        }
        size_t length = strlen(path.text);
        bool fits = length + strlen(step) + sizeof "..." <= sizeof path.text;
        const char *front = fits ? step : "...";
        memmove(path.text + strlen(front), path.text, length + 1);
        memcpy(path.text, front, strlen(front));
        if (!fits) {
            break;
        }
    }
    return path;
}

void builder_fail(phasm_builder *builder, const phasm_node *node, const char *format, ...) {
    if (builder->failed) {
        return;
    }
    builder->failed = true;
    builder->culprit = node;
    builder->error.result = PHASM_ERROR_BINDING;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(builder->error.text, sizeof builder->error.text, format, arguments);
    va_end(arguments);
    if (node) {
        error_prefix(&builder->error, "at %s: ", node_path(node).text);
    }
    struct source source = builder->source.file || !node ? builder->source : node->source;
    if (source.file) {
        error_prefix(&builder->error, "%.200s:%d: ", source.file, source.line);
    }
}

void builder_fail_memory(phasm_builder *builder) {
    if (!builder->failed) {
        builder->failed = !FAIL_MEMORY(&builder->error);
    }
}

void *phasm_at(void *handle, const char *file, int line) {
    phasm_builder *builder = handle ? *(phasm_builder **)handle : NULL;
    if (builder) {
        builder->source = (struct source){file, line};
    }
    return handle;
}

phasm_builder *phasm_builder_new(const char *name) {
    phasm_builder *builder = calloc(1, sizeof *builder);
    struct binding *binding = calloc(1, sizeof *binding);
    if (!builder || !binding) {
        free(builder);
        free(binding);
        return NULL;
    }
    builder->self = builder;
    builder->binding = binding;
    binding->activation = PHASM_SILU;
    if (!binding_check_name(name, &builder->error)) {
        builder->failed = true;
    } else if (!(binding->name = strdup(name))) {
        builder_fail_memory(builder);
    }
    return builder;
}

void builder_free(phasm_builder *builder) {
    if (builder) {
        binding_free(builder->binding);
        free(builder->roots.slots);
        free(builder->variables.slots);
        free(builder);
    }
}

void phasm_set_mlp(phasm_builder *builder, int layers, int width) {
    if (!builder) {
        return;
    }
    if (layers < 0 || layers > NETWORK_MAX_HIDDEN_LAYERS || width < 1 ||
        width > NETWORK_MAX_WIDTH) {
        builder_fail(builder, NULL,
                     "a network of %d layers of %d is not possible; use 0 to %d layers of 1 to %d",
                     layers, width, NETWORK_MAX_HIDDEN_LAYERS, NETWORK_MAX_WIDTH);
    }
    builder->binding->layers = layers;
    builder->binding->width = width;
}

void phasm_set_activation(phasm_builder *builder, phasm_activation activation) {
    if (!builder) {
        return;
    }
    if ((unsigned)activation >= ACTIVATION_COUNT) {
        builder_fail(builder, NULL, "%d is not a phasm_activation", (int)activation);
    }
    builder->binding->activation = activation;
}

bool builder_check_name(phasm_builder *builder, const phasm_node *node, const char *what,
                        const char *name) {
    if (!name || !name[0]) {
        builder_fail(builder, node, "a %s needs a name", what);
    } else if (strnlen(name, BINDING_MAX_NAME + 1) > BINDING_MAX_NAME) {
        builder_fail(builder, node, "the name \"%.40s...\" is over the limit of %d bytes", name,
                     BINDING_MAX_NAME);
    } else if (!text_is_printable(name)) {
        builder_fail(builder, node, "a %s's name must be UTF-8 without control characters", what);
    }
    return !builder->failed;
}

bool builder_check_own(const phasm_node *node, const phasm_variable *variable, const char *role) {
    if (!variable || variable->builder != node->builder) {
        builder_fail(node->builder, node, "the %s is not a variable of this binding", role);
    }
    return variable && !node->builder->failed;
}

/* Makes room for one more pointer in an array that doubles at each power of two. */
static void *grown(void *array, size_t count) {
    return count & (count - 1) ? array : realloc(array, 2 * (count + 1) * sizeof(void *));
}

static void attach(phasm_node *node, phasm_node *parent) {
    node->parent = parent;
    node->repeats = node_entries(node);
    if (parent) {
        node->depth = parent->depth + 1;
        node->rank = parent->rank;
        *(parent->last_child ? &parent->last_child->sibling : &parent->children) = node;
        parent->last_child = node;
    }
}

phasm_node *builder_add_node(phasm_builder *builder, phasm_node *parent, enum optic optic,
                             const char *name) {
    struct binding *binding = builder->binding;
    if (binding->node_count == BINDING_MAX_NODES) {
        builder_fail(builder, parent, "the tree is over the limit of %d nodes", BINDING_MAX_NODES);
    } else if (parent && parent->depth + 1 == BINDING_MAX_DEPTH) {
        builder_fail(builder, parent, "the tree is over the limit of %d levels", BINDING_MAX_DEPTH);
    }
    if (builder->failed) {
        return NULL;
    }
    phasm_node **nodes = grown(binding->nodes, binding->node_count);
    binding->nodes = nodes ? nodes : binding->nodes;
    phasm_node *node = nodes ? calloc(1, sizeof *node) : NULL;
    if (!node || (name && !(node->name = strdup(name)))) {
        free(node);
        builder_fail_memory(builder);
        return NULL;
    }
    nodes[binding->node_count++] = node;
    node->builder = builder;
    node->optic = optic;
    node->source = builder->source;
    builder->source = (struct source){0};
    attach(node, parent);
    return node;
}

bool builder_add_axis(phasm_node *node, size_t count) {
    if (count == 0) {
        builder_fail(node->builder, node, "a traversal needs a count of 1 or more");
    } else if (count > BINDING_MAX_VALUES / node->repeats) {
        builder_fail(node->builder, node,
                     "a count of %zu takes the shape past the limit of %d values", count,
                     BINDING_MAX_VALUES);
    } else if (node->rank == BINDING_MAX_RANK) {
        builder_fail(node->builder, node, "the shape is over the limit of %d axes",
                     BINDING_MAX_RANK);
    } else {
        node->count = count;
        node->rank++;
        node->repeats *= count;
    }
    return !node->builder->failed;
}

phasm_variable *phasm_find_variable(phasm_builder *builder, const char *name) {
    phasm_variable *variable = builder && name ? name_table_find(&builder->variables, name) : NULL;
    if (builder && !variable) {
        builder_fail(builder, NULL, "there is no variable \"%.100s\" yet", name ? name : "");
    }
    return variable;
}

static bool check_new_variable(const phasm_node *node, const char *name) {
    phasm_builder *builder = node->builder;
    if (!builder_check_name(builder, node, "variable", name)) {
        return false;
    }
    const phasm_variable *other = name_table_find(&builder->variables, name);
    if (other) {
        builder_fail(builder, node, "the name \"%s\" is taken by the variable at %s", name,
                     node_path(other->node).text);
    } else if (text_starts_with(name, RESERVED_PREFIX)) {
        builder_fail(builder, node, "names that start with \"" RESERVED_PREFIX "\" are reserved");
    } else if (builder->binding->variable_count == BINDING_MAX_VARIABLES) {
        builder_fail(builder, node, "the binding is over the limit of %d variables",
                     BINDING_MAX_VARIABLES);
    } else if (builder->value_count + node_entries(node) > BINDING_MAX_VALUES) {
        builder_fail(builder, node, "\"%s\" takes the binding past the limit of %d values", name,
                     BINDING_MAX_VALUES);
    }
    return !builder->failed;
}

phasm_variable *builder_add_variable(phasm_node *node, phasm_type type, const char *name,
                                     phasm_direction direction) {
    if (!check_new_variable(node, name)) {
        return NULL;
    }
    struct binding *binding = node->builder->binding;
    phasm_variable **variables = grown(binding->variables, binding->variable_count);
    binding->variables = variables ? variables : binding->variables;
    phasm_variable *variable = variables ? malloc(sizeof *variable) : NULL;
    char *copy = strdup(name);
    if (!variable || !copy || !name_table_add(&node->builder->variables, copy, variable)) {
        free(variable);
        free(copy);
        builder_fail_memory(node->builder);
        return NULL;
    }
    *variable = (phasm_variable){.builder = node->builder,
                                 .name = copy,
                                 .index = binding->variable_count,
                                 .type = type,
                                 .direction = direction,
                                 .node = node,
                                 .rank = node->parent->rank,
                                 .count = node_entries(node),
                                 .low = -HUGE_VAL,
                                 .high = HUGE_VAL};
    variables[binding->variable_count++] = variable;
    node->builder->value_count += variable->count;
    node->variable = variable;
    for (phasm_node *above = node; above; above = above->parent) {
        above->directions |= (unsigned)direction;
        if (above != node && optic_is_traversal(above->optic)) {
            variable->shape[above->rank - 1] = above->count;
        }
    }
    return variable;
}

phasm_node *builder_add_control(phasm_node *node, const char *name) {
    phasm_type type = node->optic == OPTIC_OPTIONAL ? PHASM_BOOL : PHASM_INT32;
    node->control = builder_add_variable(node, type, name, PHASM_IN);
    return node->control ? node : NULL;
}

static void lay_out_row(struct binding *binding) {
    size_t offset = 0;
    for (int side = SIDE_IN; side < SIDE_COUNT; side++) {
        binding->input_bytes = offset;
        for (size_t i = 0; i < binding->variable_count; i++) {
            phasm_variable *variable = binding->variables[i];
            if (variable_has(variable, (enum side)side)) {
                variable->offset[side] = offset;
                offset += variable_bytes(variable);
            }
        }
    }
    binding->value_bytes = offset;
    binding->row_bytes = offset + ROW_ALIASING_BYTES;
}

static bool list_roots(struct binding *binding) {
    binding->roots = calloc(binding->node_count, sizeof(phasm_node *));
    for (int locals = 1; binding->roots && locals >= 0; locals--) {
        binding->local_count = binding->root_count;
        for (size_t i = 0; i < binding->node_count; i++) {
            phasm_node *node = binding->nodes[i];
            if (!node->parent && (node->optic == OPTIC_LOCAL) == locals) {
                binding->roots[binding->root_count++] = node;
            }
        }
    }
    return binding->roots != NULL;
}

static void seal(struct binding *binding) {
    for (size_t i = 0; i < binding->node_count; i++) {
        binding->nodes[i]->builder = NULL;
    }
    for (size_t i = 0; i < binding->variable_count; i++) {
        phasm_variable *variable = binding->variables[i];
        variable->builder = NULL;
        for (const phasm_node *above = variable->node->parent; above; above = above->parent) {
            variable->conditional |= above->control != NULL;
        }
    }
    lay_out_row(binding);
    binding->fingerprint = binding_fingerprint(binding);
}

struct binding *binding_finish(phasm_builder *builder, struct error *error) {
    if (!builder) {
        error_set(error, PHASM_ERROR_MEMORY, "there is no builder; memory may have run out");
        return NULL;
    }
    struct binding *binding = builder->binding;
    builder->source = (struct source){0};
    builder_validate(builder);
    if (!builder->failed && !list_roots(binding)) {
        builder_fail_memory(builder);
    }
    if (builder->failed) {
        *error = builder->error;
        if (binding->name) {
            error_prefix(error, "%s: ", binding->name);
        }
        binding = NULL;
    } else {
        seal(binding);
        builder->binding = NULL;
    }
    builder_free(builder);
    return binding;
}
