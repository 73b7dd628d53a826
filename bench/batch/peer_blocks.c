/* phasm's block engine alone, without binding, scaling or checks. */
#include "peers.h"

#include "common/networks.h"
#include "engine/engine.h"

#include <stdio.h>
#include <stdlib.h>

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

static void *open_kernel(const struct task *task, const phasm_layer *guard, const char *kernel) {
    struct error error = {.text = "out of memory"};
    struct blocks *blocks = calloc(1, sizeof *blocks);
    if (blocks && (blocks->engine = block_engine_new(task->network, guard, kernel, &error)) &&
        (blocks->scratch = engine_allocate(block_engine_scratch_bytes(blocks->engine)))) {
        blocks->rows = task->rows;
        return blocks;
    }
    fprintf(stderr, "engine: %s\n", error.text);
    if (blocks) {
        close_blocks(blocks);
    }
    return NULL;
}

static void *open_best(const struct task *task) {
    return open_kernel(task, NULL, NULL);
}

static void *open_guarded(const struct task *task) {
    phasm_network *guard = random_guard(task->network);
    void *context = guard ? open_kernel(task, guard->layers, NULL) : NULL;
    network_free(guard);
    return context;
}

static void *open_avx2(const struct task *task) {
    return open_kernel(task, NULL, "avx2");
}

static void call_blocks(void *context, const double *inputs, double *outputs) {
    const struct blocks *blocks = context;
    for (size_t first = 0, rows = blocks->rows; first < rows; first += ENGINE_BLOCK_ROWS) {
        size_t count = rows - first < ENGINE_BLOCK_ROWS ? rows - first : ENGINE_BLOCK_ROWS;
        for (size_t row = 0; row < count; row++) {
            for (size_t i = 0; i < INPUTS; i++) {
                blocks->scratch[i * ENGINE_BLOCK_ROWS + row] = (float)*inputs++;
            }
        }
        const float *results = block_engine_run(blocks->engine, count, blocks->scratch).outputs;
        for (size_t row = 0; row < count; row++) {
            for (size_t i = 0; i < OUTPUTS; i++) {
                *outputs++ = (double)results[i * ENGINE_BLOCK_ROWS + row];
            }
        }
    }
}

const struct peer peer_blocks = {"phasm, engine alone", open_best, call_blocks, close_blocks,
                                 false};
const struct peer peer_blocks_guarded = {"phasm, engine alone, guarded", open_guarded, call_blocks,
                                         close_blocks, false};
const struct peer peer_blocks_avx2 = {"phasm, engine alone, AVX2", open_avx2, call_blocks,
                                      close_blocks, false};
