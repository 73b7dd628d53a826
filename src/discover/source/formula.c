/* Arithmetic on formulas. */
#include "discover/source/formula.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_TERMS = 8
};

/* Numbers are kept so small that no sum or negation of two overflows. */
static const int64_t most_magnitude = INT64_C(1) << 60;

/* A formula being added up. */
struct sum {
    int64_t constant;
    size_t count;
    struct term terms[MOST_TERMS];
    bool is_lost;
};

static int64_t product(struct sum *sum, int64_t one, int64_t other) {
    int64_t result = 0;
    if (__builtin_mul_overflow(one, other, &result) || result > most_magnitude ||
        result < -most_magnitude) {
        sum->is_lost = true;
        return 0;
    }
    return result;
}

static int compare_terms(const struct term *one, const struct term *other) {
    if (one->symbol != other->symbol) {
        return one->symbol->order > other->symbol->order ? -1 : 1;
    }
    uint64_t first = one->partner ? one->partner->order : 0;
    uint64_t second = other->partner ? other->partner->order : 0;
    return (first < second) - (first > second);
}

static void add_term(struct sum *sum, struct term term) {
    if (term.partner && (!term.symbol || term.partner->order > term.symbol->order)) {
        term = (struct term){term.factor, term.partner, term.symbol};
    }
    if (!term.symbol || term.factor == 0) {
        sum->constant = product(sum, sum->constant + term.factor, 1);
        return;
    }
    size_t at = 0;
    while (at < sum->count && compare_terms(&sum->terms[at], &term) < 0) {
        at++;
    }
    struct term *place = &sum->terms[at];
    if (at < sum->count && compare_terms(place, &term) == 0) {
        place->factor = product(sum, place->factor + term.factor, 1);
        if (place->factor == 0) {
            memmove(place, place + 1, (--sum->count - at) * sizeof *place);
        }
    } else if (sum->count < MOST_TERMS) {
        memmove(place + 1, place, (sum->count++ - at) * sizeof *place);
        *place = term;
    } else {
        sum->is_lost = true;
    }
}

/* The symbol may be null. */
static void add_multiple(struct sum *sum, const struct formula *formula, int64_t factor,
                         const struct symbol *symbol) {
    if (!formula) {
        sum->is_lost = true;
        return;
    }
    add_term(sum, (struct term){product(sum, factor, formula->constant), symbol, NULL});
    for (size_t i = 0; i < formula->count; i++) {
        struct term term = formula->terms[i];
        sum->is_lost |= symbol && term.partner;
        add_term(sum, (struct term){product(sum, factor, term.factor), term.symbol,
                                    symbol ? symbol : term.partner});
    }
}

static const struct formula *finish(struct algebra *algebra, const struct sum *sum) {
    if (sum->is_lost) {
        return NULL;
    }
    size_t bytes = sum->count * sizeof *sum->terms;
    struct formula *formula = arena_allocate(algebra->arena, 1, sizeof *formula + bytes);
    algebra->formula_count++;
    formula->constant = sum->constant;
    formula->count = sum->count;
    memcpy(formula->terms, sum->terms, bytes);
    return formula;
}

struct symbol *symbol_new(struct algebra *algebra, bool is_input) {
    struct symbol *symbol = ARENA_NEW(algebra->arena, struct symbol, 1);
    symbol->order = ++algebra->symbol_count + (is_input ? 0 : FIRST_OTHER_ORDER);
    symbol->is_input = is_input;
    symbol->formula = finish(algebra, &(struct sum){.count = 1, .terms = {{1, symbol, NULL}}});
    return symbol;
}

void symbol_bound(struct algebra *algebra, struct symbol *symbol, const struct formula *low,
                  const struct formula *high) {
    const struct formula *limits[] = {formula_add(algebra, symbol->formula, -1, low),
                                      formula_add(algebra, high, -1, symbol->formula)};
    for (size_t i = 0, next = 0; i < MOST_STRICT_LIMITS && next < 2; i++) {
        while (!symbol->limits[i] && next < 2) {
            symbol->limits[i] = limits[next++];
        }
    }
}

void symbol_bound_leniently(struct algebra *algebra, struct symbol *symbol,
                            const struct formula *low, const struct formula *high) {
    symbol->limits[MOST_STRICT_LIMITS] = formula_add(algebra, symbol->formula, -1, low);
    symbol->limits[MOST_STRICT_LIMITS + 1] = formula_add(algebra, high, -1, symbol->formula);
}

const struct formula *formula_of(struct algebra *algebra, int64_t constant) {
    struct sum sum = {0};
    sum.constant = product(&sum, constant, 1);
    return finish(algebra, &sum);
}

const struct formula *formula_add(struct algebra *algebra, const struct formula *one,
                                  int64_t factor, const struct formula *other) {
    if (formula_is(other, 0)) {
        return one;
    }
    struct sum sum = {0};
    add_multiple(&sum, one, 1, NULL);
    add_multiple(&sum, other, factor, NULL);
    return finish(algebra, &sum);
}

const struct formula *formula_shift(struct algebra *algebra, const struct formula *formula,
                                    int64_t constant) {
    return formula_add(algebra, formula, 1, &(struct formula){.constant = constant});
}

const struct formula *formula_scale(struct algebra *algebra, const struct formula *formula,
                                    int64_t factor) {
    struct sum sum = {0};
    add_multiple(&sum, formula, factor, NULL);
    return finish(algebra, &sum);
}

const struct formula *formula_multiply(struct algebra *algebra, const struct formula *one,
                                       const struct formula *other) {
    if (!other) {
        return NULL;
    }
    struct sum sum = {0};
    add_multiple(&sum, one, other->constant, NULL);
    for (size_t i = 0; i < other->count; i++) {
        if (other->terms[i].partner) {
            return formula_is_constant(one) ? formula_scale(algebra, other, one->constant) : NULL;
        }
        add_multiple(&sum, one, other->terms[i].factor, other->terms[i].symbol);
    }
    return finish(algebra, &sum);
}

const struct formula *formula_divide(struct algebra *algebra, const struct formula *formula,
                                     int64_t divisor) {
    if (!formula || divisor == 0 || formula->constant % divisor != 0 ||
        formula_grain(formula, true) % divisor != 0) {
        return NULL;
    }
    struct sum sum = {.constant = formula->constant / divisor, .count = formula->count};
    for (size_t i = 0; i < formula->count; i++) {
        sum.terms[i] = formula->terms[i];
        sum.terms[i].factor /= divisor;
    }
    return finish(algebra, &sum);
}

struct split formula_split(struct algebra *algebra, const struct formula *formula,
                           const struct symbol *symbol) {
    if (!formula) {
        return (struct split){0};
    }
    struct sum rest = {.constant = formula->constant};
    struct sum slope = {0};
    for (size_t i = 0; i < formula->count; i++) {
        struct term term = formula->terms[i];
        if (term.symbol == symbol && term.partner == symbol) {
            return (struct split){0};
        }
        if (term.symbol == symbol || term.partner == symbol) {
            add_term(&slope,
                     (struct term){term.factor, term.symbol == symbol ? term.partner : term.symbol,
                                   NULL});
        } else {
            add_term(&rest, term);
        }
    }
    return (struct split){finish(algebra, &rest), finish(algebra, &slope)};
}

const struct formula *formula_replace(struct algebra *algebra, const struct formula *formula,
                                      const struct symbol *symbol, const struct formula *value) {
    if (!formula_has(formula, symbol)) {
        return formula;
    }
    struct split split = formula_split(algebra, formula, symbol);
    return formula_add(algebra, split.rest, 1, formula_multiply(algebra, split.slope, value));
}

const struct formula *formula_loosen(struct algebra *algebra, const struct formula *bound) {
    if (!algebra->slack) {
        struct symbol *slack = symbol_new(algebra, true);
        symbol_bound(algebra, slack, formula_of(algebra, 1), NULL);
        algebra->slack = slack;
    }
    return formula_add(algebra, formula_shift(algebra, bound, 1), -1, algebra->slack->formula);
}

const struct formula *formula_tighten(struct algebra *algebra, const struct formula *formula) {
    return algebra->slack
               ? formula_replace(algebra, formula, algebra->slack, formula_of(algebra, 1))
               : formula;
}

bool formula_gap(const struct formula *one, const struct formula *other, int64_t *gap) {
    if (!one || !other || one->count != other->count) {
        return false;
    }
    for (size_t i = 0; i < one->count; i++) {
        if (one->terms[i].factor != other->terms[i].factor ||
            compare_terms(&one->terms[i], &other->terms[i]) != 0) {
            return false;
        }
    }
    *gap = one->constant - other->constant;
    return true;
}

bool formula_equals(const struct formula *one, const struct formula *other) {
    int64_t gap = 0;
    return formula_gap(one, other, &gap) && gap == 0;
}

bool formula_has(const struct formula *formula, const struct symbol *symbol) {
    for (size_t i = 0; formula && i < formula->count; i++) {
        if (formula->terms[i].symbol == symbol || formula->terms[i].partner == symbol) {
            return true;
        }
    }
    return false;
}

int64_t common_divisor(int64_t one, int64_t other) {
    return other == 0 ? llabs(one) : common_divisor(other, one % other);
}

int64_t formula_grain(const struct formula *formula, bool with_inputs) {
    int64_t grain = 0;
    for (size_t i = 0; i < formula->count; i++) {
        if (with_inputs || !formula->terms[i].symbol->is_input) {
            grain = common_divisor(grain, formula->terms[i].factor);
        }
    }
    return grain;
}
