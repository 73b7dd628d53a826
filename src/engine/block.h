/* A network packed for blocks of rows. A kernel takes a strip of a few vectors of rows through all
 * the layers, so that its values stay in the nearest cache, and broadcasts one weight at a time. */
#ifndef PHASM_ENGINE_BLOCK_H
#define PHASM_ENGINE_BLOCK_H

#include "engine/engine.h"

enum {
    STRIP_VECTORS = 3 /* of rows; the last strips of a block may have fewer */
};

/* A layer is a row of tiles, each of the kernel's `block_units` outputs but the last, which has
 * what is left. A tile is stored as its biases, then its weights input by input. The guard has
 * none above its diagonal. */
struct block_layer {
    const float *values;
    size_t inputs, outputs;
    phasm_activation activation;
};

struct block_engine {
    const struct kernel *kernel;
    struct block_layer guard; /* all zero if there is none */
    float *values;            /* of all layers */
    /* Places in the scratch, in floats. Layers write to the two strips in turn. */
    size_t outputs, scores, strips[2], end;
    size_t layer_count;
    struct block_layer layers[];
};

typedef void block_runner(const struct block_engine *engine, size_t rows, float *scratch);

/* block_engine_new for a given kernel, which the caller knows that this CPU can run. */
struct block_engine *block_engine_new_on(const phasm_network *network, const phasm_layer *guard,
                                         const struct kernel *kernel, struct error *error);

#endif
