/* Has the model answer a piece. The native engine takes it in blocks, on any number of threads. */
#include "runtime/piece.h"
#include "runtime/pool.h"

static size_t rows_in_block(const struct piece *piece, size_t index) {
    size_t left = piece->count - index * ENGINE_BLOCK_ROWS;
    return left < ENGINE_BLOCK_ROWS ? left : ENGINE_BLOCK_ROWS;
}

static float *scratch_of(const struct piece *piece, size_t seat) {
    return (float *)(void *)(piece->seats + seat * piece->seat_bytes);
}

/* Blocks start in order and take equally long, so those before this one have nearly always ended.
 * If not, the commit writes it. */
static bool is_sure_of_answer(const struct piece *piece, size_t index, size_t end) {
    bool sure = end <= piece->unaudited;
    while (sure && index > 0) {
        unsigned char state = atomic_load_explicit(&piece->states[--index], memory_order_acquire);
        if (state == BLOCK_WRITTEN) {
            break;
        }
        sure = state == BLOCK_ACCEPTED;
    }
    return sure;
}

static void evaluate_directly(void *context, size_t index, size_t seat) {
    const struct piece *piece = context;
    size_t first = index * ENGINE_BLOCK_ROWS;
    size_t count = rows_in_block(piece, index);
    struct direct_block block = piece_block(piece, first, count);
    bool doubtful[ENGINE_BLOCK_ROWS] = {false};
    float *scratch = scratch_of(piece, seat);
    bool passed = direct_block_read(&block, scratch, doubtful);
    struct block_results results = block_engine_run(piece->engine, count, scratch);
    passed &= direct_block_check(&block, results.outputs, doubtful);
    passed &= piece->loops->are_between(results.scores, count, -1, 1);
    if (passed && is_sure_of_answer(piece, index, first + count)) {
        atomic_store_explicit(&piece->states[index], BLOCK_WRITTEN, memory_order_release);
        direct_block_write(&block, results.outputs);
        piece->scores[first + count - 1] = results.scores[count - 1];
        return;
    }
    if (passed) {
        atomic_store_explicit(&piece->states[index], BLOCK_ACCEPTED, memory_order_release);
    }
    for (size_t i = 0; !passed && i < count; i++) {
        piece->faults[first + i] = doubtful[i]              ? FAULT_IN_DOUBT
                                   : results.scores[i] <= 1 ? FAULT_NONE
                                                            : FAULT_UNCERTAIN;
    }
    memcpy(piece_outputs(piece, first), results.outputs,
           block.direct->outputs * ENGINE_BLOCK_ROWS * sizeof *results.outputs);
    memcpy(piece->scores + first, results.scores, count * sizeof *piece->scores);
}

/* Rows that fail their checks take no place in the block. */
static void evaluate_rows(void *context, size_t index, size_t seat) {
    const struct piece *piece = context;
    const struct codec *codec = piece->predictor->codec;
    size_t row_bytes = codec->binding->row_bytes;
    size_t inputs = codec_features(codec, SIDE_IN);
    size_t outputs = codec_features(codec, SIDE_OUT);
    float *scratch = scratch_of(piece, seat);
    float *features = scratch + block_engine_scratch_bytes(piece->engine) / sizeof *scratch;
    size_t rows[ENGINE_BLOCK_ROWS];
    size_t count = 0;
    size_t first = index * ENGINE_BLOCK_ROWS;
    for (size_t row = first, end = first + rows_in_block(piece, index); row < end; row++) {
        enum fault *fault = &piece->faults[row];
        piece->scores[row] = HUGE_VALF;
        if (*fault || (*fault = codec_encode(codec, piece->rows + row * row_bytes, features))) {
            continue;
        }
        for (size_t i = 0; i < inputs; i++) {
            scratch[i * ENGINE_BLOCK_ROWS + count] = features[i];
        }
        rows[count++] = row;
    }
    if (count == 0) {
        return;
    }
    struct block_results results = block_engine_run(piece->engine, count, scratch);
    for (size_t lane = 0; lane < count; lane++) {
        for (size_t i = 0; i < outputs; i++) {
            features[i] = results.outputs[i * ENGINE_BLOCK_ROWS + lane];
        }
        size_t row = rows[lane];
        piece->scores[row] = results.scores[lane];
        piece->faults[row] = results.scores[lane] <= 1
                                 ? codec_decode(codec, features, piece->rows + row * row_bytes)
                                 : FAULT_UNCERTAIN;
    }
}

/* A row that cannot be read now may be readable once the earlier ones are done. */
static void gather_rows(struct worker *worker) {
    struct piece *piece = worker->piece;
    const struct plan *plan = worker->site.plan;
    if (piece->apart && plan->sides[SIDE_IN].step_count == 0) {
        series_gather(plan, piece->roots, 0, piece->count, piece->rows);
        memset(piece->faults, 0, piece->count * sizeof *piece->faults);
        return;
    }
    for (size_t row = 0; row < piece->count; row++) {
        enum fault fault = piece_gather(worker, row, piece->rows + row * plan->binding->row_bytes);
        piece->faults[row] = fault ? FAULT_IN_DOUBT : FAULT_NONE;
    }
}

void piece_evaluate(struct worker *worker) {
    struct piece *piece = worker->piece;
    size_t blocks = piece_blocks(piece->count);
    piece->apart = !piece->list && series_are_apart(worker->site.plan, piece->roots, piece->count);
    piece->direct = piece->apart && piece->engine && piece->predictor->direct;
    piece->unaudited = worker->audit_wait;
    if (piece->direct) {
        memset((void *)piece->states, BLOCK_MIXED, blocks);
        pool_run((struct pool_job){evaluate_directly, piece, blocks, piece->threads});
        return;
    }
    gather_rows(worker);
    if (piece->engine) {
        pool_run((struct pool_job){evaluate_rows, piece, blocks, piece->threads});
    } else {
        predictor_answer_rows(worker, piece->rows, piece->count, piece->faults, piece->scores);
    }
}
