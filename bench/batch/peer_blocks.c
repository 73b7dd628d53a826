/* phasm's block engine alone, without binding, scaling or checks. */
#include "peers.h"

#include "engine/engine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct blocks {
    struct block_engine *engine;
    float *scratch;
    size_t rows;
};

static int close_blocks(void *context) {
    struct blocks *blocks = context;
    block_engine_free(blocks->engine);
    free(blocks->scratch);
    free(blocks);
    return 1;
}

static void *open_blocks(const struct task *task) {
    struct error error = {.text = "out of memory"};
    struct blocks *blocks = calloc(1, sizeof *blocks);
    if (blocks && (blocks->engine = block_engine_new(task->network, NULL, NULL, &error))) {
        size_t bytes = block_engine_scratch_bytes(blocks->engine);
        blocks->rows = task->rows;
        if ((blocks->scratch = aligned_alloc(ENGINE_ALIGNMENT, bytes))) {
            memset(blocks->scratch, 0, bytes);
            return blocks;
        }
    }
    fprintf(stderr, "engine: %s\n", error.text);
    if (blocks) {
        close_blocks(blocks);
    }
    return NULL;
}

static void call_blocks(void *context, const double *inputs, double *outputs) {
    const struct blocks *blocks = context;
    for (size_t first = 0, rows = blocks->rows; first < rows; first += ENGINE_BLOCK_ROWS) {
        size_t count = rows - first < ENGINE_BLOCK_ROWS ? rows - first : ENGINE_BLOCK_ROWS;
        for (size_t i = 0; i < INPUTS; i++) {
            for (size_t row = 0; row < count; row++) {
                blocks->scratch[i * ENGINE_BLOCK_ROWS + row] =
                    (float)inputs[i * rows + first + row];
            }
        }
        const float *results = block_engine_run(blocks->engine, count, blocks->scratch).outputs;
        for (size_t i = 0; i < OUTPUTS; i++) {
            for (size_t row = 0; row < count; row++) {
                outputs[i * rows + first + row] = (double)results[i * ENGINE_BLOCK_ROWS + row];
            }
        }
    }
}

const struct peer peer_blocks = {"phasm, engine alone", open_blocks, call_blocks, close_blocks,
                                 DATA_IN_COLUMNS};
