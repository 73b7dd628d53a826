/* Parts a state by a condition, and notes on each side what that tells. */
#include "discover/source/analysis.h"

static struct branches swapped(struct branches branches) {
    return (struct branches){branches.no, branches.yes};
}

/* Yes is where the formula is not negative. */
static struct branches branch_on_sign(struct analysis *analysis, struct state state,
                                      const struct formula *formula) {
    struct algebra *algebra = &analysis->algebra;
    struct branches branches = {state, state};
    state_assume(analysis, &branches.yes, formula);
    state_assume(analysis, &branches.no,
                 formula_add(algebra, formula_of(algebra, -1), -1, formula));
    /* Facts that contradict each other may rule out both, on a path that is never taken anyway. */
    return branches;
}

struct branches branch_on_equal(struct analysis *analysis, struct state state,
                                const struct formula *difference) {
    struct algebra *algebra = &analysis->algebra;
    const struct formula *negated = formula_scale(algebra, difference, -1);
    if (!state.is_live || facts_prove_nonzero(algebra, state.facts, difference)) {
        return (struct branches){.no = state};
    }
    if (facts_prove(algebra, state.facts, difference, STRICT) &&
        facts_prove(algebra, state.facts, negated, STRICT)) {
        return (struct branches){.yes = state};
    }
    struct branches branches = {state, state};
    branches.yes.facts =
        facts_add(algebra, facts_add(algebra, state.facts, difference, false), negated, false);
    branches.no.facts = facts_add(algebra, state.facts, difference, true);
    return branches;
}

/* The index of what a pointer from the caller first led to, or of a link of its list; else null. */
static const struct formula *link_index(const struct address *address) {
    const struct node *node = address->node;
    const struct formula *index =
        node->kind >= NODE_TARGET ? address->indices[node->rank - 1] : NULL;
    return node->realm == REALM_OUTSIDE && (node->kind == NODE_LIST || formula_is(index, 0)) ? index
                                                                                             : NULL;
}

/* Yes is where it is not null. */
static struct branches branch_on_pointer(struct analysis *analysis, struct state state,
                                         const struct pointer *pointer) {
    struct algebra *algebra = &analysis->algebra;
    if (!pointer) {
        return (struct branches){state, state};
    }
    bool may_be_null = pointer->may_be_null;
    for (size_t i = 0; i < pointer->count; i++) {
        const struct node *node = pointer->targets[i].node;
        if (node->kind >= NODE_TARGET && node->realm == REALM_OUTSIDE) {
            may_be_null = true;
            if (node->kind == NODE_TARGET) {
                log_null_test(analysis, node->parent);
            }
        }
    }
    const struct address *sole = pointer_sole(pointer);
    if (sole && !pointer->may_be_null && link_index(sole)) {
        const struct address holder = address_parent(*sole);
        const struct formula *count = address_symbol(algebra, &holder)->formula;
        return branch_on_sign(
            analysis, state,
            formula_shift(algebra, formula_add(algebra, count, -1, link_index(sole)), -1));
    }
    const struct state dead = {0};
    return (struct branches){pointer->count > 0 ? state : dead,
                             may_be_null || pointer->count == 0 ? state : dead};
}

static struct branches branch_on_difference(struct analysis *analysis, struct state state,
                                            enum operation operation,
                                            const struct formula *difference) {
    struct algebra *algebra = &analysis->algebra;
    const struct formula *negated = formula_scale(algebra, difference, -1);
    analysis->margin = difference;
    switch (operation) {
    case OPERATION_LESS:
        return swapped(branch_on_sign(analysis, state, difference));
    case OPERATION_AT_MOST:
        return branch_on_sign(analysis, state, negated);
    case OPERATION_GREATER:
        return swapped(branch_on_sign(analysis, state, negated));
    case OPERATION_AT_LEAST:
        return branch_on_sign(analysis, state, difference);
    case OPERATION_EQUAL:
        return branch_on_equal(analysis, state, difference);
    default:
        return swapped(branch_on_equal(analysis, state, difference));
    }
}

static bool is_null(const struct pointer *pointer) {
    return pointer && pointer->count == 0;
}

/* Whether the caller could have passed this address. */
static bool is_callers(const struct address *address) {
    return address->node->realm == REALM_OUTSIDE || address->node->function;
}

static struct branches compare_pointers(struct analysis *analysis, struct state state,
                                        const struct expression *comparison,
                                        const struct pointer *left, const struct pointer *right) {
    struct algebra *algebra = &analysis->algebra;
    if (comparison->operation >= OPERATION_EQUAL && (is_null(left) || is_null(right))) {
        struct branches branches = branch_on_pointer(analysis, state, is_null(left) ? right : left);
        return comparison->operation == OPERATION_EQUAL ? swapped(branches) : branches;
    }
    const struct data_type *type = comparison->operands[0]->type->target;
    const struct formula *distance = pointer_distance(algebra, pointer_as(algebra, left, type),
                                                      pointer_as(algebra, right, type));
    const struct address *one = pointer_sole(left);
    const struct address *other = pointer_sole(right);
    if (one && other && one->node != other->node && !distance && is_callers(one) &&
        is_callers(other)) {
        const struct address *given = one->node->function ? other : one;
        if (!given->node->function) {
            log_remark(analysis, UNKNOWN_MEMORY,
                       "compares addresses, which are no inputs of a model",
                       address_path(analysis, given));
        }
    }
    return branch_on_difference(analysis, state, comparison->operation, distance);
}

/* A formula that may be negative is, as an unsigned number, perhaps huge. */
static struct branches compare_unsigned(struct analysis *analysis, struct state state,
                                        enum operation operation, const struct formula *left,
                                        const struct formula *right) {
    struct algebra *algebra = &analysis->algebra;
    if ((operation == OPERATION_GREATER && formula_is(right, 0)) ||
        (operation == OPERATION_AT_LEAST && formula_is(right, 1)) ||
        (operation >= OPERATION_EQUAL && formula_is(right, 0))) {
        return branch_on_difference(
            analysis, state, operation == OPERATION_EQUAL ? operation : OPERATION_UNEQUAL, left);
    }
    const struct formula *difference = formula_add(algebra, left, -1, right);
    const bool is_order = operation < OPERATION_EQUAL;
    const bool is_known = !is_order || (facts_prove(algebra, state.facts, left, LENIENT) &&
                                        facts_prove(algebra, state.facts, right, LENIENT));
    struct branches branches =
        branch_on_difference(analysis, state, operation, is_known ? difference : NULL);
    const bool is_left_natural = facts_prove(algebra, state.facts, left, STRICT);
    const bool is_right_natural = facts_prove(algebra, state.facts, right, STRICT);
    if (is_left_natural && is_right_natural) {
        return branches;
    }
    if (!branches.yes.is_live || !branches.no.is_live) {
        return (struct branches){state, state};
    }
    /* As in (unsigned)k >= 10, the larger may be negative. A loop's end is taken for a length. */
    if (is_order && formula_is_fixed(difference)) {
        const bool is_less = operation <= OPERATION_AT_MOST;
        branches.yes = (is_less ? is_right_natural : is_left_natural) ? branches.yes : state;
        branches.no = (is_less ? is_left_natural : is_right_natural) ? branches.no : state;
    }
    return branches;
}

static struct branches compare(struct analysis *analysis, struct state state,
                               const struct expression *comparison) {
    const struct data_type *type = comparison->operands[0]->type;
    struct datum left = evaluate(analysis, &state, comparison->operands[0]);
    struct datum right = evaluate(analysis, &state, comparison->operands[1]);
    if (!state.is_live) {
        return (struct branches){0};
    }
    if (type->kind == DATA_POINTER) {
        return compare_pointers(analysis, state, comparison, left.pointer, right.pointer);
    }
    const struct formula *difference =
        formula_add(&analysis->algebra, left.number, -1, right.number);
    struct branches branches =
        data_is_signed(type)
            ? branch_on_difference(analysis, state, comparison->operation, difference)
            : compare_unsigned(analysis, state, comparison->operation, left.number, right.number);
    analysis->input_tests +=
        branches.yes.is_live && branches.no.is_live && formula_is_fixed(difference);
    return branches;
}

static struct branches branch_by_form(struct analysis *analysis, struct state state,
                                      const struct expression *condition) {
    struct expression *const *operands = condition->operands;
    if (condition->form == FORM_NOT) {
        return swapped(branch(analysis, state, operands[0]));
    }
    if (condition->form == FORM_AND || condition->form == FORM_OR) {
        bool is_or = condition->form == FORM_OR;
        struct branches first = branch(analysis, state, operands[0]);
        struct branches second = branch(analysis, is_or ? first.no : first.yes, operands[1]);
        return is_or ? (struct branches){state_join(analysis, first.yes, second.yes), second.no}
                     : (struct branches){second.yes, state_join(analysis, first.no, second.no)};
    }
    if (condition->form == FORM_BINARY && condition->operation >= OPERATION_LESS) {
        return compare(analysis, state, condition);
    }
    if (condition->form == FORM_CAST && (condition->type->primitive == PHASM_BOOL ||
                                         condition->type->size >= operands[0]->type->size)) {
        return branch(analysis, state, operands[0]);
    }
    struct datum datum = evaluate(analysis, &state, condition);
    return condition->type->kind == DATA_POINTER
               ? branch_on_pointer(analysis, state, datum.pointer)
               : branch_on_difference(analysis, state, OPERATION_UNEQUAL, datum.number);
}

struct branches branch(struct analysis *analysis, struct state state,
                       const struct expression *condition) {
    if (!proceed(analysis, &state)) {
        return (struct branches){0};
    }
    const struct location outer = analysis->at;
    analysis->at = condition->at;
    analysis->condition_depth++;
    struct branches branches = branch_by_form(analysis, state, condition);
    analysis->condition_depth--;
    analysis->at = outer;
    return branches;
}
