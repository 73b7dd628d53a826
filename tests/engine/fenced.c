/* Puts an engine's inputs and scratch at the very end of their mappings. */
#include "fenced.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct fenced {
    char *mapping;
    size_t mapped;
    void *bytes; /* zeroed; null on failure */
};

static struct fenced fence(size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), usable = (size + page - 1) / page * page;
    struct fenced fenced = {.mapped = usable + page};
    fenced.mapping = mmap(NULL, fenced.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fenced.mapping != MAP_FAILED &&
        mprotect(fenced.mapping, usable, PROT_READ | PROT_WRITE) == 0) {
        fenced.bytes = fenced.mapping + usable - size;
    }
    return fenced;
}

bool run_fenced(struct engine *engine, const phasm_network *network, const phasm_layer *guard,
                const float *inputs, size_t rows, float *results) {
    if (!engine) {
        return false;
    }
    size_t input_count = network_inputs(network), output_count = network_outputs(network);
    struct fenced row = fence(input_count * sizeof(float));
    struct fenced scratch = fence(engine_scratch_bytes(engine));
    bool ready = row.bytes && scratch.bytes;
    for (size_t i = 0; ready && i < rows; i++, results += result_width(network, guard)) {
        memcpy(row.bytes, inputs + i * input_count, input_count * sizeof(float));
        memcpy(results, engine_run(engine, row.bytes, scratch.bytes), output_count * sizeof(float));
        if (guard) {
            const float *hidden = engine_hidden(engine, scratch.bytes);
            results[output_count] = engine_score(engine, scratch.bytes);
            memcpy(results + output_count + 1, hidden ? hidden : row.bytes,
                   guard->inputs * sizeof(float));
        }
    }
    munmap(row.mapping, row.mapped);
    munmap(scratch.mapping, scratch.mapped);
    engine_free(engine);
    return ready;
}

bool run_fenced_rows(const struct kernel *kernel, const phasm_network *network,
                     const phasm_layer *guard, const float *inputs, size_t rows, float *results) {
    struct error error;
    return run_fenced(engine_new_on(network, guard, kernel, &error), network, guard, inputs, rows,
                      results);
}

static void fill_block(float *block, const float *inputs, size_t count, size_t rows) {
    for (size_t i = 0; i < count * ENGINE_BLOCK_ROWS; i++) {
        size_t row = i % ENGINE_BLOCK_ROWS;
        block[i] = row < rows ? inputs[row * count + i / ENGINE_BLOCK_ROWS] : NAN;
    }
}

/* Rows of `results` are `width` apart, and get the outputs and any score. */
static bool run_blocks(const struct kernel *kernel, const phasm_network *network,
                       const phasm_layer *guard, const float *inputs, size_t rows, float *results,
                       size_t width) {
    struct error error;
    struct block_engine *engine = block_engine_new_on(network, guard, kernel, &error);
    if (!engine) {
        return false;
    }
    size_t input_count = network_inputs(network), output_count = network_outputs(network);
    struct fenced scratch = fence(block_engine_scratch_bytes(engine));
    for (size_t first = 0; scratch.bytes && first < rows; first += ENGINE_BLOCK_ROWS) {
        size_t count = rows - first < ENGINE_BLOCK_ROWS ? rows - first : ENGINE_BLOCK_ROWS;
        fill_block(scratch.bytes, inputs + first * input_count, input_count, count);
        struct block_results block = block_engine_run(engine, count, scratch.bytes);
        for (size_t row = 0; row < count; row++, results += width) {
            for (size_t i = 0; i < output_count; i++) {
                results[i] = block.outputs[i * ENGINE_BLOCK_ROWS + row];
            }
            if (guard) {
                results[output_count] = block.scores[row];
            }
        }
    }
    munmap(scratch.mapping, scratch.mapped);
    block_engine_free(engine);
    return scratch.bytes != NULL;
}

bool run_fenced_blocks(const struct kernel *kernel, const phasm_network *network,
                       const phasm_layer *guard, const float *inputs, size_t rows, float *results) {
    size_t width = result_width(network, guard);
    bool good = run_blocks(kernel, network, guard, inputs, rows, results, width);
    if (!guard) {
        return good;
    }
    /* A block does not keep h, so the layers before it run again. */
    const phasm_network front = {network->layer_count - 1, network->layers};
    float *hidden = results + width - guard->inputs;
    for (size_t row = 0; front.layer_count == 0 && row < rows; row++) {
        memcpy(hidden + row * width, inputs + row * guard->inputs, guard->inputs * sizeof(float));
    }
    return good && (front.layer_count == 0 ||
                    run_blocks(kernel, &front, NULL, inputs, rows, hidden, width));
}
