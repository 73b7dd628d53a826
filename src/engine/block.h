/* A network packed for blocks of rows. A kernel takes a strip of a few vectors of rows through all
 * the layers, so that its values stay in the nearest cache, and broadcasts one weight at a time. */
#ifndef PHASM_ENGINE_BLOCK_H
#define PHASM_ENGINE_BLOCK_H

#include "engine/engine.h"

enum {
    STRIP_VECTORS = 3,  /* of rows; the last strips of a block may have fewer */
    PAIRED_UNITS = 6,   /* in a full tile: 18 sums, nine inputs, three weights and two factors */
    PAIRED_STEP = 3,    /* inputs: a pair for the adders, and one more for the multipliers */
    FEWEST_PAIRED = 48, /* inputs and outputs; with fewer, scaling costs what the pairs save */
};

/* A layer is a row of tiles, each of the kernel's `block_units` outputs but the last, which has
 * what is left. A tile is stored as its biases, then its weights input by input. */
enum product {
    PRODUCT_PLAIN,
    /* The guard's, which has no weights above its diagonal. */
    PRODUCT_TRIANGULAR,
    /* For a CPU whose adders would stand idle. By Winograd's identity,
     *     x0 w0 + x1 w1 = (x0 + w1) (x1 + w0) - x0 x1 - w0 w1,
     * where the second product serves all units, and the third is known beforehand. The sums would
     * lose the smaller of x and w, so powers of two bring the largest input of each row, and the
     * largest weight of each unit, to between 2 and 4. Every other x1 and w1 are negated, lest the
     * x0 x1 of positive inputs pile up. A tile has PAIRED_UNITS, starts with the sums of -w0 w1 in
     * place of its biases, and ends with each unit's scale and bias. */
    PRODUCT_PAIRED,
};

struct block_layer {
    const float *values;
    size_t inputs, outputs;
    phasm_activation activation;
    enum product product;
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
