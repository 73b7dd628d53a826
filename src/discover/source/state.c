/* The cells of a state, and the joining of two. */
#include "discover/source/analysis.h"

static const struct cells *push(struct analysis *analysis, const struct cells *cells,
                                const struct cell *cell) {
    return arena_copy(analysis->algebra.arena, &(struct cells){cell, cells}, 1, sizeof *cells);
}

static const struct cell *keep(struct analysis *analysis, struct cell cell) {
    return arena_copy(analysis->algebra.arena, &cell, 1, sizeof cell);
}

bool cell_is_at(const struct cell *cell, const struct address *address) {
    bool is_at = cell->address.node == address->node;
    for (size_t i = 0; is_at && i < address->node->rank; i++) {
        const struct formula *index = cell->address.indices[i];
        is_at = index ? formula_equals(index, address->indices[i]) : !address->indices[i];
    }
    return is_at;
}

bool cells_hold(struct analysis *analysis, const struct cells *cells, const struct cell *cell) {
    enum {
        CELLS_IN_A_STEP = 64
    };
    size_t passed = 0;
    for (; cells && cells->cell != cell; cells = cells->next) {
        passed++;
    }
    analysis->steps += passed / CELLS_IN_A_STEP;
    return cells;
}

const struct formula *number_between(struct analysis *analysis, const struct formula *low,
                                     const struct formula *high) {
    struct symbol *symbol = symbol_new(&analysis->algebra, false);
    if (low || high) {
        symbol_bound(&analysis->algebra, symbol, low, high);
    }
    return symbol->formula;
}

/* What lay there before the call stored anything. */
static struct datum first_datum(struct analysis *analysis, const struct address *address) {
    struct algebra *algebra = &analysis->algebra;
    const struct node *node = address->node;
    struct datum datum = {0};
    if (node->realm == REALM_LIBRARY) {
        return (struct datum){.pointer = analysis->library};
    }
    if (node->realm != REALM_OUTSIDE) {
        return (struct datum){
            .pointer = node->is_overlaid || node->root->is_scrambled ? NULL : &null_pointer};
    }
    if (initial_datum(analysis, address, &datum)) {
        return datum;
    }
    if (node->type->kind != DATA_POINTER) {
        return (struct datum){.number = address_symbol(algebra, address)->formula};
    }
    struct address target = address_parent(*address);
    if (node->kind == NODE_FIELD && node->parent->kind == NODE_LIST &&
        node->parent->member == node->member) {
        target.indices[node->rank - 1] = formula_shift(algebra, target.indices[node->rank - 1], 1);
    } else {
        target = address_target(algebra, *address, node->type->target);
    }
    return (struct datum){.pointer = pointer_at(algebra->arena, target)};
}

static bool is_unreliable(const struct node *node) {
    return node->type->kind != DATA_POINTER &&
           (node->is_overlaid || (node->root->variable && node->root->variable->is_volatile));
}

struct datum state_peek(struct analysis *analysis, const struct state *state,
                        const struct address *address) {
    if (address->is_stray || is_unreliable(address->node)) {
        return (struct datum){0};
    }
    bool is_constant = address_is_constant(address);
    bool is_overlapped = false;
    const struct pointer *stored = NULL;
    for (const struct cells *link = state->cells; link; link = link->next) {
        const struct cell *cell = link->cell;
        if (cell->address.node != address->node || !address_may_equal(&cell->address, address)) {
            continue;
        }
        if (is_constant && cell_is_at(cell, address)) {
            return cell->datum;
        }
        stored = is_overlapped ? pointer_join(analysis->algebra.arena, stored, cell->datum.pointer)
                               : cell->datum.pointer;
        is_overlapped = true;
    }
    struct datum first = first_datum(analysis, address);
    if (!is_overlapped) {
        return first;
    }
    return (struct datum){.pointer = pointer_join(analysis->algebra.arena, stored, first.pointer)};
}

/* The list with `gone` left out. What follows that is shared. */
static const struct cells *without(struct analysis *analysis, const struct cells *cells,
                                   const struct cells *gone) {
    const struct cells *rest = NULL;
    const struct cells **end = &rest;
    for (; cells != gone; cells = cells->next) {
        struct cells *copy = (struct cells *)push(analysis, NULL, cells->cell);
        *end = copy;
        end = &copy->next;
        analysis->steps++;
    }
    *end = gone->next;
    return rest;
}

void state_set(struct analysis *analysis, struct state *state, const struct cell *cell) {
    const struct cells *old = state->cells;
    while (old && !cell_is_at(old->cell, &cell->address)) {
        old = old->next;
    }
    state->cells = push(analysis, old ? without(analysis, state->cells, old) : state->cells,
                        keep(analysis, *cell));
}

void state_put(struct analysis *analysis, struct state *state, const struct address *address,
               struct datum datum, bool is_certain) {
    struct arena *arena = analysis->algebra.arena;
    const struct node *node = address->node;
    struct cell cell = {.address.node = address->node, .datum = datum};
    for (size_t i = 0; i < node->rank; i++) {
        cell.address.indices[i] =
            formula_is_constant(address->indices[i]) ? address->indices[i] : NULL;
    }
    if (!is_certain || !address_is_constant(address)) {
        bool is_new = true;
        for (const struct cells *link = state->cells; link; link = link->next) {
            if (address_may_equal(&link->cell->address, &cell.address)) {
                const struct pointer *either =
                    pointer_join(arena, link->cell->datum.pointer, datum.pointer);
                is_new &= !cell_is_at(link->cell, &cell.address);
                if (either != link->cell->datum.pointer || link->cell->datum.number) {
                    state_set(analysis, state,
                              &(struct cell){link->cell->address, {.pointer = either}});
                }
            }
        }
        if (!is_new) {
            return;
        }
        cell.datum.number = NULL;
        if (address_is_constant(address)) {
            const struct pointer *old = state_peek(analysis, state, address).pointer;
            cell.datum.pointer = pointer_join(arena, old, datum.pointer);
        }
    } else if (node->type->kind != DATA_POINTER &&
               (!datum.number || (node->kind == NODE_FIELD && node->member->bit_width > 0))) {
        cell.datum.number = number_between(
            analysis, data_is_signed(node->type) ? NULL : zero_datum(analysis).number, NULL);
    }
    state_set(analysis, state, &cell);
}

void state_forget_root(struct analysis *analysis, struct state *state, struct node *root) {
    root->is_scrambled = true;
    for (const struct cells *link = state->cells; link; link = link->next) {
        if (link->cell->address.node->root == root) {
            state_set(analysis, state, &(struct cell){.address = link->cell->address});
        }
    }
}

void state_drop_frames(struct analysis *analysis, struct state *state, size_t first_depth) {
    for (const struct cells *link = state->cells; link; link = link->next) {
        const struct node *root = link->cell->address.node->root;
        if (root->realm == REALM_LOCAL && root->frame >= first_depth) {
            state->cells = without(analysis, state->cells, link);
        }
    }
}

void state_assume(struct analysis *analysis, struct state *state, const struct formula *formula) {
    struct algebra *algebra = &analysis->algebra;
    if (facts_prove_at_most(algebra, state->facts, formula, formula_of(algebra, -1), STRICT)) {
        *state = (struct state){0};
        return;
    }
    if (!state->is_live || !formula) {
        return;
    }
    /* A round of `for (i = 2; i < n; i++)` also tells that n is at least 3. */
    const struct term *latest = formula_is_fixed(formula) ? NULL : &formula->terms[0];
    if (latest && latest->factor < 0 && !latest->partner) {
        const struct formula *rest = formula_split(algebra, formula, latest->symbol).rest;
        if (formula_is_fixed(rest) && facts_prove(algebra, NULL, latest->symbol->formula, STRICT)) {
            state->facts = facts_add(algebra, state->facts, rest, false);
        }
    }
    state->facts = facts_add(algebra, state->facts, formula, false);
}

/* One of the two numbers, if it bounds the other on the other's path. */
static void bound_by_either(struct algebra *algebra, struct symbol *symbol,
                            const struct formula *own, const struct formula *other,
                            const struct fact *facts) {
    symbol_bound(algebra, symbol,
                 facts_prove_at_most(algebra, facts, own, other, STRICT) ? own : NULL,
                 facts_prove_at_most(algebra, facts, other, own, STRICT) ? own : NULL);
}

/* Of inputs, on one number that holds on the first path and another on the second. It is loose
 * unless one of them reaches it. */
static const struct formula *bound_on_both(struct algebra *algebra,
                                           const struct fact *const facts[2],
                                           const struct formula *one, const struct formula *other,
                                           enum side side) {
    const struct formula *own = facts_bound(algebra, facts[0], one, side, NULL);
    const struct formula *rest = facts_bound(algebra, facts[1], other, side, NULL);
    const struct formula *tight[] = {formula_tighten(algebra, own), formula_tighten(algebra, rest)};
    const struct formula *end = facts_extreme(algebra, facts[0], tight[0], tight[1], side);
    if (!formula_equals(end, facts_extreme(algebra, facts[1], tight[0], tight[1], side))) {
        return NULL;
    }
    bool is_reached = side == LOWER || formula_equals(end, own) || formula_equals(end, rest);
    return is_reached ? end : formula_loosen(algebra, end);
}

struct datum datum_join(struct analysis *analysis, struct datum one, const struct state *first,
                        struct datum other, const struct state *second) {
    if (!first->is_live || !second->is_live) {
        return first->is_live ? one : other;
    }
    struct algebra *algebra = &analysis->algebra;
    struct datum joined = {.pointer = pointer_join(algebra->arena, one.pointer, other.pointer)};
    if (formula_equals(one.number, other.number)) {
        joined.number = one.number;
    } else if (one.number && other.number) {
        struct symbol *symbol = symbol_new(algebra, false);
        bound_by_either(algebra, symbol, one.number, other.number, second->facts);
        bound_by_either(algebra, symbol, other.number, one.number, first->facts);
        const struct fact *const facts[] = {first->facts, second->facts};
        symbol_bound_leniently(algebra, symbol,
                               bound_on_both(algebra, facts, one.number, other.number, LOWER),
                               bound_on_both(algebra, facts, one.number, other.number, UPPER));
        joined.number = symbol->formula;
    }
    return joined;
}

static const struct cells *join_cells(struct analysis *analysis, const struct state *one,
                                      const struct state *other) {
    struct state joined = *one;
    for (int side = 0; side < 2; side++) {
        const struct state *own = side == 0 ? one : other;
        const struct state *rest = side == 0 ? other : one;
        for (const struct cells *link = own->cells; link && link != rest->cells;
             link = link->next) {
            const struct cell *cell = link->cell;
            if (cells_hold(analysis, rest->cells, cell)) {
                continue;
            }
            bool is_done = false;
            for (const struct cells *twin = one->cells; side == 1 && twin && !is_done;
                 twin = twin->next) {
                is_done = cell_is_at(twin->cell, &cell->address);
            }
            if (!is_done) {
                struct datum datum = datum_join(analysis, cell->datum, own,
                                                state_peek(analysis, rest, &cell->address), rest);
                state_set(analysis, &joined, &(struct cell){cell->address, datum});
            }
        }
    }
    return joined.cells;
}

static const struct consumed *join_consumed(struct analysis *analysis, const struct consumed *one,
                                            const struct consumed *other) {
    for (const struct consumed *first = one; other && other != first; other = other->next) {
        const struct consumed *known = one;
        while (known && (known->node != other->node || known->frame != other->frame)) {
            known = known->next;
        }
        if (!known) {
            const struct consumed added = {other->node, other->frame, one};
            one = arena_copy(analysis->algebra.arena, &added, 1, sizeof added);
        }
    }
    return one;
}

struct state state_join(struct analysis *analysis, struct state one, struct state other) {
    if (!one.is_live || !other.is_live) {
        return one.is_live ? one : other;
    }
    return (struct state){
        .is_live = true,
        .cells = join_cells(analysis, &one, &other),
        .facts = facts_join(&analysis->algebra, one.facts, other.facts),
        .written = boxes_join(&analysis->algebra, (struct coverage){one.written, one.facts},
                              (struct coverage){other.written, other.facts}),
        .consumed = join_consumed(analysis, one.consumed, other.consumed),
    };
}
