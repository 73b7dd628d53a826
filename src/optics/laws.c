/* The builder's conservation laws. */
#include "optics/builder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct law *find_or_add(phasm_builder *builder, const char *name) {
    struct binding *binding = builder->binding;
    if (!builder_check_name(builder, NULL, "law", name)) {
        return NULL;
    }
    for (size_t i = 0; i < binding->law_count; i++) {
        if (strcmp(binding->laws[i].name, name) == 0) {
            return &binding->laws[i];
        }
    }
    if (binding->law_count == BINDING_MAX_LAWS) {
        builder_fail(builder, NULL, "the binding is over the limit of %d laws", BINDING_MAX_LAWS);
        return NULL;
    }
    struct law *law = &binding->laws[binding->law_count];
    law->name = strdup(name);
    if (!law->name) {
        builder_fail_memory(builder);
        return NULL;
    }
    binding->law_count++;
    return law;
}

void phasm_set_total(phasm_builder *builder, const char *law, double total) {
    struct law *found = builder ? find_or_add(builder, law) : NULL;
    if (found && !isfinite(total)) {
        builder_fail(builder, NULL, "the law \"%s\" needs a finite total", law);
    } else if (found) {
        found->total = total;
    }
}

static const char *find_fault(const struct law *law, const phasm_variable *variable,
                              const double *weights, size_t count) {
    if (type_parts(variable->type) > 1 ||
        (variable_has(variable, SIDE_OUT) && type_is_integer(variable->type))) {
        return "is complex or a whole output, which cannot be adjusted to a law";
    }
    if (count > 0 && (!weights || (count != 1 && count != variable->count))) {
        return "needs one weight for each element, one for all, or none";
    }
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(weights[i])) {
            return "needs finite weights";
        }
    }
    for (size_t i = 0; i < law->term_count; i++) {
        if (law->terms[i].variable == variable) {
            return "is in that law already";
        }
    }
    return NULL;
}

phasm_variable *phasm_conserve(phasm_variable *variable, const char *law, const double *weights,
                               size_t count) {
    struct law *found = variable ? find_or_add(variable->builder, law) : NULL;
    const char *fault = found ? find_fault(found, variable, weights, count) : NULL;
    if (fault) {
        builder_fail(variable->builder, variable->node, "\"%s\" %s", variable->name, fault);
    }
    if (!found || fault) {
        return variable;
    }
    struct law_term term = {variable, calloc(count + 1, sizeof *weights), count ? count : 1};
    struct law_term *terms =
        term.weights ? realloc(found->terms, (found->term_count + 1) * sizeof term) : NULL;
    if (!terms) {
        free(term.weights);
        builder_fail_memory(variable->builder);
        return variable;
    }
    memcpy(term.weights, count ? weights : &(double){1}, term.weight_count * sizeof *weights);
    found->terms = terms;
    terms[found->term_count++] = term;
    return variable;
}
