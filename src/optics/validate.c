/* The rules that only a whole tree can be held to. They are what makes a walk of it safe. */
#include "optics/builder.h"

#include <inttypes.h>
#include <stdio.h>

#define REFUSE(node, ...) builder_fail((node)->builder, node, __VA_ARGS__)

static bool integer_fits(phasm_type type, int64_t value) {
    int64_t bytes = 0;
    type_store_integer(type, &bytes, value);
    return type_load_integer(type, &bytes) == value;
}

static bool axes_lead(const phasm_variable *control, const phasm_node *node) {
    bool lead = node->parent && control->rank <= node->parent->rank;
    for (node = node->parent; lead && node; node = node->parent) {
        lead = !optic_is_traversal(node->optic) || node->rank > control->rank ||
               node->count == control->shape[node->rank - 1];
    }
    return lead;
}

/* An absent tag reads as 0, so a case must be absent whenever its tag is. */
static bool shares_conditions(const phasm_variable *tag, const phasm_node *node) {
    for (const phasm_node *needed = tag->node->parent; needed; needed = needed->parent) {
        bool found = !needed->control;
        for (const phasm_node *held = node->parent; held && !found; held = held->parent) {
            found = held->control == needed->control && held->tag == needed->tag &&
                    (held->optic == OPTIC_CASE) == (needed->optic == OPTIC_CASE) &&
                    held->rank == needed->rank;
        }
        if (!found) {
            return false;
        }
    }
    return true;
}

static void check_control(const phasm_node *node, const phasm_variable *control, const char *role) {
    if (!type_is_integer(control->type)) {
        REFUSE(node, "the %s \"%s\" is not an integer", role, control->name);
    } else if (!axes_lead(control, node)) {
        REFUSE(node, "the %s \"%s\" has shape %s, which is not that of the first axes here", role,
               control->name, variable_shape(control).text);
    } else if ((node->directions & PHASM_IN) && !variable_has(control, SIDE_IN)) {
        REFUSE(node, "inputs lie below, so the %s \"%s\" must be an input too", role,
               control->name);
    }
}

static void check_case(const phasm_node *node) {
    phasm_variable *tag = node->control;
    check_control(node, tag, "tag");
    if (node->builder->failed) {
        return;
    }
    if (!integer_fits(tag->type, node->tag)) {
        REFUSE(node, "the tag \"%s\" cannot hold %" PRId64, tag->name, node->tag);
    } else if (!shares_conditions(tag, node)) {
        REFUSE(node, "the tag \"%s\" may be absent while this place is there", tag->name);
    } else if (!tag->is_fixed && !tag->is_status && !variable_is_category(tag)) {
        phasm_as_category(tag);
    }
}

static void check_node(const phasm_node *node) {
    if (node->optic != OPTIC_PRIMITIVE && !node->children && !node->variable) {
        REFUSE(node, "this branch ends without a leaf; add a primitive, or remove it");
    } else if (!node->parent && node->optic != OPTIC_LOCAL && !node->address &&
               !node->builder->awaits_addresses) {
        REFUSE(node, "the global has no address");
    } else if (node->optic == OPTIC_CASE) {
        check_case(node);
    } else if (node->optic == OPTIC_ARRAY && node->control) {
        check_control(node, node->control, "length");
    }
    if (node->factor) {
        check_control(node, node->factor, "stride");
        if (node->factor->direction != PHASM_IN) {
            REFUSE(node, "the stride \"%s\" must be PHASM_IN", node->factor->name);
        }
    }
}

static void check_order(const phasm_variable *variable, const phasm_variable *control) {
    if (control && control->index >= variable->index) {
        REFUSE(variable->node, "\"%s\" depends on \"%s\", so declare it after that", variable->name,
               control->name);
    }
}

/* Follows a variable up to its root. */
static void check_path(const phasm_variable *variable) {
    const phasm_node *leaf = variable->node;
    bool is_output = variable_has(variable, SIDE_OUT);
    bool moved = false; /* whether a pointer or a function lies between */
    size_t reach = leaf->optic == OPTIC_PRIMITIVE ? type_size(variable->type) : 0;
    for (const phasm_node *above = leaf->parent; above; above = above->parent) {
        check_order(variable, above->control);
        check_order(variable, above->factor);
        if (above->optic == OPTIC_CASE && is_output && moved &&
            variable_has(above->control, SIDE_OUT)) {
            REFUSE(leaf, "the model may choose the case by \"%s\", so no pointer in it is valid",
                   above->control->name);
        }
        if (above->optic == OPTIC_VIEW && is_output && !moved && !above->writable) {
            REFUSE(leaf, "\"%s\" is an output, but %s() has no way back; give it a setter",
                   variable->name, above->name);
        }
        if (above->optic == OPTIC_VIEW && (reach > above->custom.size) && !leaf->builder->inert) {
            REFUSE(leaf, "\"%s\" lies outside the %zu bytes that %s() gives", variable->name,
                   above->custom.size, above->name);
        }
        moved |= optic_leaves_place(above->optic);
        if (above->optic == OPTIC_FIELD) {
            reach += above->offset;
        } else if (above->optic == OPTIC_ARRAY) {
            /* A stride that varies can reach any distance. */
            reach = above->factor ? SIZE_MAX / 2 : reach + (above->count - 1) * above->stride;
        } else if (above->optic == OPTIC_VIEW || optic_leaves_place(above->optic)) {
            reach = above->optic == OPTIC_DEREF ? sizeof(void *) : 0;
        }
    }
}

/* Captures call the output of an INOUT "name.out". */
static void check_output_name(const phasm_variable *variable) {
    char name[BINDING_MAX_NAME + sizeof INOUT_SUFFIX];
    snprintf(name, sizeof name, "%s" INOUT_SUFFIX, variable->name);
    const phasm_variable *other = name_table_find(&variable->builder->variables, name);
    if (other) {
        REFUSE(other->node, "the name \"%s\" is taken by the output of \"%s\"", name,
               variable->name);
    }
}

static void check_variable(const phasm_variable *variable) {
    const phasm_node *leaf = variable->node;
    if (variable_has(variable, SIDE_OUT) && !leaf->writable) {
        REFUSE(leaf, "\"%s\" is an output, but its place is const", variable->name);
    } else if (variable->is_status && !integer_fits(variable->type, variable->success)) {
        REFUSE(leaf, "the status \"%s\" cannot hold %" PRId64, variable->name, variable->success);
    } else if (variable->direction == PHASM_INOUT) {
        check_output_name(variable);
    }
    check_path(variable);
}

static void check_law(phasm_builder *builder, const struct law *law) {
    bool has_output = false;
    for (size_t i = 0; i < law->term_count; i++) {
        const phasm_variable *variable = law->terms[i].variable;
        has_output |= variable_has(variable, SIDE_OUT);
    }
    if (!has_output) {
        builder_fail(builder, NULL, "the law \"%s\" has no output; enter one with phasm_conserve",
                     law->name);
    }
}

void builder_validate(phasm_builder *builder) {
    const struct binding *binding = builder->binding;
    unsigned directions = 0;
    for (size_t i = 0; i < binding->node_count && !builder->failed; i++) {
        check_node(binding->nodes[i]);
        directions |= binding->nodes[i]->directions;
    }
    for (size_t i = 0; i < binding->variable_count && !builder->failed; i++) {
        check_variable(binding->variables[i]);
    }
    for (size_t i = 0; i < binding->law_count; i++) {
        check_law(builder, &binding->laws[i]);
    }
    if (directions != PHASM_INOUT) {
        builder->source = binding->node_count ? binding->nodes[0]->source : builder->source;
        builder_fail(builder, NULL, "the binding has no %s",
                     directions & PHASM_OUT
                         ? "input; declare a variable PHASM_IN or PHASM_INOUT"
                         : "output; declare a variable PHASM_OUT or PHASM_INOUT");
    }
}
