/* A network packed in the order in which one kernel reads it, and the kernels themselves. */
#ifndef PHASM_ENGINE_PLAN_H
#define PHASM_ENGINE_PLAN_H

#include "engine/engine.h"

enum {
    QUAD = 4,        /* floats in 128 bits, within which every CPU shuffles cheaply */
    FEW_INPUTS = 16, /* up to here, reading inputs singly beats copying them into vectors */
    LINE_FLOATS = ENGINE_ALIGNMENT / sizeof(float),
};

/* A layer is a row of tiles, each a few vectors of outputs that are summed in registers. A tile is
 * stored as its biases, then its weights step by step; what lies past the layer's edge is zero. */
enum layout {
    /* A step multiplies one input, spread over all lanes, into each vector of the tile. For the
     * caller's inputs: a wider load would stall on the scalar stores that wrote them. */
    LAYOUT_SINGLES,
    /* A step multiplies four inputs, repeated across the lanes, into four sums for each vector of
     * the tile. Lane i of sum k works for output i ^ k, so three swaps bring the sums together. */
    LAYOUT_QUADS,
    /* The same for a last layer too narrow to fill a vector. A tile is four outputs, a step takes a
     * whole vector of inputs, and the quads of the result are added up. */
    LAYOUT_NARROW,
};

struct packed_layer {
    const float *values;
    size_t steps;   /* in each tile */
    size_t vectors; /* of results, in all tiles */
    size_t offset;  /* of the results in the scratch, in floats */
    enum layout layout;
    phasm_activation activation;
};

struct plan {
    struct packed_layer *layers;
    size_t layer_count;
    size_t inputs;
    size_t scratch_floats;
    float *values; /* of all layers */
};

struct kernel {
    const char *name;
    size_t lanes;        /* floats in a vector */
    size_t tile_vectors; /* in a full tile; the vectors that are left over make a tile each */
    /* Unless the first layer is LAYOUT_SINGLES, `inputs` is aligned, and padded with zeros to whole
     * vectors. The last hidden layer's results stay in the scratch beside the outputs. */
    const float *(*run)(const struct plan *plan, const float *inputs, float *scratch);
};

/* A build has those of its own architecture, and the portable one. */
extern const struct kernel kernel_avx512, kernel_avx2, kernel_neon, kernel_portable;

/* False when out of memory. Free the plan either way. The scratch has room for the padded inputs at
 * its start. */
bool plan_pack(struct plan *plan, const phasm_network *network, const struct kernel *kernel);
void plan_free(struct plan *plan);

/* engine_new for a given kernel, which the caller knows that this CPU can run. */
struct engine *engine_new_on(const phasm_network *network, const struct kernel *kernel,
                             struct error *error);

#endif
