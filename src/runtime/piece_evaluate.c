/* Has the model answer a piece. The native engine takes it in blocks, on any number of threads. */
#include "runtime/piece.h"
#include "runtime/pool.h"

/* The first row of a task, or the end of the last. */
static size_t task_start(const struct piece *piece, size_t task) {
    size_t blocks = least(task, piece->blocks);
    return least(blocks * ENGINE_BLOCK_ROWS + (task - blocks) * PART_ROWS, piece->count);
}

static void run_tasks(struct piece *piece, pool_task *task) {
    bool alone = piece->threads == 1 || piece->count <= ENGINE_BLOCK_ROWS;
    size_t whole = piece->count / ENGINE_BLOCK_ROWS;
    piece->blocks = alone ? piece_blocks(piece->count) : whole - whole % piece->threads;
    size_t parts = piece_parts(piece->count - task_start(piece, piece->blocks));
    pool_run((struct pool_job){task, piece, piece->blocks + parts, piece->threads});
}

static float *scratch_of(const struct piece *piece, size_t seat) {
    return (float *)(void *)(piece->seats + seat * piece->seat_bytes);
}

/* Tasks start in order and take about equally long, so those before this one have nearly always
 * ended. If not, the commit writes it. */
static bool is_sure_of_answer(const struct piece *piece, size_t first, size_t end) {
    bool sure = end <= piece->unaudited;
    for (size_t part = first / PART_ROWS; sure && part > 0;) {
        unsigned char state = atomic_load_explicit(&piece->states[--part], memory_order_acquire);
        if (state == PART_WRITTEN) {
            break;
        }
        sure = state == PART_ACCEPTED;
    }
    return sure;
}

static void set_states(const struct piece *piece, size_t first, size_t end, enum part_state state) {
    for (size_t part = first / PART_ROWS; part < piece_parts(end); part++) {
        atomic_store_explicit(&piece->states[part], (unsigned char)state, memory_order_release);
    }
}

static void keep_for_commit(const struct piece *piece, const struct direct_block *block,
                            struct block_results results) {
    size_t bytes = block->count * sizeof(float);
    for (size_t i = 0; i < block->direct->outputs; i++) {
        size_t column = i * ENGINE_BLOCK_ROWS;
        memcpy(piece_outputs(piece, block->first) + column, results.outputs + column, bytes);
    }
    memcpy(piece->scores + block->first, results.scores, bytes);
}

static void evaluate_directly(void *context, size_t task, size_t seat) {
    const struct piece *piece = context;
    size_t first = task_start(piece, task);
    size_t end = task_start(piece, task + 1);
    struct direct_block block = piece_block(piece, first, end - first);
    bool doubtful[ENGINE_BLOCK_ROWS] = {false};
    float *scratch = scratch_of(piece, seat);
    bool passed = direct_block_read(&block, scratch, doubtful);
    struct block_results results = block_engine_run(piece->engine, block.count, scratch);
    passed &= direct_block_check(&block, results.outputs, doubtful);
    passed &= piece->loops->are_between(results.scores, block.count, -1, 1);
    if (passed && is_sure_of_answer(piece, first, end)) {
        set_states(piece, first, end, PART_WRITTEN);
        direct_block_write(&block, results.outputs);
        piece->scores[end - 1] = results.scores[block.count - 1];
        return;
    }
    if (passed) {
        set_states(piece, first, end, PART_ACCEPTED);
    }
    for (size_t i = 0; !passed && i < block.count; i++) {
        piece->faults[first + i] = doubtful[i]              ? FAULT_IN_DOUBT
                                   : results.scores[i] <= 1 ? FAULT_NONE
                                                            : FAULT_UNCERTAIN;
    }
    keep_for_commit(piece, &block, results);
}

/* Rows that fail their checks take no place in the block. */
static void evaluate_rows(void *context, size_t task, size_t seat) {
    const struct piece *piece = context;
    const struct codec *codec = piece->predictor->codec;
    size_t row_bytes = codec->binding->row_bytes;
    size_t inputs = codec_features(codec, SIDE_IN);
    size_t outputs = codec_features(codec, SIDE_OUT);
    float *scratch = scratch_of(piece, seat);
    float *features = scratch + block_engine_scratch_bytes(piece->engine) / sizeof *scratch;
    size_t rows[ENGINE_BLOCK_ROWS];
    size_t count = 0;
    for (size_t row = task_start(piece, task), end = task_start(piece, task + 1); row < end;
         row++) {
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
    piece->apart = !piece->list && series_are_apart(worker->site.plan, piece->roots, piece->count);
    piece->direct = piece->apart && piece->engine && piece->predictor->direct;
    piece->unaudited = worker->audit_wait;
    if (piece->direct) {
        memset((void *)piece->states, PART_MIXED, piece_parts(piece->count));
        run_tasks(piece, evaluate_directly);
        return;
    }
    gather_rows(worker);
    if (piece->engine) {
        run_tasks(piece, evaluate_rows);
    } else {
        predictor_answer_rows(worker, piece->rows, piece->count, piece->faults, piece->scores);
    }
}
