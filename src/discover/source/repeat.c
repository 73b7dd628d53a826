/* Runs a loop, or a recursion, as one round whose number is a symbol. */
#include "discover/source/drift.h"

#include <string.h>

/* What the rounds before this one have settled. */
struct progress {
    const struct symbol *counter;
    const struct formula **limits; /* on the counter; none is negative */
    size_t limit_count;
    const struct boxes *swept;
    const struct boxes *repeated; /* what each round writes again */
};

/* What lets a round go on to the next bounds the counter. So does a test for inequality, as in
 * `p != end`, if there is nothing else. */
static void find_limits(struct analysis *analysis, struct progress *progress,
                        const struct state *entry, const struct state *back, bool from_nonzero) {
    struct algebra *algebra = &analysis->algebra;
    const struct symbol *counter = progress->counter;
    for (const struct fact *fact = back->facts; fact && fact != entry->facts; fact = fact->next) {
        const struct term *term = &fact->formula->terms[0];
        if (fact->is_nonzero != from_nonzero || term->symbol != counter || term->partner ||
            (!from_nonzero && term->factor > 0)) {
            continue;
        }
        const struct formula *limit = from_nonzero
                                          ? formula_divide(algebra, fact->formula, -term->factor)
                                          : formula_shift(algebra, fact->formula, -term->factor);
        if (facts_prove(algebra, entry->facts,
                        formula_replace(algebra, limit, counter, formula_of(algebra, 0)),
                        LENIENT)) {
            ARENA_APPEND(algebra->arena, progress->limits, progress->limit_count, limit);
        }
    }
}

static void find_progress(struct analysis *analysis, struct progress *progress,
                          const struct state *entry, const struct state *back) {
    struct algebra *algebra = &analysis->algebra;
    find_limits(analysis, progress, entry, back, false);
    if (progress->limit_count == 0) {
        find_limits(analysis, progress, entry, back, true);
    }
    const struct boxes *old = boxes_common(entry->written, back->written);
    for (const struct boxes *link = back->written; link != old; link = link->next) {
        struct box box = *link->box;
        if (box_sweep(algebra, &box, progress->counter)) {
            progress->swept = boxes_add(algebra, progress->swept, box);
        } else if (box_precedes(link->box, progress->counter)) {
            progress->repeated = boxes_add(algebra, progress->repeated, *link->box);
        }
    }
}

static void add_boxes(struct analysis *analysis, struct state *state, const struct boxes *boxes) {
    for (; boxes; boxes = boxes->next) {
        if (!boxes_cover(&analysis->algebra, NULL, state->written, boxes->box)) {
            state->written = boxes_add(&analysis->algebra, state->written, *boxes->box);
        }
    }
}

static void add_progress(struct analysis *analysis, struct state *state,
                         const struct progress *progress) {
    for (size_t i = 0; i < progress->limit_count; i++) {
        state->facts = facts_add(&analysis->algebra, state->facts, progress->limits[i], false);
    }
    add_boxes(analysis, state, progress->swept);
}

/* Whether the round would have logged less, had it known of the progress. */
static bool is_worth_another(const struct analysis *analysis, const struct event *earlier,
                             const struct progress *progress) {
    for (const struct event *event = analysis->log; event != earlier; event = event->next) {
        if (event->kind > EVENT_WRITE) {
            continue;
        }
        const struct box *box = event->box;
        for (size_t i = 0; progress->limit_count > 0 && i < view_rank(&box->view); i++) {
            if (!box->ranges[i].low || !box->ranges[i].high) {
                return true;
            }
        }
        for (const struct boxes *link = progress->swept; link; link = link->next) {
            if (event->kind == EVENT_READ && view_equals(&link->box->view, &box->view)) {
                return true;
            }
        }
    }
    return false;
}

static void pin_counter(struct analysis *analysis, struct state *state,
                        const struct symbol *counter) {
    struct algebra *algebra = &analysis->algebra;
    const struct formula *rounds =
        facts_bound(algebra, state->facts, counter->formula, LOWER, counter);
    if (!facts_prove_at_most(algebra, state->facts, counter->formula, rounds, STRICT)) {
        return;
    }
    for (const struct cells *link = state->cells; link; link = link->next) {
        const struct datum old = link->cell->datum;
        const struct datum new = {formula_replace(algebra, old.number, counter, rounds),
                                  pointer_replace(algebra, old.pointer, counter, rounds)};
        if (new.number != old.number || new.pointer != old.pointer) {
            state_set(analysis, state, &(struct cell){link->cell->address, new});
        }
    }
}

/* Puts a state that leaves the loop in the terms of the code around it. */
static struct state leave(struct analysis *analysis, struct state state, const struct state *entry,
                          const struct progress *progress) {
    struct algebra *algebra = &analysis->algebra;
    const struct symbol *counter = progress->counter;
    if (!state.is_live) {
        return state;
    }
    add_progress(analysis, &state, progress);
    if (facts_prove(algebra, state.facts, formula_shift(algebra, counter->formula, -1), STRICT)) {
        add_boxes(analysis, &state, progress->repeated);
    }
    pin_counter(analysis, &state, counter);
    const struct boxes *link = state.written;
    const struct boxes *old = state.written = boxes_common(entry->written, link);
    for (; link != old; link = link->next) {
        struct box box = *link->box;
        if (box_narrow(algebra, state.facts, &box, counter) && box_carry(algebra, &box, false)) {
            add_boxes(analysis, &state, &(struct boxes){.box = &box});
        }
    }
    return state;
}

struct state repeat(struct analysis *analysis, enum repetition repetition, struct state entry,
                    round_function *run, const void *context) {
    struct algebra *algebra = &analysis->algebra;
    struct frame *frame = analysis->frame;
    const size_t label_count = frame->function->body->label_count;
    struct state *outer_pending = frame->pending;
    frame->pending = ARENA_NEW(algebra->arena, struct state, label_count);
    analysis->steps += label_count;
    struct symbol *counter = symbol_new(algebra, false);
    symbol_bound(algebra, counter, formula_of(algebra, 0), NULL);
    struct drifts drifts = {analysis, &entry, counter, NULL, 0};
    struct progress progress = {.counter = counter};
    const struct event *earlier = analysis->log;
    struct round round;
    for (bool knows_progress = false;;) {
        struct state head = drifts_head(&drifts);
        add_progress(analysis, &head, &progress);
        round = run(analysis, context, head);
        if (!round.back.is_live) {
            break;
        }
        if (!drifts_revise(&drifts, &head, &round.back)) {
            if (knows_progress) {
                break;
            }
            knows_progress = true;
            find_progress(analysis, &progress, &entry, &round.back);
            if (!is_worth_another(analysis, earlier, &progress)) {
                break;
            }
        }
        analysis->log = earlier;
        memset(frame->pending, 0, label_count * sizeof *frame->pending);
    }
    bool has_looped = round.back.is_live || drifts.count > 0;
    if (repetition == REPEAT_RECURSION) {
        const struct formula *first_round = formula_scale(algebra, counter->formula, -1);
        progress = (struct progress){counter, &first_round, 1, NULL, NULL};
        round.exit = has_looped ? leave(analysis, round.exit, &entry, &progress) : round.exit;
        has_looped = false;
    }
    for (size_t i = 0; i < label_count; i++) {
        struct state left = frame->pending[i];
        outer_pending[i] = state_join(analysis, outer_pending[i],
                                      has_looped ? leave(analysis, left, &entry, &progress) : left);
    }
    frame->pending = outer_pending;
    return has_looped ? leave(analysis, round.exit, &entry, &progress) : round.exit;
}
