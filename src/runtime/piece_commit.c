/* Hands a piece's answers to the program in order, deciding on each row as a single call would. */
#include "runtime/adapt.h"
#include "runtime/audit.h"
#include "runtime/piece.h"

static enum part_state state_at(const struct piece *piece, size_t row) {
    return piece->direct
               ? atomic_load_explicit(&piece->states[row / PART_ROWS], memory_order_relaxed)
               : PART_MIXED;
}

static enum fault fault_at(const struct piece *piece, size_t row) {
    return state_at(piece, row) == PART_MIXED ? piece->faults[row] : FAULT_NONE;
}

static char *row_at(const struct worker *worker, size_t row) {
    return worker->piece->rows + row * worker->surrogate->binding->row_bytes;
}

/* The rows are accepted and apart, and written already or in one block. */
static void write_run(const struct worker *worker, size_t row, size_t count) {
    const struct piece *piece = worker->piece;
    if (!piece->direct) {
        series_scatter(worker->site.plan, piece->roots, row, row + count, piece->rows);
    } else if (state_at(piece, row) != PART_WRITTEN) {
        struct direct_block block = piece_block(piece, row, count);
        direct_block_write(&block, piece_outputs(piece, row));
    }
}

/* How many rows from here are accepted, come before the next audit, and can be written together. */
static size_t run_length(const struct worker *worker, size_t row) {
    const struct piece *piece = worker->piece;
    enum part_state state = state_at(piece, row);
    size_t most = least(piece->count - row, worker->audit_wait);
    if (state != PART_WRITTEN) {
        most = least(most, ENGINE_BLOCK_ROWS - row % ENGINE_BLOCK_ROWS);
    }
    size_t length = 0;
    while (length < most && state_at(piece, row + length) == state &&
           !fault_at(piece, row + length)) {
        length += state == PART_MIXED ? 1 : PART_ROWS - (row + length) % PART_ROWS;
    }
    return least(length, most);
}

static bool inputs_are_unchanged(struct worker *worker, size_t row) {
    const struct binding *binding = worker->surrogate->binding;
    const char *evaluated = row_at(worker, row);
    return !piece_gather(worker, row, worker->row) &&
           memcmp(worker->row, evaluated, binding->input_bytes) == 0 &&
           row_code(binding, worker->row) == row_code(binding, evaluated);
}

/* The first wait of a thread is seeded by the features of its first answered call. */
static bool is_audited(struct worker *worker, size_t row) {
    if (worker->audit_random == 0 && !piece_gather(worker, row, worker->row)) {
        codec_encode(worker->predictor->codec, worker->row, worker->features);
    }
    return audit_is_due(worker);
}

static enum turn commit_row(struct worker *worker, size_t row, bool by_columns) {
    const struct piece *piece = worker->piece;
    enum fault fault = fault_at(piece, row);
    if (fault == FAULT_IN_DOUBT || (!piece->apart && !inputs_are_unchanged(worker, row))) {
        return TURN_SINGLE_CALL;
    }
    worker->score = piece->scores[row];
    if (!fault && is_audited(worker, row)) {
        return TURN_AUDIT;
    }
    if (!fault && by_columns) {
        write_run(worker, row, 1);
    } else if (!fault && !(fault = piece_aim(worker, row))) {
        fault = site_scatter(&worker->site, row_at(worker, row));
    }
    worker_count(worker, fault ? (int)fault : PHASM_COUNT_ANSWERED);
    if (!fault) {
        return TURN_NOTHING;
    }
    return adapt_is_on(worker->surrogate) && adapt_wants_row(worker, (int)fault) ? TURN_RECORD
                                                                                 : TURN_ORIGINAL;
}

enum turn piece_commit(struct worker *worker, size_t *row) {
    const struct piece *piece = worker->piece;
    const struct plan *plan = worker->site.plan;
    bool by_columns = piece->apart && plan->sides[SIDE_OUT].step_count == 0;
    /* A setter may have failed in a way that only its language can tell. */
    size_t end = plan->calls_functions ? *row + 1 : piece->count;
    while (*row < end) {
        size_t length = by_columns ? run_length(worker, *row) : 0;
        if (length > 0) {
            write_run(worker, *row, length);
            worker->score = piece->scores[*row + length - 1];
            worker->audit_wait -= length;
            worker_count_many(worker, PHASM_COUNT_ANSWERED, length);
            *row += length;
            continue;
        }
        enum turn turn = commit_row(worker, *row, by_columns);
        if (turn != TURN_NOTHING) {
            return turn;
        }
        ++*row;
    }
    return TURN_NOTHING;
}
