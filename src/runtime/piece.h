/* A piece is some consecutive rows of a batch, with the model's answers to them. It is evaluated at
 * once and committed in order, so that the original finds every earlier row done and no later one
 * touched. It is only a cache: a batch that loses it to a nested one evaluates its rows again. */
#ifndef PHASM_RUNTIME_PIECE_H
#define PHASM_RUNTIME_PIECE_H

#include "optics/direct_block.h"
#include "runtime/predictor.h"

/* In place of a row's fault: the piece cannot tell, and a single call will. */
#define FAULT_IN_DOUBT FAULT_BAD_CALL

/* Threads take the last rows of a piece in parts, so that they finish together. */
enum {
    PART_ROWS = 32
};
_Static_assert(ENGINE_BLOCK_ROWS % PART_ROWS == 0, "a part lies in one block");

/* Of a part on the short cut. */
enum part_state {
    PART_MIXED,    /* see the rows' faults; also the state until it is evaluated */
    PART_ACCEPTED, /* every row is */
    PART_WRITTEN,  /* and its outputs are in place, but not counted; a run keeps only its last score
                    */
};

/* One per worker. Rows are numbered from the piece's first. */
struct piece {
    const struct predictor *predictor; /* that the buffers fit */
    const struct block_engine *engine; /* null if the model is not native */
    const struct column_loops *loops;
    size_t threads;
    size_t most_rows;
    size_t capacity; /* in rows */

    const void *owner; /* the batch whose rows these are */
    size_t count;
    size_t blocks;    /* that are one task each; the rows after them are taken in parts */
    size_t unaudited; /* rows that can be answered before the next audit */
    bool apart;       /* no row depends on another */
    bool direct;      /* the answers are in `outputs`, and not in `rows` */

    size_t seat_bytes;
    char *seats; /* each thread's scratch; one allocation with all that follows */
    union {
        char *rows;
        float *outputs; /* of the network, block by block */
    };
    enum fault *faults;
    float *scores;
    _Atomic unsigned char *states;

    const void *const *list; /* the locals of every row; if null, `roots` locates them */
    const void **locals;     /* of one row */
    struct series roots[];
};

static inline size_t piece_blocks(size_t rows) {
    return (rows + ENGINE_BLOCK_ROWS - 1) / ENGINE_BLOCK_ROWS;
}

static inline size_t piece_parts(size_t rows) {
    return (rows + PART_ROWS - 1) / PART_ROWS;
}

static inline size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* A row's first output on the short cut. The others follow ENGINE_BLOCK_ROWS apart. */
static inline float *piece_outputs(const struct piece *piece, size_t row) {
    size_t lane = row % ENGINE_BLOCK_ROWS;
    return piece->outputs + (row - lane) * piece->predictor->direct->outputs + lane;
}

/* The worker's piece, with room for `rows` or its `most_rows`. Null if memory ran out. */
struct piece *piece_prepare(struct worker *worker, size_t rows);
void piece_free(struct piece *piece);

/* Answers the piece's rows, given their places and `count`. It may write the outputs of rows that
 * the next commit is sure to answer. */
void piece_evaluate(struct worker *worker);

/* What the row that a commit stops at needs. */
enum turn {
    TURN_NOTHING,
    TURN_ORIGINAL, /* it is counted as a fallback */
    TURN_RECORD,   /* the same, but adapt mode wants its row */
    TURN_AUDIT,
    TURN_SINGLE_CALL,
};

/* Answers and counts rows from `*row` on, and moves it past them. */
enum turn piece_commit(struct worker *worker, size_t *row);

/* Reads a row's inputs from the program. Leaves the worker's site aimed at it. */
enum fault piece_gather(struct worker *worker, size_t row, char *into);
enum fault piece_aim(struct worker *worker, size_t row);

/* Rows that lie in one block, on the short cut. */
static inline struct direct_block piece_block(const struct piece *piece, size_t row, size_t count) {
    return (struct direct_block){piece->loops, piece->predictor->direct, piece->roots, row,
                                 count,        ENGINE_BLOCK_ROWS};
}

#endif
