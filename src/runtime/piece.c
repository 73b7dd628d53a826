/* A worker's buffers for batches, and the way from a row's number to the program's data. */
#include "runtime/piece.h"

#include "runtime/host.h"

#include <stdlib.h>

/* The number of threads has no say in where a batch is cut, since that decides which rows are left
 * to single calls, whose kernels round otherwise. */
enum {
    /* Enough to share among many threads, and few enough to stay in the cache of one. */
    NATIVE_PIECE_BYTES = 2 << 20,
    NATIVE_PIECE_ROWS = 128 * ENGINE_BLOCK_ROWS,
    /* Another model may be on a GPU, which needs many rows. But it has work space for each. */
    OTHER_PIECE_BYTES = 16 << 20,
    OTHER_PIECE_ROWS = 1 << 16,
};

/* Built by the first batch that needs it. Threads that race all get the same one. */
static const struct block_engine *block_engine_of(const struct predictor *predictor) {
    struct block_engine *_Atomic *shared = &((struct predictor *)predictor)->block_engine;
    if (!*shared) {
        struct error out_of_memory;
        struct block_engine *none = NULL;
        struct block_engine *own =
            block_engine_new(predictor->model->network, predictor->model->guard.layer,
                             engine_kernel_name(predictor->engine), &out_of_memory);
        if (!atomic_compare_exchange_strong(shared, &none, own)) {
            block_engine_free(own);
        }
    }
    return *shared;
}

static bool adopt_predictor(struct piece *piece, const struct predictor *predictor) {
    const struct codec *codec = predictor->codec;
    size_t row_bytes = codec->binding->row_bytes;
    size_t features = codec_features(codec, SIDE_IN) + codec_features(codec, SIDE_OUT);
    if (predictor_is_native(predictor)) {
        piece->engine = block_engine_of(predictor);
        if (!piece->engine) {
            return false;
        }
        piece->loops = column_loops_beside(engine_kernel_name(predictor->engine));
        piece->threads = (size_t)runtime_settings().threads;
        piece->seat_bytes =
            block_engine_scratch_bytes(piece->engine) + engine_aligned(features * sizeof(float));
        size_t blocks = piece_blocks(NATIVE_PIECE_BYTES / row_bytes + 1);
        piece->most_rows = least(blocks * ENGINE_BLOCK_ROWS, NATIVE_PIECE_ROWS);
    } else {
        piece->engine = NULL;
        piece->threads = 0;
        size_t rows = OTHER_PIECE_BYTES / (row_bytes + features * sizeof(double)) + 1;
        piece->most_rows = least(rows, OTHER_PIECE_ROWS);
    }
    piece->capacity = 0;
    piece->predictor = predictor;
    return true;
}

/* At least doubles, so that batches that grow slowly seldom allocate. */
static bool grow(struct piece *piece, const struct worker *worker, size_t rows) {
    rows = least(rows > 2 * piece->capacity ? rows : 2 * piece->capacity, piece->most_rows);
    size_t row_bytes = worker->surrogate->binding->row_bytes; /* which hold its outputs as floats */
    rows = piece->engine ? piece_blocks(rows) * ENGINE_BLOCK_ROWS : rows;
    size_t answers = piece->threads * piece->seat_bytes;
    size_t faults = answers + engine_aligned(rows * row_bytes);
    size_t scores = faults + engine_aligned(rows * sizeof *piece->faults);
    size_t states = scores + engine_aligned(rows * sizeof *piece->scores);
    char *memory = engine_allocate(states + piece_parts(rows));
    if (!memory) {
        return false;
    }
    free(piece->seats);
    piece->capacity = rows;
    piece->seats = memory;
    piece->rows = memory + answers;
    piece->faults = (void *)(memory + faults);
    piece->scores = (void *)(memory + scores);
    piece->states = (void *)(memory + states);
    return true;
}

static struct piece *piece_new(const struct binding *binding) {
    struct piece *piece = calloc(1, sizeof *piece + binding->root_count * sizeof *piece->roots +
                                        binding->local_count * sizeof *piece->locals);
    if (piece) {
        piece->locals = (void *)(piece->roots + binding->root_count);
    }
    return piece;
}

static bool has_room(const struct piece *piece, size_t rows) {
    return piece->capacity >= rows || piece->capacity >= piece->most_rows;
}

struct piece *piece_prepare(struct worker *worker, size_t rows) {
    struct piece *piece = worker->piece;
    if (piece && piece->predictor == worker->predictor && has_room(piece, rows)) {
        return piece;
    }
    AWAY_FROM_HOST;
    WITHOUT_SIGNALS;
    piece = worker->piece = piece ? piece : piece_new(worker->surrogate->binding);
    if (!piece) {
        return NULL;
    }
    piece->owner = NULL;
    bool adopted =
        piece->predictor == worker->predictor || adopt_predictor(piece, worker->predictor);
    return adopted && grow(piece, worker, rows) ? piece : NULL;
}

void piece_free(struct piece *piece) {
    if (piece) {
        free(piece->seats);
        free(piece);
    }
}

enum fault piece_aim(struct worker *worker, size_t row) {
    struct piece *piece = worker->piece;
    if (piece->list) {
        return site_aim(&worker->site, piece->list + row * worker->site.local_count);
    }
    for (size_t i = 0; i < worker->site.local_count; i++) {
        piece->locals[i] = series_at(piece->roots[i], row);
    }
    return site_aim(&worker->site, piece->locals);
}

enum fault piece_gather(struct worker *worker, size_t row, char *into) {
    enum fault fault = piece_aim(worker, row);
    return fault ? fault : site_gather(&worker->site, SIDE_IN, into);
}
