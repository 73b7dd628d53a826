/* Reads the "variables" of binding JSON, and the "laws" among them. */
#include "optics/json_read.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool declare(struct reader *reader, const struct json *at) {
    struct error *error = reader->error;
    struct declaration *new = &reader->declarations[reader->count];
    struct json name = json_member(at, "name");
    new->at = *at;
    if (!json_check_object(at,
                           KEYS("name", "type", "direction", "shape", "bounds", "tolerance",
                                "success", "fixed", "isos"),
                           error) ||
        !json_string(name, &new->name, error) ||
        !json_choice(json_member(at, "type"), type_names, TYPE_COUNT, &new->type, error) ||
        !json_choice(json_member(at, "direction"), direction_names, PHASM_INOUT + 1,
                     &new->direction, error)) {
        return false;
    }
    builder_check_name(reader->builder, NULL, "variable", new->name);
    const struct declaration *other = name_table_find(&reader->names, new->name);
    if (other) {
        return FAIL_JSON(&name, error, "\"%s\" is also the name of variables[%zu]", new->name,
                         other->at.index);
    }
    reader->count++;
    return reader_built(reader, &name) &&
           (name_table_add(&reader->names, new->name, new) || FAIL_MEMORY(error));
}

bool reader_declare_variables(struct reader *reader, const struct json *variables) {
    if (!json_check_array(variables, reader->error)) {
        return false;
    }
    size_t count = json_count(variables->value);
    if (count > BINDING_MAX_VARIABLES) {
        return FAIL_JSON(variables, reader->error, "has %zu entries, over the limit of %d", count,
                         BINDING_MAX_VARIABLES);
    }
    reader->declarations = calloc(count + 1, sizeof *reader->declarations);
    if (!reader->declarations) {
        return FAIL_MEMORY(reader->error);
    }
    for (struct json at = json_first(variables); at.value; json_advance(&at)) {
        if (!declare(reader, &at)) {
            return false;
        }
    }
    return true;
}

/* The tree decides these, so the declaration can only agree or be wrong. */
static bool check_agreement(const struct declaration *declaration, struct error *error) {
    const phasm_variable *variable = declaration->variable;
    if (declaration->type != (int)variable->type ||
        declaration->direction != (int)variable->direction) {
        return FAIL_JSON(&declaration->at, error,
                         "must have type %s and direction in, as its %s has",
                         type_names[variable->type], optic_names[variable->node->optic]);
    }
    struct json shape = json_member(&declaration->at, "shape");
    if (!shape.value) {
        return true;
    }
    bool same = json_is(shape.value, cJSON_Array) && json_count(shape.value) == variable->rank;
    for (struct json axis = json_first(&shape); same && axis.value; json_advance(&axis)) {
        size_t size = 0;
        same = json_size(axis, &size, error) && size == variable->shape[axis.index];
    }
    return same || FAIL_JSON(&shape, error, "is not the shape that the callsite gives, %s",
                             variable_shape(variable).text);
}

/* An object of two numbers, each of which may be left out. */
struct pair {
    const char *key;
    const char *members[3];
    double defaults[2];
    phasm_variable *(*apply)(phasm_variable *variable, double first, double second);
};

static bool read_pair(const struct reader *reader, const struct declaration *declaration,
                      const struct pair *pair) {
    struct json at = json_member(&declaration->at, pair->key);
    if (!at.value) {
        return true;
    }
    double values[2] = {pair->defaults[0], pair->defaults[1]};
    bool read = json_check_object(&at, pair->members, reader->error);
    for (int i = 0; read && i < 2; i++) {
        struct json member = json_member(&at, pair->members[i]);
        read = !member.value || json_number(member, &values[i], reader->error);
    }
    return read && pair->apply(declaration->variable, values[0], values[1]) &&
           reader_built(reader, &at);
}

static bool read_roles(const struct reader *reader, const struct declaration *declaration) {
    struct json success = json_member(&declaration->at, "success");
    struct json fixed = json_member(&declaration->at, "fixed");
    int64_t value = 0;
    bool is_fixed = false;
    return (!success.value ||
            (json_integer(success, &value, reader->error) &&
             phasm_status(declaration->variable, value) && reader_built(reader, &success))) &&
           (!fixed.value || json_bool(fixed, &is_fixed, reader->error)) &&
           (!is_fixed || (phasm_fixed(declaration->variable) && reader_built(reader, &fixed)));
}

static bool apply_iso(const struct reader *reader, const struct json *at, enum iso_kind kind,
                      phasm_variable *variable) {
    struct error *error = reader->error;
    double number = 0;
    double offset = 0;
    int type = 0;
    const struct declaration *input = NULL;
    switch (kind) {
    case ISO_TYPE:
        return json_choice(json_member(at, "type"), type_names, TYPE_COUNT, &type, error) &&
               phasm_as_type(variable, type);
    case ISO_AFFINE:
        return json_number(json_member(at, "scale"), &number, error) &&
               json_number(json_member(at, "offset"), &offset, error) &&
               phasm_as_affine(variable, number, offset);
    case ISO_LOG:
        return phasm_as_log(variable);
    case ISO_SIGNED_LOG:
        return json_number(json_member(at, "threshold"), &number, error) &&
               phasm_as_signed_log(variable, number);
    case ISO_CHANGE:
        input = reader_find(reader, json_member(at, "from"));
        return input && phasm_as_change(variable, input->variable);
    case ISO_ANGLE:
        return json_number(json_member(at, "period"), &number, error) &&
               phasm_as_angle(variable, number);
    default:
        return phasm_as_category(variable);
    }
}

static bool read_isos(const struct reader *reader, const struct declaration *declaration) {
    static const char *const keys[ISO_COUNT][4] = {
        [ISO_TYPE] = {"iso", "type"},
        [ISO_AFFINE] = {"iso", "scale", "offset"},
        [ISO_LOG] = {"iso"},
        [ISO_SIGNED_LOG] = {"iso", "threshold"},
        [ISO_CHANGE] = {"iso", "from"},
        [ISO_ANGLE] = {"iso", "period"},
        [ISO_CATEGORY] = {"iso"},
    };
    struct json isos = json_member(&declaration->at, "isos");
    bool read = !isos.value || json_check_array(&isos, reader->error);
    for (struct json at = json_first(&isos); read && at.value; json_advance(&at)) {
        int kind = 0;
        read = json_choice(json_member(&at, "iso"), iso_names, ISO_COUNT, &kind, reader->error) &&
               json_check_object(&at, keys[kind], reader->error) &&
               apply_iso(reader, &at, (enum iso_kind)kind, declaration->variable) &&
               reader_built(reader, &at);
    }
    return read;
}

bool reader_describe_variables(const struct reader *reader) {
    static const struct pair bounds = {
        "bounds", {"low", "high"}, {-HUGE_VAL, HUGE_VAL}, phasm_bounds};
    static const struct pair tolerance = {
        "tolerance", {"absolute", "relative"}, {0, 0}, phasm_tolerance};
    bool read = true;
    for (size_t i = 0; read && i < reader->count; i++) {
        const struct declaration *declaration = &reader->declarations[i];
        read = check_agreement(declaration, reader->error) &&
               read_pair(reader, declaration, &bounds) &&
               read_pair(reader, declaration, &tolerance) && read_roles(reader, declaration) &&
               read_isos(reader, declaration);
    }
    return read;
}

static bool read_term(const struct reader *reader, const struct json *term, const char *law) {
    struct error *error = reader->error;
    struct json list = json_member(term, "weights");
    const struct declaration *declaration = NULL;
    if (!json_check_object(term, KEYS("variable", "weights"), error) ||
        !(declaration = reader_find(reader, json_member(term, "variable"))) ||
        (list.value && !json_check_array(&list, error))) {
        return false;
    }
    size_t count = json_count(list.value);
    double *weights = calloc(count + 1, sizeof *weights);
    bool read = weights || FAIL_MEMORY(error);
    for (struct json at = json_first(&list); read && at.value; json_advance(&at)) {
        read = json_number(at, &weights[at.index], error);
    }
    read = read && phasm_conserve(declaration->variable, law, weights, count) &&
           reader_built(reader, term);
    free(weights);
    return read;
}

bool reader_add_laws(const struct reader *reader, const struct json *laws) {
    struct error *error = reader->error;
    bool read = !laws->value || json_check_array(laws, error);
    for (struct json law = json_first(laws); read && law.value; json_advance(&law)) {
        const char *name = NULL;
        double total = 0;
        struct json total_at = json_member(&law, "total");
        struct json terms = json_member(&law, "terms");
        read = json_check_object(&law, KEYS("name", "total", "terms"), error) &&
               json_string(json_member(&law, "name"), &name, error) &&
               (!total_at.value || json_number(total_at, &total, error)) &&
               json_check_array(&terms, error);
        if (read) {
            phasm_set_total(reader->builder, name, total);
            read = reader_built(reader, &law);
        }
        for (struct json term = json_first(&terms); read && term.value; json_advance(&term)) {
            read = read_term(reader, &term, name);
        }
    }
    return read;
}
