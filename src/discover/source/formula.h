/* Integers as the analysis knows them: sums of multiples of symbols, or of products of two. A null
 * formula is an unknown number, and whatever is made from one is null too. */
#ifndef PHASM_DISCOVER_SOURCE_FORMULA_H
#define PHASM_DISCOVER_SOURCE_FORMULA_H

#include "base/order.h"
#include "discover/arena.h"

#include <stdint.h>

enum {
    MOST_STRICT_LIMITS = 4,
    MOST_LIMITS = 6
};

/* Of a symbol that is no input. */
#define FIRST_OTHER_ORDER (UINT64_MAX / 2)

/* One integer, whose value is not known. */
struct symbol {
    /* Inputs come first, and then the others by age. A symbol is bounded by earlier ones. */
    uint64_t order;
    bool is_input;                 /* it is the same throughout the call */
    const struct address *origin;  /* where the caller left it, or null */
    bool is_presence;              /* it counts what a pointer there leads to: 0 if it is null */
    const struct formula *formula; /* itself alone */
    /* Each is null, or never negative. The last ones hold only if lengths are at least 1. */
    const struct formula *limits[MOST_LIMITS];
    struct symbol *next; /* of those that come from one node */
};

struct term {
    int64_t factor;
    const struct symbol *symbol;
    const struct symbol *partner; /* null, or no later than `symbol` */
};

struct formula {
    int64_t constant;
    size_t count;
    struct term terms[]; /* the latest symbols first */
};

/* Start from {.arena = ...}. */
struct algebra {
    struct arena *arena;
    uint64_t symbol_count;
    uint64_t formula_count;
    const struct symbol *slack; /* see formula_loosen */
};

struct symbol *symbol_new(struct algebra *algebra, bool is_input);

/* A bound may be null. */
void symbol_bound(struct algebra *algebra, struct symbol *symbol, const struct formula *low,
                  const struct formula *high);
void symbol_bound_leniently(struct algebra *algebra, struct symbol *symbol,
                            const struct formula *low, const struct formula *high);

const struct formula *formula_of(struct algebra *algebra, int64_t constant);

/* one + factor * other */
const struct formula *formula_add(struct algebra *algebra, const struct formula *one,
                                  int64_t factor, const struct formula *other);
const struct formula *formula_shift(struct algebra *algebra, const struct formula *formula,
                                    int64_t constant);
const struct formula *formula_scale(struct algebra *algebra, const struct formula *formula,
                                    int64_t factor);
const struct formula *formula_multiply(struct algebra *algebra, const struct formula *one,
                                       const struct formula *other);

/* Null unless every part of it is a multiple of the divisor. */
const struct formula *formula_divide(struct algebra *algebra, const struct formula *formula,
                                     int64_t divisor);

/* Writes it as rest + symbol * slope. Both are null if the symbol is squared. */
struct split {
    const struct formula *rest;
    const struct formula *slope;
};
struct split formula_split(struct algebra *algebra, const struct formula *formula,
                           const struct symbol *symbol);

const struct formula *formula_replace(struct algebra *algebra, const struct formula *formula,
                                      const struct symbol *symbol, const struct formula *value);

/* An upper bound that may never be reached, as n is for n / 2, says nothing of where an array ends.
 * This marks one so, by adding 1 - slack, for an input `slack` that has no origin and is known only
 * to be at least 1. The mark goes where the bound is compared with one that is reached. */
const struct formula *formula_loosen(struct algebra *algebra, const struct formula *bound);
const struct formula *formula_tighten(struct algebra *algebra, const struct formula *formula);

/* Whether both are known, and differ by a constant, which is one - other. */
bool formula_gap(const struct formula *one, const struct formula *other, int64_t *gap);
bool formula_equals(const struct formula *one, const struct formula *other);

bool formula_has(const struct formula *formula, const struct symbol *symbol);

/* The greatest common divisor of its factors, or only of those of symbols that are no inputs. */
int64_t formula_grain(const struct formula *formula, bool with_inputs);

int64_t common_divisor(int64_t one, int64_t other);

static inline bool formula_is_constant(const struct formula *formula) {
    return formula && formula->count == 0;
}

static inline bool formula_is(const struct formula *formula, int64_t constant) {
    return formula_is_constant(formula) && formula->constant == constant;
}

/* Whether it is known, and made of inputs alone. */
static inline bool formula_is_fixed(const struct formula *formula) {
    return formula && (formula->count == 0 || formula->terms[0].symbol->is_input);
}

/* Whether it is known, and all its symbols come before this one. */
static inline bool formula_precedes(const struct formula *formula, const struct symbol *symbol) {
    return formula && (formula->count == 0 || formula->terms[0].symbol->order < symbol->order);
}

/* The symbol of which it is a multiple plus a constant, or null. */
static inline const struct symbol *formula_sole_symbol(const struct formula *formula) {
    return formula && formula->count == 1 && !formula->terms[0].partner ? formula->terms[0].symbol
                                                                        : NULL;
}

#endif
