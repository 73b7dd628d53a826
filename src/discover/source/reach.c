/* Bounds one use of an array by inputs and constants, over all the rounds of its loops. */
#include "discover/source/analysis.h"

/* An index that is an input may have been checked against another, as in `if (k < n) x[k]`. */
static const struct formula *checked_end(struct analysis *analysis, const struct state *state,
                                         const struct formula *index) {
    for (const struct fact *fact = state->facts; fact; fact = fact->next) {
        const struct formula *end = formula_add(&analysis->algebra, fact->formula, 1, index);
        if (!fact->is_nonzero && formula_sole_symbol(end) && formula_is_fixed(end) &&
            end->terms[0].factor == 1 && end->constant == -1) {
            return end;
        }
    }
    return NULL;
}

static bool is_lone_input(const struct range *range) {
    return formula_equals(range->low, range->high) && formula_sole_symbol(range->low) &&
           range->low->constant == 0;
}

/* An index that grows with the inputs is taken not to be negative, but i - width may well be. */
static bool may_be_negative(struct algebra *algebra, const struct state *state,
                            const struct formula *index) {
    for (size_t i = 0; index && i < index->count; i++) {
        if (index->terms[i].factor < 0) {
            return !facts_prove(algebra, state->facts, index, LENIENT);
        }
    }
    return false;
}

static const struct range *bound_inputs(struct analysis *analysis, const struct state *state,
                                        const struct box *use, struct box *box) {
    struct algebra *algebra = &analysis->algebra;
    struct range *limits = NULL;
    for (size_t i = 0; i < view_rank(&box->view); i++) {
        struct range *range = &box->ranges[i];
        if (range_is_constant(range)) {
            continue;
        }
        limits = limits ? limits : ARENA_NEW(algebra->arena, struct range, MOST_AXES + 1);
        limits[i].low = facts_constant_bound(algebra, state->facts, range->low, LOWER);
        limits[i].high = facts_constant_bound(algebra, state->facts,
                                              formula_tighten(algebra, range->high), UPPER);
        /* A length that is clamped is an input without a bound, but the index has one. */
        if (!limits[i].high && range->high) {
            limits[i].high =
                facts_constant_bound(algebra, state->facts, use->ranges[i].high, UPPER);
        }
        const struct formula *end =
            is_lone_input(range) ? checked_end(analysis, state, range->low) : NULL;
        if (end) {
            *range = (struct range){formula_of(algebra, 0), end, 1};
        } else if (may_be_negative(algebra, state, range->low)) {
            range->low = NULL;
        }
    }
    return limits;
}

/* Whether it lies in rows that are allocated one by one, and goes further in some than in others,
 * as a[i][j] does for j <= i. */
static bool is_ragged(struct algebra *algebra, const struct state *state, const struct box *box,
                      size_t axis) {
    const struct node *row = view_axis(&box->view, axis);
    for (size_t i = 0; row->kind == NODE_TARGET && view_axis(&box->view, i) != row; i++) {
        const struct formula *outer = box->ranges[i].low;
        if (!outer || formula_is_fixed(outer)) {
            continue;
        }
        const struct symbol next = {.order = outer->terms[0].symbol->order + 1};
        const struct formula *end =
            facts_bound(algebra, state->facts, box->ranges[axis].high, UPPER, &next);
        for (size_t j = 0; j < outer->count; j++) {
            const struct symbol *symbol = outer->terms[j].symbol;
            if (!symbol->is_input && formula_has(end, symbol)) {
                return true;
            }
        }
    }
    return false;
}

/* A count such as 3 * n or n * n is that of a whole matrix, and so may be an unknown one from the
 * start of its first row. */
static bool counts_rows(const struct box *box) {
    size_t rank = view_rank(&box->view);
    if (rank < 2) {
        return false;
    }
    const struct formula *end = box->ranges[rank - 1].high;
    if (!end) {
        return formula_is(box->ranges[rank - 2].high, 0);
    }
    return end->count > 0 && (end->terms[0].factor > 1 || end->terms[0].partner);
}

/* Whether it runs on from an array into the members that follow. The bound on a search is often one
 * too high. */
static bool overruns_member(const struct box *use, const struct box *wide) {
    for (size_t i = 0; i < view_rank(&wide->view); i++) {
        const struct node *axis = view_axis(&wide->view, i);
        const struct range *range = &wide->ranges[i];
        int64_t count = (int64_t)axis->declared;
        bool is_exact = range_is_constant(&use->ranges[i]);
        if (count > 0 && axis->parent->kind == NODE_FIELD && range_is_constant(range) &&
            (range->high->constant >= count + !is_exact || range->low->constant < -!is_exact)) {
            return true;
        }
    }
    return false;
}

struct reach reach_of(struct analysis *analysis, const struct state *state, const struct box *use,
                      bool is_flat) {
    struct algebra *algebra = &analysis->algebra;
    struct reach reach = {.box = box_widen(algebra, state->facts, *use)};
    for (size_t i = 0; i < view_rank(&use->view); i++) {
        struct range *range = &reach.box.ranges[i];
        range->low = formula_tighten(algebra, range->low);
        if (is_ragged(algebra, state, use, i)) {
            range->high = formula_loosen(algebra, range->high);
        }
    }
    box_carry(algebra, &reach.box, is_flat || counts_rows(&reach.box));
    reach.overruns = overruns_member(use, &reach.box);
    reach.limits = bound_inputs(analysis, state, use, &reach.box);
    return reach;
}
