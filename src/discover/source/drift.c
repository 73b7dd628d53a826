/* The guesses, from the strongest: a constant step, bounds or a set of addresses, and nothing. */
#include "discover/source/drift.h"

enum {
    MOST_RAISES = 1 /* of a bound that did not hold, before it is dropped */
};

struct drift {
    struct address address;
    struct datum start;
    const struct formula *step; /* of the integer, or of the pointer's last index; or null */
    const struct formula *ends[2];
    int raises[2];
    const struct pointer *targets;
};

static bool is_pointer(const struct drift *drift) {
    return drift->address.node->type->kind == DATA_POINTER;
}

static struct datum after_rounds(struct algebra *algebra, const struct drift *drift,
                                 const struct formula *rounds) {
    const struct formula *distance = formula_multiply(algebra, drift->step, rounds);
    if (!is_pointer(drift)) {
        return (struct datum){.number = formula_add(algebra, drift->start.number, 1, distance)};
    }
    struct address address = drift->start.pointer->targets[0];
    const struct formula **index = &address.indices[address.node->rank - 1];
    *index = formula_add(algebra, *index, 1, distance);
    return (struct datum){.pointer = pointer_at(algebra->arena, address)};
}

struct state drifts_head(const struct drifts *drifts) {
    struct algebra *algebra = &drifts->analysis->algebra;
    struct state head = *drifts->entry;
    for (size_t i = 0; i < drifts->count; i++) {
        const struct drift *drift = &drifts->items[i];
        struct cell cell = {drift->address, {.pointer = drift->targets}};
        if (drift->step) {
            cell.datum = after_rounds(algebra, drift, drifts->counter->formula);
        } else if (!is_pointer(drift) && address_is_constant(&drift->address)) {
            struct symbol *symbol = symbol_new(algebra, false);
            symbol_bound_leniently(algebra, symbol, drift->ends[0], drift->ends[1]);
            if (!data_is_signed(drift->address.node->type)) {
                symbol_bound(algebra, symbol, formula_of(algebra, 0), NULL);
            }
            cell.datum.number = symbol->formula;
        }
        state_set(drifts->analysis, &head, &cell);
    }
    return head;
}

/* If `next` is what a member of *start points to, and of its type, the loop walks a list. */
static const struct pointer *as_list(struct algebra *algebra, const struct address *start,
                                     const struct address *next) {
    const struct node *link = next->node->parent;
    bool is_walk = start->node->kind == NODE_TARGET && next->node->kind == NODE_TARGET &&
                   link->kind == NODE_FIELD && link->parent == start->node &&
                   formula_is(start->indices[start->node->rank - 1], 0) &&
                   data_matches(start->node->type, next->node->type);
    return is_walk ? pointer_at(algebra->arena, address_list(algebra, *start, link->member)) : NULL;
}

static void guess_step(const struct drifts *drifts, struct drift *drift, struct datum next) {
    struct algebra *algebra = &drifts->analysis->algebra;
    const struct address *start = pointer_sole(drift->start.pointer);
    if (!address_is_constant(&drift->address)) {
        return;
    }
    if (!is_pointer(drift)) {
        drift->step = formula_add(algebra, next.number, -1, drift->start.number);
    } else if (start && pointer_sole(next.pointer) && node_is_axis(start->node)) {
        const struct pointer *list = as_list(algebra, start, pointer_sole(next.pointer));
        drift->start.pointer = list ? list : drift->start.pointer;
        drift->step = list ? formula_of(algebra, 1)
                           : pointer_distance(algebra, next.pointer, drift->start.pointer);
    }
    drift->step = formula_precedes(drift->step, drifts->counter) ? drift->step : NULL;
}

static bool keeps_step(const struct drifts *drifts, const struct drift *drift, struct datum next) {
    struct algebra *algebra = &drifts->analysis->algebra;
    struct datum expected =
        after_rounds(algebra, drift, formula_shift(algebra, drifts->counter->formula, 1));
    return is_pointer(drift)
               ? formula_is(pointer_distance(algebra, next.pointer, expected.pointer), 0)
               : formula_equals(next.number, expected.number);
}

/* Widens the guess to hold `next`. False if it already did. */
static bool widen(const struct drifts *drifts, struct drift *drift, struct datum next,
                  const struct fact *facts) {
    struct algebra *algebra = &drifts->analysis->algebra;
    if (is_pointer(drift)) {
        const struct pointer *old = drift->targets;
        drift->targets = pointer_join(algebra->arena, old,
                                      pointer_blur(algebra->arena, next.pointer, drifts->counter));
        return drift->targets != old;
    }
    bool has_changed = false;
    for (int i = 0; i < 2; i++) {
        enum side side = i == 0 ? LOWER : UPPER;
        const struct formula *end = drift->ends[i];
        if (!end || facts_prove_at_most(algebra, facts, i == 0 ? end : next.number,
                                        i == 0 ? next.number : end, LENIENT)) {
            continue;
        }
        /* A bisection ends where it started, so half of its span is no loose bound. */
        const struct formula *reach = formula_tighten(
            algebra, facts_bound(algebra, facts, next.number, side, drifts->counter));
        const struct formula *wider =
            facts_extreme(algebra, drifts->entry->facts, drift->start.number, reach, side);
        drift->ends[i] = drift->raises[i]++ <= MOST_RAISES ? wider : NULL;
        has_changed = true;
    }
    return has_changed;
}

static void loosen(const struct drifts *drifts, struct drift *drift, struct datum next,
                   const struct fact *facts) {
    drift->start = state_peek(drifts->analysis, drifts->entry, &drift->address);
    drift->step = NULL;
    drift->ends[0] = drift->ends[1] = drift->start.number;
    drift->targets = is_pointer(drift) ? pointer_blur(drifts->analysis->algebra.arena,
                                                      drift->start.pointer, drifts->counter)
                                       : NULL;
    widen(drifts, drift, next, facts);
}

static struct datum datum_at(const struct drifts *drifts, const struct state *state,
                             const struct address *address) {
    for (const struct cells *link = state->cells; link; link = link->next) {
        if (cell_is_at(link->cell, address)) {
            return link->cell->datum;
        }
    }
    return state_peek(drifts->analysis, state, address);
}

static bool is_new(const struct drifts *drifts, const struct state *head, const struct cell *cell) {
    for (size_t i = 0; i < drifts->count; i++) {
        if (cell_is_at(cell, &drifts->items[i].address)) {
            return false;
        }
    }
    struct datum old = datum_at(drifts, head, &cell->address);
    return cell->address.node->type->kind == DATA_POINTER
               ? pointer_join(drifts->analysis->algebra.arena, old.pointer, cell->datum.pointer) !=
                         old.pointer ||
                     !address_is_constant(&cell->address)
               : !formula_equals(old.number, cell->datum.number);
}

bool drifts_revise(struct drifts *drifts, const struct state *head, const struct state *back) {
    struct analysis *analysis = drifts->analysis;
    bool has_changed = false;
    for (size_t i = 0; i < drifts->count; i++) {
        struct drift *drift = &drifts->items[i];
        struct datum next = datum_at(drifts, back, &drift->address);
        if (!drift->step) {
            has_changed |= widen(drifts, drift, next, back->facts);
        } else if (!keeps_step(drifts, drift, next)) {
            loosen(drifts, drift, next, back->facts);
            has_changed = true;
        }
    }
    for (const struct cells *link = back->cells; link && link != head->cells; link = link->next) {
        const struct cell *cell = link->cell;
        if (cells_hold(analysis, head->cells, cell) || !is_new(drifts, head, cell)) {
            continue;
        }
        struct drift drift = {cell->address, datum_at(drifts, drifts->entry, &cell->address),
                              .step = NULL};
        guess_step(drifts, &drift, cell->datum);
        if (!drift.step) {
            loosen(drifts, &drift, cell->datum, back->facts);
        }
        ARENA_APPEND(analysis->algebra.arena, drifts->items, drifts->count, drift);
        has_changed = true;
    }
    return has_changed;
}
