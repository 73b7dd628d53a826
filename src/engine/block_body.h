/* Runs a block of rows, over the SIMD layer. A strip of `vectors` holds feature f in the vectors
 * from f * vectors on. Every lane meets the same operations in the same order. */
#ifndef PHASM_ENGINE_BLOCK_BODY_H
#define PHASM_ENGINE_BLOCK_BODY_H

#include "engine/activations.h"
#include "engine/packing.h"

enum {
    BLOCK_VECTORS = ENGINE_BLOCK_ROWS / LANES
};

/* A constant once inlined, so each shape compiles to code of its own. */
struct block_shape {
    size_t vectors, units;
    bool triangular;
};

struct block_tile {
    const float *next; /* the weights of the next step; in the end, the next tile */
    floats sums[BLOCK_UNITS][STRIP_VECTORS];
};

SIMD_INLINE void block_tile_start(struct block_shape shape, struct block_tile *tile) {
    FOR_UP_TO (unit, shape.units, BLOCK_UNITS) {
        floats bias = simd_repeat(*tile->next++);
        FOR_UP_TO (i, shape.vectors, STRIP_VECTORS) {
            tile->sums[unit][i] = bias;
        }
    }
}

/* The units before `first` have no weights in this step. */
SIMD_INLINE void block_tile_add(struct block_shape shape, struct block_tile *tile, size_t first,
                                const floats *inputs) {
    FOR_UP_TO (unit, shape.units, BLOCK_UNITS) {
        if (unit >= first) {
            floats weight = simd_repeat(*tile->next++);
            FOR_UP_TO (i, shape.vectors, STRIP_VECTORS) {
                tile->sums[unit][i] = simd_multiply_add(weight, inputs[i], tile->sums[unit][i]);
            }
        }
    }
}

/* A triangle's results are not kept: their squares are added to the first feature of `results`. */
SIMD_INLINE void block_tile_finish(struct block_shape shape, const struct block_tile *tile,
                                   size_t first, floats *results) {
    FOR_UP_TO (unit, shape.units, BLOCK_UNITS) {
        FOR_UP_TO (i, shape.vectors, STRIP_VECTORS) {
            floats sum = tile->sums[unit][i];
            if (shape.triangular) {
                results[i] = simd_multiply_add(sum, sum, results[i]);
            } else {
                results[(first + unit) * shape.vectors + i] = sum;
            }
        }
    }
}

/* Sums the units from `first` on in registers. Returns the values of the next tile. */
SIMD_INLINE const float *multiply_tile(struct block_shape shape, const struct block_layer *layer,
                                       const float *values, size_t first, const floats *inputs,
                                       floats *results) {
    struct block_tile tile;
    tile.next = values;
    block_tile_start(shape, &tile);
    const floats *end = inputs + (shape.triangular ? first : layer->inputs) * shape.vectors;
    if (shape.vectors == STRIP_VECTORS && shape.units == BLOCK_UNITS) {
        UNROLL_SOME
        for (; inputs != end; inputs += shape.vectors) {
            block_tile_add(shape, &tile, 0, inputs);
        }
    }
    for (; inputs != end; inputs += shape.vectors) {
        block_tile_add(shape, &tile, 0, inputs);
    }
    FOR_UP_TO (step, shape.triangular ? shape.units : 0, BLOCK_UNITS) {
        block_tile_add(shape, &tile, step, inputs + step * shape.vectors);
    }
    block_tile_finish(shape, &tile, first, results);
    return tile.next;
}

SIMD_INLINE void multiply_tiles(size_t vectors, bool triangular, const struct block_layer *layer,
                                const floats *inputs, floats *results) {
    const struct block_shape full = {vectors, BLOCK_UNITS, triangular};
    const float *values = layer->values;
    size_t done = 0;
    for (; done + BLOCK_UNITS <= layer->outputs; done += BLOCK_UNITS) {
        values = multiply_tile(full, layer, values, done, inputs, results);
    }
    UNROLL
    for (size_t units = 1; units < BLOCK_UNITS; units++) {
        if (done + units == layer->outputs) {
            const struct block_shape rest = {vectors, units, triangular};
            multiply_tile(rest, layer, values, done, inputs, results);
        }
    }
}

SIMD_INLINE void multiply_vectors(size_t vectors, bool triangular, const struct block_layer *layer,
                                  const floats *inputs, floats *results) {
    UNROLL
    for (size_t constant = 1; constant <= STRIP_VECTORS; constant++) {
        if (vectors == constant) {
            multiply_tiles(constant, triangular, layer, inputs, results);
        }
    }
}

static void multiply_strip(size_t vectors, const struct block_layer *layer, const floats *inputs,
                           floats *results) {
    multiply_vectors(vectors, false, layer, inputs, results);
}

static void score_strip(size_t vectors, const struct block_layer *guard, const floats *hidden,
                        floats *scores) {
    floats squares[STRIP_VECTORS] = {0};
    multiply_vectors(vectors, true, guard, hidden, squares);
    for (size_t i = 0; i < vectors; i++) {
        scores[i] = squares[i];
    }
}

/* Groups are made of units, and never of rows, so that every row is rounded alike. */
SIMD_INLINE void activate_each(phasm_activation activation, size_t vectors, size_t units,
                               floats *values) {
    size_t groups = activation == PHASM_TANH ? units / TANH_GROUP * vectors : 0;
    for (size_t i = 0; i < groups; i++) {
        hyperbolic_tangents(values + i, groups);
    }
    for (size_t i = groups * TANH_GROUP; activation != PHASM_LINEAR && i < units * vectors; i++) {
        values[i] = activate(activation, values[i]);
    }
}

#define STRIP_CASE(activation)                                                                     \
    case activation:                                                                               \
        activate_each(activation, vectors, layer->outputs, values);                                \
        break;

static void activate_strip(size_t vectors, const struct block_layer *layer, floats *values) {
    switch (layer->activation) { FOR_EACH_ACTIVATION(STRIP_CASE) }
}

/* The steps are the vectors from one feature to the next. */
static void copy_strip(size_t vectors, size_t features, const floats *from, size_t from_step,
                       floats *to, size_t to_step) {
    for (size_t i = 0; i < vectors; i++) {
        for (size_t feature = 0; feature < features; feature++) {
            to[feature * to_step + i] = from[feature * from_step + i];
        }
    }
}

/* `first` counts vectors from the block's first row. */
static void run_strip(const struct block_engine *engine, size_t first, size_t vectors,
                      float *scratch) {
    const struct block_layer *last = &engine->layers[engine->layer_count - 1];
    floats *inputs = (floats *)(scratch + engine->strips[0]);
    floats *results = (floats *)(scratch + engine->strips[1]);
    copy_strip(vectors, engine->layers->inputs, (floats *)scratch + first, BLOCK_VECTORS, inputs,
               vectors);
    for (const struct block_layer *layer = engine->layers; layer <= last; layer++) {
        if (layer == last && engine->guard.values) {
            score_strip(vectors, &engine->guard, inputs,
                        (floats *)(scratch + engine->scores) + first);
        }
        multiply_strip(vectors, layer, inputs, results);
        activate_strip(vectors, layer, results);
        floats *spent = inputs;
        inputs = results;
        results = spent;
    }
    copy_strip(vectors, last->outputs, inputs, vectors,
               (floats *)(scratch + engine->outputs) + first, BLOCK_VECTORS);
}

/* A strip of one vector is slow, so none is left over where two strips of two will do. */
static size_t next_strip_vectors(size_t left) {
    if (left == STRIP_VECTORS + 1) {
        return left / 2;
    }
    return left < STRIP_VECTORS ? left : STRIP_VECTORS;
}

static void run_block(const struct block_engine *engine, size_t rows, float *scratch) {
    size_t vectors = divide_up(rows, LANES);
    for (size_t first = 0; first < vectors;) {
        size_t strip = next_strip_vectors(vectors - first);
        run_strip(engine, first, strip, scratch);
        first += strip;
    }
}

#endif
