/* A finished binding: its names, its rows and its end. */
#include "optics/builder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const optic_names[OPTIC_COUNT] = {
    "local",    "global", "thread_local", "field",   "deref", "array",     "list",
    "optional", "case",   "accessor",     "iterate", "view",  "primitive",
};
const char *const iso_names[ISO_COUNT] = {
    "type", "affine", "log", "signed_log", "change", "angle", "category",
};
const char *const direction_names[PHASM_INOUT + 1] = {NULL, "in", "out", "inout"};

void binding_free(struct binding *binding) {
    if (!binding) {
        return;
    }
    for (size_t i = 0; i < binding->node_count; i++) {
        phasm_node *node = binding->nodes[i];
        if (node->custom.release) {
            node->custom.release(node->custom.context);
        }
        free(node->name);
        free(node);
    }
    for (size_t i = 0; i < binding->variable_count; i++) {
        free(binding->variables[i]->name);
        free(binding->variables[i]);
    }
    for (struct law *law = binding->laws; law < binding->laws + binding->law_count; law++) {
        for (size_t i = 0; i < law->term_count; i++) {
            free(law->terms[i].weights);
        }
        free(law->terms);
        free(law->name);
    }
    if (binding->own.functions.release) {
        binding->own.functions.release(binding->own.functions.context);
    }
    free(binding->own.path);
    free(binding->nodes);
    free(binding->roots);
    free(binding->variables);
    free(binding->name);
    free(binding);
}

bool binding_check_name(const char *name, struct error *error) {
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    size_t length = name ? strspn(name, allowed) : 0;
    return (length > 0 && length <= BINDING_MAX_NAME && !name[length] && name[0] != '.' &&
            name[0] != '-') ||
           FAIL(error, PHASM_ERROR_BINDING,
                "\"%.120s\" cannot name a surrogate; use up to %d letters, digits, '_', '-' and "
                "'.', with neither of the last two first",
                name ? name : "", BINDING_MAX_NAME);
}

struct shape_text variable_shape(const phasm_variable *variable) {
    struct shape_text shape = {"("};
    size_t used = 1;
    for (size_t axis = 0; axis < variable->rank; axis++) {
        used += (size_t)snprintf(shape.text + used, sizeof shape.text - used, "%s%zu",
                                 axis ? ", " : "", variable->shape[axis]);
    }
    snprintf(shape.text + used, sizeof shape.text - used, ")");
    return shape;
}

int64_t row_control(const void *row, const phasm_variable *control, enum side side, size_t index,
                    size_t repeats) {
    size_t element = control->count == 1 ? 0 : index / (repeats / control->count);
    size_t offset = control->offset[variable_has(control, side) ? side : SIDE_IN];
    return type_load_integer(control->type,
                             (const char *)row + offset + element * type_size(control->type));
}

bool row_meets_conditions(const void *row, const phasm_variable *variable, enum side side,
                          size_t element) {
    for (const phasm_node *node = variable->node->parent; node; node = node->parent) {
        int64_t position = 0;
        if (optic_is_traversal(node->optic)) {
            position = (int64_t)(element % node->count);
            element /= node->count;
        }
        if (node->control) {
            int64_t value = row_control(row, node->control, side, element, node_entries(node));
            if (node->optic == OPTIC_CASE ? value != node->tag : position >= value) {
                return false;
            }
        }
    }
    return true;
}

size_t row_leading(const void *row, const phasm_variable *variable, enum side side) {
    size_t leading = variable->count;
    size_t inner = 1; /* elements in each place of the node */
    for (const phasm_node *node = variable->node->parent; node; node = node->parent) {
        if (node->control && node_entries(node) > 1) {
            return SIZE_MAX;
        }
        size_t places = optic_is_traversal(node->optic) ? node->count : 1;
        if (node->control) {
            int64_t value = row_control(row, node->control, side, 0, 1);
            value = node->optic == OPTIC_CASE ? value == node->tag : value;
            size_t used = value < 0 ? 0 : (size_t)value < places ? (size_t)value : places;
            leading = used * inner < leading ? used * inner : leading;
        }
        inner *= places;
    }
    return leading;
}

double row_converted(const void *row, const phasm_variable *variable, enum side side,
                     size_t number) {
    phasm_type type = type_of_part(variable->type);
    return type_load(type, (const char *)row + variable->offset[side] + number * type_size(type));
}
