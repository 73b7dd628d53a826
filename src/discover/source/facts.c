/* Proofs and bounds, by eliminating a formula's latest symbol with a fact about it. */
#include "discover/source/facts.h"

#include <stdlib.h>

enum {
    MOST_TRIES = 64,      /* of eliminations for one question, which could otherwise multiply */
    MOST_CANDIDATES = 10, /* of facts about one symbol */
    MOST_SEARCHED = 256   /* of the latest facts */
};

struct reasoning {
    struct algebra *algebra;
    const struct fact *facts;
    enum rigour rigour;
    uint64_t first_out;
    int tries;
};

static const struct fact *push(struct algebra *algebra, const struct fact *facts,
                               const struct formula *formula, bool is_nonzero) {
    const struct fact fact = {formula, is_nonzero, facts, facts ? facts->length + 1 : 1};
    return arena_copy(algebra->arena, &fact, 1, sizeof fact);
}

const struct fact *facts_add(struct algebra *algebra, const struct fact *facts,
                             const struct formula *formula, bool is_nonzero) {
    if (!formula || formula->count == 0) {
        return facts;
    }
    int64_t grain = formula_grain(formula, true);
    if (!is_nonzero) {
        int64_t excess = formula->constant - floor_divide(formula->constant, grain) * grain;
        return push(algebra, facts,
                    formula_divide(algebra, formula_shift(algebra, formula, -excess), grain),
                    false);
    }
    for (int64_t sign = 1; sign >= -1; sign -= 2) {
        const struct formula *turned = formula_scale(algebra, formula, sign);
        if (facts_prove(algebra, facts, turned, STRICT)) {
            return facts_add(algebra, facts, formula_shift(algebra, turned, -1), false);
        }
    }
    return push(algebra, facts, formula, true);
}

/* The factor of a formula's latest symbol, if that is this one and stands alone; else 0. */
static int64_t leading_factor(const struct formula *formula, const struct symbol *symbol) {
    return formula && formula->count > 0 && formula->terms[0].symbol == symbol &&
                   !formula->terms[0].partner
               ? formula->terms[0].factor
               : 0;
}

/* The facts that bound the symbol on this side by earlier ones, the latest first. */
static size_t find_candidates(const struct reasoning *reasoning, const struct symbol *symbol,
                              enum side side, const struct formula **found) {
    size_t count = 0;
    const struct fact *fact = reasoning->facts;
    for (int i = 0; fact && i < MOST_SEARCHED && count < MOST_CANDIDATES - MOST_LIMITS; i++) {
        if (!fact->is_nonzero && leading_factor(fact->formula, symbol) * side < 0) {
            found[count++] = fact->formula;
        }
        fact = fact->next;
    }
    for (size_t i = 0; i < (reasoning->rigour == STRICT ? MOST_STRICT_LIMITS : MOST_LIMITS); i++) {
        if (leading_factor(symbol->limits[i], symbol) * side < 0) {
            found[count++] = symbol->limits[i];
        }
    }
    return count;
}

static bool prove(struct reasoning *reasoning, const struct formula *formula);

/* The sign of a slope, or 0 if that is not known. */
static int sign_of(struct reasoning *reasoning, const struct formula *slope) {
    if (prove(reasoning, slope)) {
        return 1;
    }
    return prove(reasoning, formula_scale(reasoning->algebra, slope, -1)) ? -1 : 0;
}

/* Puts the fact's bound in place of the symbol. A fact about a multiple of the symbol serves only
 * for multiples of that. */
static const struct formula *substitute(struct algebra *algebra, struct split split,
                                        const struct symbol *symbol, const struct formula *fact) {
    int64_t factor = fact->terms[0].factor;
    const struct formula *rest = formula_add(algebra, fact, -factor, symbol->formula);
    return formula_add(
        algebra, split.rest, -1,
        formula_multiply(algebra, formula_divide(algebra, split.slope, factor), rest));
}

static bool prove(struct reasoning *reasoning, const struct formula *formula) {
    if (!formula || formula->count == 0) {
        return formula && formula->constant >= 0;
    }
    if (reasoning->tries++ > MOST_TRIES) {
        return false;
    }
    struct algebra *algebra = reasoning->algebra;
    const struct symbol *symbol = formula->terms[0].symbol;
    struct split split = formula_split(algebra, formula, symbol);
    int sign = sign_of(reasoning, split.slope);
    const struct formula *candidates[MOST_CANDIDATES];
    size_t count =
        sign ? find_candidates(reasoning, symbol, sign > 0 ? LOWER : UPPER, candidates) : 0;
    for (size_t i = 0; i < count; i++) {
        int64_t scale = llabs(candidates[i]->terms[0].factor);
        struct split scaled = {formula_scale(algebra, split.rest, scale),
                               formula_scale(algebra, split.slope, scale)};
        if (prove(reasoning, substitute(algebra, scaled, symbol, candidates[i]))) {
            return true;
        }
    }
    return sign > 0 && reasoning->rigour == LENIENT && symbol->is_input &&
           prove(reasoning, formula_add(algebra, split.rest, 1, split.slope));
}

bool facts_prove(struct algebra *algebra, const struct fact *facts, const struct formula *formula,
                 enum rigour rigour) {
    return prove(&(struct reasoning){algebra, facts, rigour, 0, 0}, formula);
}

bool facts_prove_at_most(struct algebra *algebra, const struct fact *facts,
                         const struct formula *small, const struct formula *large,
                         enum rigour rigour) {
    int64_t gap = 0;
    return formula_gap(large, small, &gap)
               ? gap >= 0
               : facts_prove(algebra, facts, formula_add(algebra, large, -1, small), rigour);
}

bool facts_prove_nonzero(struct algebra *algebra, const struct fact *facts,
                         const struct formula *formula) {
    const struct formula *negated = formula_scale(algebra, formula, -1);
    for (const struct fact *fact = facts; fact; fact = fact->next) {
        if (fact->is_nonzero &&
            (formula_equals(fact->formula, formula) || formula_equals(fact->formula, negated))) {
            return true;
        }
    }
    return facts_prove(algebra, facts, formula_shift(algebra, formula, -1), STRICT) ||
           facts_prove(algebra, facts, formula_shift(algebra, negated, -1), STRICT);
}

/* Of bounds that cannot be compared, that from the latest fact is kept. But for where an array
 * ends, one that follows an input says more than a constant; and of two such, as in
 * `i < n && i < m`, neither need be reached. */
static const struct formula *better(const struct reasoning *reasoning, const struct formula *best,
                                    const struct formula *found, enum side side) {
    struct algebra *algebra = reasoning->algebra;
    int64_t gap = 0;
    if (!found || !best) {
        return found ? found : best;
    }
    if (formula_gap(found, best, &gap)) {
        return gap * side < 0 ? found : best;
    }
    if (side == LOWER || reasoning->first_out != FIRST_OTHER_ORDER || found->count == 0) {
        return best;
    }
    if (best->count == 0) {
        return found;
    }
    const struct formula *least = facts_extreme(algebra, reasoning->facts, best, found, LOWER);
    return least ? least : formula_loosen(algebra, found);
}

static const struct formula *bound(struct reasoning *reasoning, const struct formula *formula,
                                   enum side side) {
    if (!formula || formula->count == 0 || formula->terms[0].symbol->order < reasoning->first_out) {
        return formula;
    }
    if (reasoning->tries++ > MOST_TRIES) {
        return NULL;
    }
    const struct symbol *symbol = formula->terms[0].symbol;
    struct split split = formula_split(reasoning->algebra, formula, symbol);
    int sign = sign_of(reasoning, split.slope);
    const struct formula *candidates[MOST_CANDIDATES];
    size_t count =
        sign ? find_candidates(reasoning, symbol, sign * side > 0 ? UPPER : LOWER, candidates) : 0;
    const struct formula *best = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct formula *found =
            bound(reasoning, substitute(reasoning->algebra, split, symbol, candidates[i]), side);
        best = better(reasoning, best, found, side);
    }
    return best;
}

const struct formula *facts_bound(struct algebra *algebra, const struct fact *facts,
                                  const struct formula *formula, enum side side,
                                  const struct symbol *first_out) {
    uint64_t order = first_out ? first_out->order : FIRST_OTHER_ORDER;
    return bound(&(struct reasoning){algebra, facts, LENIENT, order, 0}, formula, side);
}

const struct formula *facts_constant_bound(struct algebra *algebra, const struct fact *facts,
                                           const struct formula *formula, enum side side) {
    return bound(&(struct reasoning){algebra, facts, STRICT, 0, 0}, formula, side);
}

const struct formula *facts_extreme(struct algebra *algebra, const struct fact *facts,
                                    const struct formula *one, const struct formula *other,
                                    enum side side) {
    if (facts_prove_at_most(algebra, facts, one, other, LENIENT)) {
        return side == UPPER ? other : one;
    }
    if (facts_prove_at_most(algebra, facts, other, one, LENIENT)) {
        return side == UPPER ? one : other;
    }
    return NULL;
}

static bool follows(struct algebra *algebra, const struct fact *facts, const struct fact *claim) {
    return claim->is_nonzero ? facts_prove_nonzero(algebra, facts, claim->formula)
                             : facts_prove(algebra, facts, claim->formula, STRICT);
}

/* Adds those of the facts before `end` that also follow from the others, the oldest first. */
static const struct fact *add_shared(struct algebra *algebra, const struct fact *joined,
                                     const struct fact *facts, const struct fact *end,
                                     const struct fact *others, int room) {
    if (facts == end || room == 0) {
        return joined;
    }
    joined = add_shared(algebra, joined, facts->next, end, others, room - 1);
    bool is_shared = follows(algebra, others, facts) && !follows(algebra, joined, facts);
    return is_shared ? push(algebra, joined, facts->formula, facts->is_nonzero) : joined;
}

const struct fact *facts_join(struct algebra *algebra, const struct fact *one,
                              const struct fact *other) {
    enum {
        MOST_JOINED = 16
    };
    const struct fact *common = one;
    for (const struct fact *second = other; common != second;) {
        if (!second || (common && common->length > second->length)) {
            common = common->next;
        } else {
            second = second->next;
        }
    }
    const struct fact *joined = add_shared(algebra, common, one, common, other, MOST_JOINED);
    return add_shared(algebra, joined, other, common, one, MOST_JOINED);
}
