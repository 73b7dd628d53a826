/* Prints the tree for people: as indented text, and for Graphviz. */
#include "optics/print.h"

#include "base/text.h"
#include "optics/builder.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void describe_iso(struct text *text, const struct iso *iso) {
    text_append(text, ", as %s",
                iso->kind == ISO_TYPE ? type_names[iso->type] : iso_names[iso->kind]);
    if (iso->kind == ISO_AFFINE) {
        text_append(text, "(%g, %g)", iso->scale, iso->offset);
    } else if (iso->kind == ISO_SIGNED_LOG || iso->kind == ISO_ANGLE) {
        text_append(text, "(%g)", iso->scale);
    } else if (iso->kind == ISO_CHANGE) {
        text_append(text, " from \"%s\"", iso->input->name);
    }
}

static void describe_variable(struct text *text, const phasm_variable *variable) {
    text_append(text, "%s \"%s\": %s %s", direction_names[variable->direction], variable->name,
                type_names[variable->type], variable_shape(variable).text);
    if (isfinite(variable->low) || isfinite(variable->high)) {
        text_append(text, ", bounds [%g, %g]", variable->low, variable->high);
    }
    if (variable->has_tolerance) {
        text_append(text, ", tolerance %g + %g relative", variable->absolute, variable->relative);
    }
    if (variable->is_status) {
        text_append(text, ", status with success %" PRId64, variable->success);
    }
    if (variable->is_fixed) {
        text_append(text, ", fixed");
    }
    for (size_t i = 0; i < variable->iso_count; i++) {
        describe_iso(text, &variable->isos[i]);
    }
}

static void describe_node(struct text *text, const phasm_node *node) {
    if (node->optic != OPTIC_PRIMITIVE) {
        text_append(text, "%s%s%s", optic_names[node->optic], node->name ? " " : "",
                    node->name ? node->name : "");
    }
    if (optic_is_traversal(node->optic)) {
        text_append(text, " of %s%zu", node->control ? "up to " : "", node->count);
    }
    if (node->optic == OPTIC_FIELD) {
        text_append(text, " at byte %zu", node->offset);
    } else if (node->optic == OPTIC_CASE && node->control) {
        text_append(text, " \"%s\" = %" PRId64, node->control->name, node->tag);
    } else if (node->optic == OPTIC_ARRAY) {
        text_append(text, ", %zu bytes apart", node->stride);
        if (node->factor) {
            text_append(text, " times \"%s\"", node->factor->name);
        }
        if (node->control) {
            text_append(text, ", length \"%s\"", node->control->name);
        }
    }
    if (node->variable) {
        text_append(text, "%s", node->optic == OPTIC_PRIMITIVE ? "" : " -> ");
        describe_variable(text, node->variable);
    }
}

static void print_text(struct text *text, const phasm_node *node) {
    text_append(text, "%*s", 2 * ((int)node->depth + 1), "");
    describe_node(text, node);
    text_append(text, "\n");
    for (const phasm_node *child = node->children; child; child = child->sibling) {
        print_text(text, child);
    }
}

/* In a Graphviz label, a backslash starts an escape and an ampersand an entity. */
static void print_label(struct text *text, const phasm_node *node) {
    struct text description = {0};
    describe_node(&description, node);
    char *label = text_take(&description);
    text->failed |= !label;
    for (const char *c = label; c && *c; c++) {
        text_append(text, "%s%c%s", *c == '"' || *c == '\\' ? "\\" : "", *c,
                    *c == '&' ? "amp;" : "");
    }
    free(label);
}

static void print_graph(struct text *text, const phasm_node *node, size_t *serial) {
    static const char *const fills[] = {"white", "lightblue", "lightsalmon", "plum"};
    size_t own = (*serial)++;
    text_append(text, "    n%zu [label=\"", own);
    print_label(text, node);
    text_append(text, "\", fillcolor=%s];\n",
                fills[node->variable ? node->variable->direction : 0]);
    for (const phasm_node *child = node->children; child; child = child->sibling) {
        text_append(text, "    n%zu -> n%zu;\n", own, *serial);
        print_graph(text, child, serial);
    }
}

static void print_law(struct text *text, const struct law *law) {
    text_append(text, "  law %s: conserves", law->name);
    for (size_t i = 0; i < law->term_count; i++) {
        text_append(text, "%s \"%s\"", i ? "," : "", law->terms[i].variable->name);
    }
    text_append(text, ", with a total of %g\n", law->total);
}

char *binding_print(const struct binding *binding, phasm_format format) {
    if (format == PHASM_FORMAT_JSON) {
        return binding_print_json(binding);
    }
    struct text text = {0};
    if (format == PHASM_FORMAT_GRAPHVIZ) {
        text_append(&text, "digraph \"%s\" {\n    rankdir=LR;\n", binding->name);
        text_append(&text, "    node [shape=box, style=\"rounded,filled\"];\n");
        for (size_t i = 0, serial = 0; i < binding->root_count; i++) {
            print_graph(&text, binding->roots[i], &serial);
        }
        text_append(&text, "}\n");
    } else {
        text_append(&text, "%s\n", binding->name);
        for (size_t i = 0; i < binding->root_count; i++) {
            print_text(&text, binding->roots[i]);
        }
        for (size_t i = 0; i < binding->law_count; i++) {
            print_law(&text, &binding->laws[i]);
        }
    }
    return text_take(&text);
}
