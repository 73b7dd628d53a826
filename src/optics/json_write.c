/* Writes a binding as JSON. docs/binding-json.md gives the format. */
#include "base/convention.h"
#include "base/json.h"
#include "base/network.h"
#include "optics/builder.h"
#include "optics/print.h"

#include <math.h>

static void add_iso(struct json_writer *writer, cJSON *isos, const struct iso *iso) {
    cJSON *object = json_add_object(writer, isos, NULL);
    json_add_string(writer, object, "iso", iso_names[iso->kind]);
    if (iso->kind == ISO_TYPE) {
        json_add_string(writer, object, "type", type_names[iso->type]);
    } else if (iso->kind == ISO_AFFINE) {
        json_add_number(writer, object, "scale", iso->scale);
        json_add_number(writer, object, "offset", iso->offset);
    } else if (iso->kind == ISO_SIGNED_LOG) {
        json_add_number(writer, object, "threshold", iso->scale);
    } else if (iso->kind == ISO_ANGLE) {
        json_add_number(writer, object, "period", iso->scale);
    } else if (iso->kind == ISO_CHANGE) {
        json_add_string(writer, object, "from", iso->input->name);
    }
}

static void add_variable(struct json_writer *writer, cJSON *variables,
                         const phasm_variable *variable) {
    cJSON *object = json_add_object(writer, variables, NULL);
    json_add_string(writer, object, "name", variable->name);
    json_add_string(writer, object, "type", type_names[variable->type]);
    json_add_string(writer, object, "direction", direction_names[variable->direction]);
    cJSON *shape = json_add_array(writer, object, "shape");
    for (size_t axis = 0; axis < variable->rank; axis++) {
        json_add_integer(writer, shape, NULL, (int64_t)variable->shape[axis]);
    }
    if (isfinite(variable->low) || isfinite(variable->high)) {
        cJSON *bounds = json_add_object(writer, object, "bounds");
        json_add_number(writer, bounds, "low", variable->low);
        json_add_number(writer, bounds, "high", variable->high);
    }
    if (variable->has_tolerance) {
        cJSON *tolerance = json_add_object(writer, object, "tolerance");
        json_add_number(writer, tolerance, "absolute", variable->absolute);
        json_add_number(writer, tolerance, "relative", variable->relative);
    }
    if (variable->is_status) {
        json_add_integer(writer, object, "success", variable->success);
    }
    if (variable->is_fixed) {
        json_add_bool(writer, object, "fixed", true);
    }
    cJSON *isos = variable->iso_count ? json_add_array(writer, object, "isos") : NULL;
    for (size_t i = 0; i < variable->iso_count; i++) {
        add_iso(writer, isos, &variable->isos[i]);
    }
}

static void add_law(struct json_writer *writer, cJSON *laws, const struct law *law) {
    cJSON *object = json_add_object(writer, laws, NULL);
    json_add_string(writer, object, "name", law->name);
    json_add_number(writer, object, "total", law->total);
    cJSON *terms = json_add_array(writer, object, "terms");
    for (const struct law_term *term = law->terms; term < law->terms + law->term_count; term++) {
        cJSON *entry = json_add_object(writer, terms, NULL);
        json_add_string(writer, entry, "variable", term->variable->name);
        cJSON *weights = json_add_array(writer, entry, "weights");
        for (size_t i = 0; i < term->weight_count; i++) {
            json_add_number(writer, weights, NULL, term->weights[i]);
        }
    }
}

static void add_details(struct json_writer *writer, cJSON *object, const phasm_node *node) {
    if (node->optic == OPTIC_FIELD || node->optic == OPTIC_LIST) {
        json_add_integer(writer, object, node->optic == OPTIC_LIST ? "next_offset" : "offset",
                         (int64_t)node->offset);
    }
    if (optic_is_traversal(node->optic)) {
        json_add_integer(writer, object, "count", (int64_t)node->count);
    }
    if (node->optic == OPTIC_ARRAY) {
        json_add_integer(writer, object, "stride", (int64_t)node->stride);
    }
    if (node->factor) {
        json_add_string(writer, object, "stride_factor", node->factor->name);
    }
    if (node->optic == OPTIC_CASE) {
        json_add_string(writer, object, "tag", node->control->name);
        json_add_integer(writer, object, "value", node->tag);
    } else if (node->control) {
        json_add_string(writer, object, node->optic == OPTIC_OPTIONAL ? "presence" : "length",
                        node->control->name);
    }
    if (node->optic == OPTIC_PRIMITIVE) {
        json_add_string(writer, object, "variable", node->variable->name);
        if (!node->writable) {
            json_add_bool(writer, object, "const", true);
        }
    }
}

static void add_node(struct json_writer *writer, cJSON *siblings, const phasm_node *node) {
    cJSON *object = json_add_object(writer, siblings, NULL);
    json_add_string(writer, object, "optic", optic_names[node->optic]);
    if (node->name) {
        json_add_string(writer, object, "name", node->name);
    }
    add_details(writer, object, node);
    cJSON *children = node->children ? json_add_array(writer, object, "children") : NULL;
    for (const phasm_node *child = node->children; child; child = child->sibling) {
        add_node(writer, children, child);
    }
}

char *binding_print_json(const struct binding *binding) {
    struct json_writer writer = {0};
    cJSON *root = json_add_object(&writer, NULL, NULL);
    json_add_string(&writer, root, "format", BINDING_FORMAT);
    json_add_integer(&writer, root, "version", BINDING_VERSION);
    json_add_string(&writer, root, "name", binding->name);
    cJSON *network = json_add_object(&writer, root, "network");
    if (binding->width > 0) {
        json_add_integer(&writer, network, "layers", binding->layers);
        json_add_integer(&writer, network, "width", binding->width);
    }
    json_add_string(&writer, network, "activation", activation_names[binding->activation]);
    if (binding->own.path) {
        json_add_string(&writer, network, "file", binding->own.path);
        json_add_string(&writer, network, "convention",
                        convention_text(&binding->own.convention).words);
    }
    cJSON *variables = json_add_array(&writer, root, "variables");
    for (size_t i = 0; i < binding->variable_count; i++) {
        add_variable(&writer, variables, binding->variables[i]);
    }
    cJSON *laws = binding->law_count ? json_add_array(&writer, root, "laws") : NULL;
    for (size_t i = 0; i < binding->law_count; i++) {
        add_law(&writer, laws, &binding->laws[i]);
    }
    cJSON *callsite = json_add_array(&writer, root, "callsite");
    for (size_t i = 0; i < binding->root_count; i++) {
        add_node(&writer, callsite, binding->roots[i]);
    }
    return json_finish(&writer, true);
}
