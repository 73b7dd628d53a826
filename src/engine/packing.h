/* A network packed in the order in which one kernel reads it. */
#ifndef PHASM_ENGINE_PACKING_H
#define PHASM_ENGINE_PACKING_H

#include "base/network.h"
#include "engine/block.h"
#include "engine/compact.h"
#include "engine/shorts.h"

enum {
    QUAD = 4,        /* floats in 128 bits, within which every CPU shuffles cheaply */
    FEW_INPUTS = 32, /* up to here, reading inputs singly beats copying them into vectors */
    MAX_TILE = 4,    /* vectors */
    LINE_FLOATS = ENGINE_ALIGNMENT / sizeof(float),
    PADDED_INPUTS = LINE_FLOATS, /* their place in the scratch, whose first line is the score's */
};

static inline size_t divide_up(size_t count, size_t unit) {
    return (count + unit - 1) / unit;
}

static inline size_t whole_lines(size_t count) {
    return divide_up(count, LINE_FLOATS) * LINE_FLOATS;
}

/* A layer is a row of tiles, each a few vectors of outputs that are summed in registers. A tile is
 * stored as its biases, then its weights step by step; what lies past the layer's edge is zero. */
enum layout {
    /* A step multiplies one input, spread over all lanes, into each vector of the tile. For the
     * caller's inputs: a wider load would stall on the scalar stores that wrote them. */
    LAYOUT_SINGLES,
    /* A step multiplies four inputs, repeated across the lanes, into four sums for each vector of
     * the tile. Lane i of sum k works for output i ^ k, so three swaps bring the sums together. */
    LAYOUT_QUADS,
    /* As LAYOUT_QUADS, with four vectors of weights in the room of three (see compact.h). A vector
     * of scales follows each vector of biases. */
    LAYOUT_COMPACT,
    /* As LAYOUT_COMPACT, in the room of two (see shorts.h). */
    LAYOUT_SHORTS,
    /* As LAYOUT_QUADS, for inputs that are still in registers. Steps take a vector of them with its
     * quads swapped in each way: lane i of step s holds input i ^ 4s. */
    LAYOUT_HELD,
    /* As LAYOUT_QUADS, for a last layer too narrow to fill a vector. A tile is four outputs, a step
     * takes a whole vector of inputs, and the quads of the result are added up. */
    LAYOUT_NARROW,
};

static inline bool has_scales(enum layout layout) {
    return layout == LAYOUT_COMPACT || layout == LAYOUT_SHORTS;
}

/* The vectors that a step stores for each vector of the tile. */
static inline size_t step_vectors(enum layout layout) {
    return layout == LAYOUT_SINGLES   ? 1
           : layout == LAYOUT_SHORTS  ? SHORT_WORDS
           : layout == LAYOUT_COMPACT ? COMPACT_WORDS
                                      : QUAD;
}

struct packed_layer {
    const float *values;
    size_t steps;   /* in each tile */
    size_t vectors; /* of results, in all tiles */
    size_t offset;  /* of the results in the scratch, in floats */
    enum layout layout;
    phasm_activation activation;
    bool triangular; /* each vector has weights only for the steps up to its own last input */
};

/* A triangle in LAYOUT_HELD is folded, to leave room in the L1 cache. Where a vector meets its own
 * inputs, each step but one needs only half of the lanes. Odd vectors have their quads of outputs
 * in reverse order, so they need the other half, and share the weights of the vector before. */
static inline size_t fold_reversal(size_t vector, size_t quads) {
    return vector % 2 ? quads - 1 : 0;
}

/* Of the step's own vector: a quad of its outputs, number q, meets input quad q ^ distance. Zero if
 * the step is not shared. */
static inline size_t fold_distance(size_t step, size_t vectors, size_t lanes) {
    size_t vector = step * QUAD / lanes, quads = lanes / QUAD;
    return (vector | 1) < vectors ? (step - vector * quads) ^ fold_reversal(vector, quads) : 0;
}

struct packing;

/* If the packing pads them, `inputs` is aligned and padded with zeros to a whole line; the scratch
 * has room for that at PADDED_INPUTS. Returns the outputs. The last hidden layer's results are left
 * in the scratch too, in their natural order, and a guard's score at its start. */
typedef const float *packing_runner(const struct packing *packing, const float *inputs,
                                    float *scratch);

struct packing {
    packing_runner *run;
    struct packed_layer *layers;
    size_t layer_count;
    size_t inputs;
    struct packed_layer guard; /* all zero if there is none */
    bool pads_inputs;          /* since something reads them as whole vectors */
    size_t scratch_floats;
    float *values; /* of all layers */
};

struct kernel {
    const char *name;
    size_t lanes;        /* floats in a vector */
    size_t tile_vectors; /* in a full tile; the vectors that are left over make a tile each */
    bool compacts;       /* whether it unpacks integers faster than the L2 cache delivers floats */
    bool pairs;          /* whether PRODUCT_PAIRED is the quicker on its CPUs */
    size_t block_units;  /* outputs in a full tile of a block */
    block_runner *run_block;
    packing_runner *run_any;
    /* For hidden layers that are one tile each, by their activation and their vectors less one. */
    packing_runner *run_held[ACTIVATION_COUNT][MAX_TILE];
};

/* A build has those of its own architecture, and the portable one. */
extern const struct kernel kernel_avx512, kernel_avx512_paired, kernel_avx2, kernel_neon,
    kernel_portable;

/* False when out of memory. Free the packing either way. */
bool packing_make(struct packing *packing, const phasm_network *network, const phasm_layer *guard,
                  const struct kernel *kernel);
void packing_free(struct packing *packing);

/* The two checks that engine_new_guarded makes of its arguments. */
const struct kernel *engine_find_kernel(const char *name, struct error *error);
bool engine_accepts(const phasm_network *network, const phasm_layer *guard, struct error *error);

/* engine_new_guarded for a given kernel, which the caller knows that this CPU can run. */
struct engine *engine_new_on(const phasm_network *network, const phasm_layer *guard,
                             const struct kernel *kernel, struct error *error);

#endif
