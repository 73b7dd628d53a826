/* Packs a network for blocks of rows, and runs them on a kernel. */
#include "engine/block.h"

#include "engine/denormals.h"
#include "engine/packing.h"

#include <stdlib.h>

/* Advances `*next` past the layer's values. */
static struct block_layer pack_layer(const phasm_layer *layer, bool triangular, size_t tile_units,
                                     float **next) {
    struct block_layer packed = {*next, layer->inputs, layer->outputs, layer->activation};
    for (size_t first = 0; first < layer->outputs; first += tile_units) {
        size_t end = layer->outputs - first < tile_units ? layer->outputs : first + tile_units;
        for (size_t unit = first; unit < end; unit++) {
            *(*next)++ = layer->biases[unit];
        }
        for (size_t input = 0; input < layer->inputs; input++) {
            for (size_t unit = triangular && input > first ? input : first; unit < end; unit++) {
                *(*next)++ = layer->weights[unit * layer->inputs + input];
            }
        }
    }
    return packed;
}

static void lay_out_scratch(struct block_engine *engine, const phasm_network *network) {
    size_t widest = network_inputs(network);
    for (size_t i = 0; i < network->layer_count; i++) {
        widest = network->layers[i].outputs > widest ? network->layers[i].outputs : widest;
    }
    size_t strip = whole_lines(widest * STRIP_VECTORS * engine->kernel->lanes);
    engine->outputs = network_inputs(network) * ENGINE_BLOCK_ROWS;
    engine->scores = engine->outputs + network_outputs(network) * ENGINE_BLOCK_ROWS;
    engine->strips[0] = engine->scores + ENGINE_BLOCK_ROWS;
    engine->strips[1] = engine->strips[0] + strip;
    engine->end = engine->strips[1] + strip;
}

struct block_engine *block_engine_new_on(const phasm_network *network, const phasm_layer *guard,
                                         const struct kernel *kernel, struct error *error) {
    if (!engine_accepts(network, guard, error)) {
        return NULL;
    }
    size_t count = network->layer_count;
    size_t floats = network_parameters(network) + (guard ? (guard->inputs + 1) * guard->inputs : 0);
    struct block_engine *engine = calloc(1, sizeof *engine + count * sizeof *engine->layers);
    float *next = aligned_alloc(ENGINE_ALIGNMENT, whole_lines(floats) * sizeof(float));
    if (!engine || !next) {
        free(engine);
        free(next);
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    engine->kernel = kernel;
    engine->values = next;
    engine->layer_count = count;
    for (size_t i = 0; i < count; i++) {
        engine->layers[i] = pack_layer(&network->layers[i], false, kernel->block_units, &next);
    }
    if (guard) {
        engine->guard = pack_layer(guard, true, kernel->block_units, &next);
    }
    lay_out_scratch(engine, network);
    return engine;
}

struct block_engine *block_engine_new(const phasm_network *network, const phasm_layer *guard,
                                      const char *kernel, struct error *error) {
    const struct kernel *found = engine_find_kernel(kernel, error);
    return found ? block_engine_new_on(network, guard, found, error) : NULL;
}

void block_engine_free(struct block_engine *engine) {
    if (engine) {
        free(engine->values);
        free(engine);
    }
}

size_t block_engine_scratch_bytes(const struct block_engine *engine) {
    return engine->end * sizeof(float);
}

struct block_results block_engine_run(const struct block_engine *engine, size_t rows,
                                      void *scratch) {
    float *values = scratch;
    unsigned control = denormals_flush();
    engine->kernel->run_block(engine, rows, values);
    denormals_restore(control);
    return (struct block_results){values + engine->outputs, values + engine->scores};
}
