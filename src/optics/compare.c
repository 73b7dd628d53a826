/* Decides whether two bindings mean the same: for captures by a hash, for models with the reason.
 */
#include "base/random.h"
#include "optics/builder.h"

#include <float.h>
#include <string.h>

static uint64_t hash_number(uint64_t hash, uint64_t number) {
    return random_mix(hash + number + 1);
}

static uint64_t hash_string(uint64_t hash, const char *string) {
    for (; *string; string++) {
        hash = hash_number(hash, (unsigned char)*string);
    }
    return hash_number(hash, 0);
}

/* What, on the way from its root, gives a variable's values their meaning. */
static uint64_t hash_path(const phasm_variable *variable) {
    uint64_t hash = 0;
    for (const phasm_node *node = variable->node->parent; node; node = node->parent) {
        if (node->control) {
            hash = hash_number(hash, node->control->index);
            hash = hash_number(hash, optic_is_traversal(node->optic) ? node->rank : 0);
            hash = hash_number(hash, node->optic == OPTIC_CASE);
            hash = hash_number(hash, (uint64_t)node->tag);
        } else if (node->optic == OPTIC_VIEW) {
            hash = hash_string(hash, node->name);
        }
    }
    return hash;
}

uint64_t binding_fingerprint(const struct binding *binding) {
    uint64_t hash = 0;
    for (size_t i = 0; i < binding->variable_count; i++) {
        const phasm_variable *variable = binding->variables[i];
        hash = hash_string(hash, variable->name);
        hash = hash_string(hash, type_names[variable->type]);
        hash = hash_string(hash, direction_names[variable->direction]);
        hash = hash_string(hash, variable_shape(variable).text);
        hash = hash_number(hash, hash_path(variable));
        if (type_of_part(variable->type) ==
            PHASM_LONG_DOUBLE) { /* its format varies with the processor */
            hash = hash_number(hash, LDBL_MANT_DIG);
        }
    }
    return hash;
}

static bool same_isos(const phasm_variable *a, const phasm_variable *b) {
    bool same = a->iso_count == b->iso_count;
    for (size_t i = 0; same && i < a->iso_count; i++) {
        const struct iso *x = &a->isos[i];
        const struct iso *y = &b->isos[i];
        same = x->kind == y->kind && x->type == y->type && x->scale == y->scale &&
               x->offset == y->offset && (!x->input || x->input->index == y->input->index);
    }
    return same;
}

#define DIFFERS(...) FAIL(error, PHASM_ERROR_BINDING, __VA_ARGS__)

static bool variable_fits(const phasm_variable *old, const phasm_variable *new,
                          struct error *error) {
    const char *name = old->name;
    if (strcmp(name, new->name) != 0) {
        return DIFFERS("expects variable %zu to be \"%s\", but the binding has \"%s\"",
                       old->index + 1, name, new->name);
    }
    if (strcmp(variable_shape(old).text, variable_shape(new).text) != 0) {
        return DIFFERS("expects \"%s\" of shape %s, but the binding has %s", name,
                       variable_shape(old).text, variable_shape(new).text);
    }
    if (old->type != new->type) {
        return DIFFERS("expects \"%s\" of type %s, but the binding has %s", name,
                       type_names[old->type], type_names[new->type]);
    }
    if (old->direction != new->direction) {
        return DIFFERS("expects \"%s\" with direction %s, but the binding has %s", name,
                       direction_names[old->direction], direction_names[new->direction]);
    }
    if (hash_path(old) != hash_path(new)) {
        return DIFFERS("expects \"%s\" under other lengths, prisms or views than the binding has",
                       name);
    }
    if (old->is_fixed != new->is_fixed) {
        return DIFFERS("expects \"%s\" %sto be fixed", name, old->is_fixed ? "" : "not ");
    }
    if (old->is_status != new->is_status || old->success != new->success) {
        return DIFFERS("expects \"%s\" with another status than the binding has", name);
    }
    return same_isos(old, new) ||
           DIFFERS("expects \"%s\" through other isos than the binding has", name);
}

static bool same_law(const struct law *a, const struct law *b) {
    bool same = a->total == b->total && a->term_count == b->term_count;
    for (size_t i = 0; same && i < a->term_count; i++) {
        same = a->terms[i].variable->index == b->terms[i].variable->index;
        for (size_t element = 0; same && element < a->terms[i].variable->count; element++) {
            same = law_weight(&a->terms[i], element) == law_weight(&b->terms[i], element);
        }
    }
    return same;
}

/* A law moves the answers, so the promise was made for these laws alone. */
static bool laws_fit(const struct binding *trained, const struct binding *binding,
                     struct error *error) {
    bool same = trained->law_count == binding->law_count;
    for (size_t i = 0; same && i < trained->law_count; i++) {
        same = same_law(&trained->laws[i], &binding->laws[i]);
    }
    return same || DIFFERS("expects other conservation laws than the binding has");
}

bool binding_fits(const struct binding *trained, const struct binding *binding,
                  struct error *error) {
    size_t i = 0;
    for (; i < trained->variable_count && i < binding->variable_count; i++) {
        if (!variable_fits(trained->variables[i], binding->variables[i], error)) {
            return false;
        }
    }
    if (i < trained->variable_count) {
        return DIFFERS("expects \"%s\", which the binding lacks", trained->variables[i]->name);
    }
    return i == binding->variable_count
               ? laws_fit(trained, binding, error)
               : DIFFERS("lacks \"%s\", which the binding has", binding->variables[i]->name);
}
