/* C's operators on integers. What is no formula becomes a new symbol, with bounds if it has any. */
#include "discover/source/analysis.h"

enum {
    MOST_SHIFT = 31
};

static bool is_natural(struct analysis *analysis, const struct state *state,
                       const struct formula *number, enum rigour rigour) {
    return facts_prove(&analysis->algebra, state->facts, number, rigour);
}

/* A bound on the quotient of a number that is not negative, from one on the number. */
static const struct formula *divide_bound(struct algebra *algebra, const struct formula *bound,
                                          int64_t divisor, enum side side) {
    if (bound && formula_grain(bound, true) % divisor == 0) {
        int64_t excess = bound->constant - floor_divide(bound->constant, divisor) * divisor;
        return formula_divide(algebra, formula_shift(algebra, bound, -excess), divisor);
    }
    if (side == LOWER) {
        return formula_of(algebra, 0);
    }
    const struct formula *less = formula_shift(algebra, bound, -1);
    return formula_loosen(algebra, facts_prove(algebra, NULL, less, LENIENT) ? less : bound);
}

static const struct formula *divide(struct analysis *analysis, const struct state *state,
                                    const struct formula *number, int64_t divisor) {
    struct algebra *algebra = &analysis->algebra;
    const struct formula *exact = formula_divide(algebra, number, divisor);
    if (exact || divisor <= 0 || !is_natural(analysis, state, number, LENIENT)) {
        return exact;
    }
    const struct formula *low = facts_bound(algebra, state->facts, number, LOWER, NULL);
    const struct formula *high = facts_bound(algebra, state->facts, number, UPPER, NULL);
    struct symbol *quotient = symbol_new(algebra, false);
    if (is_natural(analysis, state, number, STRICT)) {
        symbol_bound(algebra, quotient, formula_of(algebra, 0), NULL);
    }
    symbol_bound_leniently(algebra, quotient, divide_bound(algebra, low, divisor, LOWER),
                           divide_bound(algebra, high, divisor, UPPER));
    return quotient->formula;
}

static const struct formula *remainder_of(struct analysis *analysis, const struct state *state,
                                          const struct formula *number,
                                          const struct formula *divisor) {
    struct algebra *algebra = &analysis->algebra;
    if (!is_natural(analysis, state, formula_shift(algebra, divisor, -1), LENIENT)) {
        return NULL;
    }
    const struct formula *most = formula_shift(algebra, divisor, -1);
    struct symbol *symbol = symbol_new(algebra, false);
    symbol_bound_leniently(
        algebra, symbol,
        is_natural(analysis, state, number, LENIENT) ? formula_of(algebra, 0) : NULL, most);
    return symbol->formula;
}

static const struct formula *fold(struct algebra *algebra, enum operation operation, int64_t left,
                                  int64_t right) {
    switch (operation) {
    case OPERATION_DIVIDE:
        return right != 0 ? formula_of(algebra, left / right) : NULL;
    case OPERATION_REMAINDER:
        return right != 0 ? formula_of(algebra, left % right) : NULL;
    case OPERATION_SHIFT_RIGHT:
        return left >= 0 && right >= 0 && right <= MOST_SHIFT ? formula_of(algebra, left >> right)
                                                              : NULL;
    case OPERATION_BIT_AND:
        return formula_of(algebra, left & right);
    case OPERATION_BIT_OR:
        return formula_of(algebra, left | right);
    default:
        return NULL;
    }
}

const struct formula *calculate(struct analysis *analysis, const struct state *state,
                                enum operation operation, const struct formula *left,
                                const struct formula *right) {
    struct algebra *algebra = &analysis->algebra;
    bool is_constant = formula_is_constant(right);
    bool is_shift = is_constant && right->constant >= 0 && right->constant <= MOST_SHIFT;
    if (operation == OPERATION_ADD || operation == OPERATION_SUBTRACT) {
        return formula_add(algebra, left, operation == OPERATION_ADD ? 1 : -1, right);
    }
    if (operation == OPERATION_MULTIPLY) {
        return formula_multiply(algebra, left, right);
    }
    if (operation == OPERATION_SHIFT_LEFT) {
        return is_shift ? formula_scale(algebra, left, INT64_C(1) << right->constant) : NULL;
    }
    if (is_constant && formula_is_constant(left)) {
        return fold(algebra, operation, left->constant, right->constant);
    }
    switch (operation) {
    case OPERATION_DIVIDE:
        return is_constant ? divide(analysis, state, left, right->constant) : NULL;
    case OPERATION_SHIFT_RIGHT:
        return is_shift ? divide(analysis, state, left, INT64_C(1) << right->constant) : NULL;
    case OPERATION_REMAINDER:
        return remainder_of(analysis, state, left, right);
    case OPERATION_BIT_AND:
        right = is_constant ? right : left;
        return formula_is_constant(right) && right->constant >= 0
                   ? number_between(analysis, formula_of(algebra, 0), right)
                   : NULL;
    default:
        return NULL;
    }
}

/* A count or an index is taken to fit an int. Only comparisons look out for an unsigned number that
 * has gone below zero. A large factor is the mark of a hash, which is meant to overflow. */
const struct formula *convert(struct analysis *analysis, const struct state *state,
                              const struct formula *number, const struct data_type *type) {
    enum {
        MOST_FACTOR = 1 << 16
    };
    struct algebra *algebra = &analysis->algebra;
    if (!number || !data_is_integer(type)) {
        return NULL;
    }
    bool is_signed = data_is_signed(type);
    for (size_t i = 0; i < number->count; i++) {
        if (number->terms[i].factor > MOST_FACTOR || number->terms[i].factor < -MOST_FACTOR) {
            return NULL;
        }
    }
    if (type->size >= sizeof(int64_t) || (type->size == sizeof(int32_t) && number->count > 0)) {
        return is_signed || number->count > 0 || number->constant >= 0 ? number : NULL;
    }
    int64_t span = type->primitive == PHASM_BOOL ? 2 : INT64_C(1) << 8 * type->size;
    int64_t least = is_signed ? -span / 2 : 0;
    if (number->count == 0) {
        int64_t wrapped = number->constant - floor_divide(number->constant - least, span) * span;
        return formula_of(algebra, type->primitive == PHASM_BOOL ? number->constant != 0 : wrapped);
    }
    const struct formula *low = formula_of(algebra, least);
    const struct formula *high = formula_of(algebra, least + span - 1);
    bool fits = facts_prove_at_most(algebra, state->facts, low, number, STRICT) &&
                facts_prove_at_most(algebra, state->facts, number, high, STRICT);
    return fits ? number : NULL;
}
