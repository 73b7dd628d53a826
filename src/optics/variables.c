/* The builder's descriptions of a variable: tolerance, bounds, roles and isos. */
#include "optics/builder.h"

#include <math.h>

static bool usable(const phasm_variable *variable) {
    return variable && !variable->builder->failed;
}

/* Notes a mistake unless `holds`. `rule` follows the variable's name. */
static bool require(const phasm_variable *variable, bool holds, const char *rule) {
    if (!holds) {
        builder_fail(variable->builder, variable->node, "\"%s\" %s", variable->name, rule);
    }
    return holds;
}

phasm_variable *phasm_tolerance(phasm_variable *output, double absolute, double relative) {
    if (usable(output) &&
        require(output, variable_has(output, SIDE_OUT), "is no output, so takes no tolerance") &&
        require(output, isfinite(absolute) && isfinite(relative) && absolute >= 0 && relative >= 0,
                "needs tolerances that are finite and not negative")) {
        output->has_tolerance = true;
        output->absolute = absolute;
        output->relative = relative;
    }
    return output;
}

phasm_variable *phasm_bounds(phasm_variable *variable, double low, double high) {
    if (usable(variable) &&
        require(variable, islessequal(low, high) && low < HUGE_VAL && high > -HUGE_VAL,
                "needs bounds with low <= high")) {
        variable->low = low;
        variable->high = high;
    }
    return variable;
}

static bool require_plain(const phasm_variable *variable) {
    return require(variable,
                   variable->iso_count == 0 && !variable->is_status && !variable->is_fixed,
                   "can be only one of a status, fixed, a category, or seen through isos");
}

phasm_variable *phasm_status(phasm_variable *output, long success) {
    if (usable(output) &&
        require(output, output->direction == PHASM_OUT && type_is_integer(output->type),
                "must be an integer and PHASM_OUT to be a status") &&
        require_plain(output)) {
        output->is_status = true;
        output->success = success;
    }
    return output;
}

phasm_variable *phasm_fixed(phasm_variable *input) {
    if (usable(input) &&
        require(input, input->direction == PHASM_IN, "must be PHASM_IN to be fixed") &&
        require_plain(input)) {
        input->is_fixed = true;
    }
    return input;
}

static bool has_iso(const phasm_variable *variable, enum iso_kind kind) {
    for (size_t i = 0; i < variable->iso_count; i++) {
        if (variable->isos[i].kind == kind) {
            return true;
        }
    }
    return false;
}

static phasm_variable *add_iso(phasm_variable *variable, struct iso iso, bool valid,
                               const char *rule) {
    if (!usable(variable) || !require(variable, valid, rule)) {
        return variable;
    }
    bool exclusive = iso.kind == ISO_CATEGORY || variable_is_category(variable) ||
                     variable->is_status || variable->is_fixed;
    if ((!exclusive || require_plain(variable)) &&
        require(variable, !has_iso(variable, ISO_ANGLE), "is an angle, which is the last iso") &&
        require(variable, variable->iso_count < BINDING_MAX_ISOS, "has too many isos")) {
        variable->isos[variable->iso_count++] = iso;
    }
    return variable;
}

phasm_variable *phasm_as_type(phasm_variable *variable, int type) {
    return add_iso(variable, (struct iso){.kind = ISO_TYPE, .type = (phasm_type)type},
                   type_is_valid(type) && type_parts((phasm_type)type) == 1,
                   "can be seen only as an integer or real phasm_type");
}

phasm_variable *phasm_as_affine(phasm_variable *variable, double scale, double offset) {
    return add_iso(variable, (struct iso){.kind = ISO_AFFINE, .scale = scale, .offset = offset},
                   isnormal(scale) && isfinite(offset),
                   "needs a finite offset, and a finite scale other than 0");
}

phasm_variable *phasm_as_log(phasm_variable *variable) {
    return add_iso(variable, (struct iso){.kind = ISO_LOG}, true, "");
}

phasm_variable *phasm_as_signed_log(phasm_variable *variable, double threshold) {
    return add_iso(variable, (struct iso){.kind = ISO_SIGNED_LOG, .scale = threshold},
                   isnormal(threshold) && threshold > 0, "needs a positive, finite threshold");
}

phasm_variable *phasm_as_angle(phasm_variable *variable, double period) {
    return add_iso(variable, (struct iso){.kind = ISO_ANGLE, .scale = period},
                   isnormal(period) && period > 0, "needs a positive, finite period");
}

phasm_variable *phasm_as_category(phasm_variable *variable) {
    return add_iso(variable, (struct iso){.kind = ISO_CATEGORY},
                   variable && type_is_integer(variable->type),
                   "must be an integer, enum or bool to be a category");
}

phasm_variable *phasm_as_change(phasm_variable *output, phasm_variable *input) {
    if (!usable(output) || !builder_check_own(output->node, input, "input of a change") ||
        !require(output, variable_has(output, SIDE_OUT), "is no output, so cannot be a change") ||
        !require(input, variable_has(input, SIDE_IN), "is no input, so no change starts from it") ||
        !require(output, !has_iso(output, ISO_CHANGE), "is a change already")) {
        return output;
    }
    bool alike = input->rank == output->rank && type_parts(input->type) == type_parts(output->type);
    for (size_t axis = 0; alike && axis < input->rank; axis++) {
        alike = input->shape[axis] == output->shape[axis];
    }
    return add_iso(output, (struct iso){.kind = ISO_CHANGE, .input = input}, alike,
                   "needs the shape of the input that it changes from, and both real or complex");
}
