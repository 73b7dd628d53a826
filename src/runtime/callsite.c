/* Checks the pointers that a call passes against the binding's locals. */
#include "runtime/callsite.h"

#include "optics/builder.h"
#include "runtime/host.h"

/* C itself lets these stand for each other: signed and unsigned, and a complex array and a real. */
static bool types_agree(phasm_type declared, phasm_type passed, bool in_array) {
    if ((int)passed == PHASM_POINTS_TO_POINTER) {
        return false;
    }
    if (type_is_integer(declared) && type_is_integer(passed)) {
        return type_size(declared) == type_size(passed);
    }
    return declared == passed || (in_array && type_of_part(declared) == type_of_part(passed));
}

/* What the tree expects at a place that holds a `passed`, or null if that may well be right. */
static const char *contradiction(const phasm_node *node, phasm_type passed, bool in_array) {
    const char *expected = NULL;
    for (const phasm_node *child = node->children; child && !expected; child = child->sibling) {
        if (child->optic == OPTIC_DEREF) {
            expected = (int)passed == PHASM_POINTS_TO_POINTER ? NULL : "a pointer";
        } else if (child->optic == OPTIC_PRIMITIVE) {
            phasm_type declared = child->variable->type;
            expected = types_agree(declared, passed, in_array) ? NULL : type_names[declared];
        } else if (child->optic == OPTIC_ARRAY || child->optic == OPTIC_OPTIONAL) {
            expected = contradiction(child, passed, in_array || child->optic == OPTIC_ARRAY);
        } else if (child->optic == OPTIC_FIELD && child->name[0] == '[') {
            expected = contradiction(child, passed, true);
        } else if (child->optic == OPTIC_FIELD) {
            /* A pointer to the first member, or to bytes, may stand for the struct. */
            bool possible = child->offset > 0 || passed == PHASM_INT8 || passed == PHASM_UINT8;
            expected = possible ? NULL : contradiction(child, passed, true);
        }
    }
    return expected;
}

static bool matches_binding(const struct binding *binding, size_t count, const unsigned char *types,
                            struct error *error) {
    if (count != binding->local_count) {
        return FAIL(
            error, PHASM_ERROR_ARGUMENT,
            "a call passes %zu pointers, but the binding has %zu locals; pass one for each, "
            "in the order declared",
            count, binding->local_count);
    }
    for (size_t i = 0; types && i < count && i < PHASM_CHECKED_POINTERS; i++) {
        bool indirect = types[i] == PHASM_POINTS_TO_POINTER;
        const char *expected = indirect || type_is_valid(types[i])
                                   ? contradiction(binding->roots[i], (phasm_type)types[i], false)
                                   : NULL;
        if (expected) {
            return FAIL(error, PHASM_ERROR_ARGUMENT,
                        "pointer %zu of a call points to %s, but the local \"%s\" starts with %s; "
                        "pass the locals' addresses in the order declared",
                        i + 1, indirect ? "a pointer (drop the &)" : type_names[types[i]],
                        binding->roots[i]->name, expected);
        }
    }
    return true;
}

bool callsite_check(struct worker *worker, const void *const *pointers, size_t count,
                    const unsigned char *types) {
    AWAY_FROM_HOST;
    struct error error;
    if (!matches_binding(worker->surrogate->binding, pointers ? count : 0, types, &error)) {
        surrogate_fault(worker->surrogate, NOTICE_BAD_CALL, &error);
        return false;
    }
    if (types) {
        memcpy(worker->accepted_types, types, PHASM_CHECKED_POINTERS);
    }
    return true;
}

void phasm_refuse_binding(phasm_builder *builder, const char *reason) {
    if (builder) {
        builder_fail(builder, NULL, "%s", reason ? reason : "the binding is refused");
    }
}

void phasm_refuse_call(phasm_surrogate *surrogate, const char *reason) {
    phasm_mode mode = surrogate ? surrogate->mode : PHASM_MODE_ORIGINAL;
    if (mode == PHASM_MODE_ORIGINAL) {
        return;
    }
    AWAY_FROM_HOST;
    struct error error;
    error_set(&error, PHASM_ERROR_ARGUMENT, "%s", reason ? reason : "a call is refused");
    surrogate_fault(surrogate, NOTICE_BAD_CALL, &error);
    struct worker *worker = worker_current(surrogate);
    if (worker || (worker = worker_claim(surrogate))) {
        worker_count(worker, mode == PHASM_MODE_INFER ? FAULT_BAD_CALL : PHASM_COUNT_UNRECORDED);
    }
}
