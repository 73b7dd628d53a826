/* Takes a batch row by row, as a loop of single calls would, but with the answers of a piece where
 * it can. All that must outlast the original is in the caller's phasm_batch. */
#include "runtime/adapt.h"
#include "runtime/call.h"
#include "runtime/callsite.h"
#include "runtime/host.h"
#include "runtime/observe.h"
#include "runtime/piece.h"

struct __attribute__((may_alias)) batch {
    phasm_surrogate *surrogate;
    const void *const *pointers; /* read at each step, since Fortran's arguments may move */
    const ptrdiff_t *strides;    /* null if the pointers of every row are listed */
    size_t count;
    const unsigned char *types;
    size_t rows;

    size_t next;               /* the first row that is neither answered nor handed out */
    const struct piece *piece; /* that was last evaluated for this batch */
    size_t piece_first;
    size_t piece_end;

    int step; /* of the row before `next` */
    phasm_call call;
    const void *locals[PHASM_BATCH_POINTERS];
};

_Static_assert(sizeof(struct batch) <= sizeof((phasm_batch *)0)->opaque, "it lies in those words");

static struct batch *state_of(phasm_batch *batch) {
    return (struct batch *)(void *)batch->opaque;
}

void phasm_batch_begin(phasm_batch *batch, phasm_surrogate *surrogate, const void *const *pointers,
                       const ptrdiff_t *strides, size_t count, const unsigned char *types,
                       size_t rows) {
    struct batch *state = state_of(batch);
    batch->first = batch->end = 0;
    state->surrogate = surrogate;
    state->pointers = pointers;
    state->strides = strides;
    state->count = pointers ? count : 0;
    state->types = types;
    state->rows = rows;
    state->next = state->piece_first = state->piece_end = 0;
    state->piece = NULL;
    state->step = PHASM_DONE;
    observe_from(&state->call, 0);
}

void phasm_batch_abandon(phasm_batch *batch) {
    phasm_call_abandon(&state_of(batch)->call);
}

static struct series series_of(const struct batch *batch, size_t local, size_t row) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): without pointers the count is 0 */
    return series_from((struct series){(uintptr_t)batch->pointers[local], batch->strides[local]},
                       row, 0);
}

static const void *const *listed_from(const struct batch *batch, size_t row) {
    return batch->strides || batch->count == 0 ? NULL : batch->pointers + row * batch->count;
}

/* ---- Rows that a piece answers -------------------------------------------------------------- */

static void aim_piece(struct worker *worker, const struct batch *batch) {
    worker->piece->list = listed_from(batch, batch->piece_first);
    for (size_t i = 0; !worker->piece->list && i < worker->surrogate->binding->root_count; i++) {
        worker->piece->roots[i] = i < batch->count
                                      ? series_of(batch, i, batch->piece_first)
                                      : (struct series){(uintptr_t)worker->site.roots[i], 0};
    }
}

static bool holds_next_row(const struct worker *worker, const struct batch *batch) {
    const struct piece *piece = worker->piece;
    return batch->next < batch->piece_end && piece == batch->piece && piece->owner == batch &&
           piece->predictor == worker->predictor;
}

/* At most twice what the last piece was used for, or an original that takes the piece for a batch
 * of its own would waste a whole one each time. */
static size_t rows_wanted(const struct batch *batch) {
    size_t left = batch->rows - batch->next;
    size_t most = batch->piece ? 2 * (batch->next - batch->piece_first) + 1 : left;
    return least(left, most);
}

static enum turn answer_rows(struct worker *worker, struct batch *batch) {
    if (holds_next_row(worker, batch)) {
        aim_piece(worker, batch);
    } else {
        size_t rows = rows_wanted(batch);
        struct piece *piece = piece_prepare(worker, rows);
        if (!piece) {
            return TURN_SINGLE_CALL;
        }
        piece->count = least(rows, piece->most_rows);
        piece->owner = batch;
        batch->piece = piece;
        batch->piece_first = batch->next;
        batch->piece_end = batch->next + piece->count;
        aim_piece(worker, batch);
        piece_evaluate(worker);
    }
    size_t row = batch->next - batch->piece_first;
    enum turn turn = piece_commit(worker, &row);
    batch->next = batch->piece_first + row;
    return turn;
}

static enum turn answer_apart_from_host(struct worker *worker, struct batch *batch) {
    if (!worker->predictor->plain) {
        AWAY_FROM_HOST;
        return answer_rows(worker, batch);
    }
    int saved_errno = errno;
    float_state saved = float_enter_default(); /* as the pool's threads have it */
    enum turn turn = answer_rows(worker, batch);
    float_restore(saved);
    errno = saved_errno;
    return turn;
}

/* Whatever is amiss is left to a single call, which counts it. */
static enum turn infer(struct batch *batch) {
    struct worker *worker = worker_current(batch->surrogate);
    if ((!worker && !(worker = worker_claim(batch->surrogate))) ||
        !worker_occupy(worker, (uintptr_t)__builtin_frame_address(0))) {
        return TURN_SINGLE_CALL;
    }
    bool ready =
        (callsite_is_known(worker, batch->pointers, batch->count, batch->types) ||
         callsite_check(worker, batch->pointers, batch->count, batch->types)) &&
        !predictor_prepare(worker) &&
        (batch->rows >= ENGINE_FEWEST_BLOCK_ROWS || !predictor_is_native(worker->predictor));
    enum turn turn = ready ? answer_apart_from_host(worker, batch) : TURN_SINGLE_CALL;
    worker_vacate(worker);
    return turn;
}

/* ---- Rows that are taken singly ------------------------------------------------------------- */

static void aim_call(struct batch *batch, size_t row) {
    const void *const *listed = listed_from(batch, row);
    for (size_t i = 0; i < batch->count; i++) {
        batch->locals[i] = listed ? listed[i] : series_at(series_of(batch, i, row), 0);
    }
}

/* Returns a phasm_step. */
static int take_turn(struct batch *batch, enum turn turn, uintptr_t frame) {
    size_t row = batch->next++;
    if (turn == TURN_ORIGINAL) {
        return PHASM_RUN_LAST;
    }
    aim_call(batch, row);
    observe_from(&batch->call, frame);
    return turn != TURN_SINGLE_CALL
               ? observe_begin(&batch->call, batch->surrogate, batch->locals, batch->count,
                               batch->types,
                               turn == TURN_AUDIT ? PHASM_MODE_INFER : PHASM_MODE_ADAPT)
               : call_begin(&batch->call, batch->surrogate, batch->locals, batch->count,
                            batch->types);
}

static int hand_out(phasm_batch *batch, size_t first) {
    batch->first = first;
    batch->end = state_of(batch)->next;
    return 1;
}

int phasm_batch_next(phasm_batch *batch) {
    struct batch *state = state_of(batch);
    if (state->step == PHASM_RUN) {
        aim_call(state, state->next - 1);
        if ((state->step = phasm_call_next(&state->call)) != PHASM_DONE) {
            return hand_out(batch, state->next - 1);
        }
    }
    while (state->next < state->rows) {
        size_t first = state->next;
        phasm_mode mode = state->surrogate ? state->surrogate->route : PHASM_MODE_ORIGINAL;
        if (mode == PHASM_MODE_ORIGINAL) {
            state->next = state->rows;
            return hand_out(batch, first);
        }
        if (state->count > PHASM_BATCH_POINTERS) {
            phasm_refuse_call(state->surrogate, "a batch passes more than PHASM_BATCH_POINTERS "
                                                "pointers; bind some of them as one struct");
            state->next++;
            return hand_out(batch, first);
        }
        enum turn turn = mode_answers(mode) && state->rows > 1 ? infer(state) : TURN_SINGLE_CALL;
        state->step = turn == TURN_NOTHING
                          ? PHASM_DONE
                          : take_turn(state, turn, (uintptr_t)__builtin_frame_address(0));
        if (state->step != PHASM_DONE) {
            return hand_out(batch, state->next - 1);
        }
        if (state->surrogate->plan->calls_functions) {
            return hand_out(batch, state->next);
        }
    }
    return 0;
}
