/* Runs a block of rows, over the SIMD layer. A strip of `vectors` holds feature f in the vectors
 * from f * vectors on. Every lane meets the same operations in the same order. */
#ifndef PHASM_ENGINE_BLOCK_BODY_H
#define PHASM_ENGINE_BLOCK_BODY_H

#include "engine/activations.h"
#include "engine/packing.h"

#include <float.h>

enum {
    BLOCK_VECTORS = ENGINE_BLOCK_ROWS / LANES,
    CAN_PAIR = LANES == 16, /* the one kernel that has both the registers and such CPUs */
};

/* A constant once inlined, so each shape compiles to code of its own. */
struct block_shape {
    size_t vectors, units;
    enum product product;
};

/* A strip's values on their way into a layer. The rest is for PRODUCT_PAIRED. */
struct strip {
    const floats *inputs;
    floats scales[STRIP_VECTORS];   /* of each row */
    floats products[STRIP_VECTORS]; /* the sums of x0 x1 */
};

struct block_tile {
    const float *next; /* the weights of the next step; in the end, the next tile */
    floats sums[BLOCK_UNITS][STRIP_VECTORS];
};

SIMD_INLINE void block_tile_start(struct block_shape shape, struct block_tile *tile,
                                  const struct strip *strip) {
    FOR_UP_TO (unit, shape.units, BLOCK_UNITS) {
        floats bias = simd_repeat(*tile->next++);
        FOR_UP_TO (i, shape.vectors, STRIP_VECTORS) {
            tile->sums[unit][i] =
                shape.product == PRODUCT_PAIRED ? bias - strip->products[i] : bias;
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

SIMD_INLINE void block_tile_add_paired(struct block_shape shape, struct block_tile *tile,
                                       const floats *inputs) {
    const floats *second = inputs + shape.vectors, *third = second + shape.vectors;
    FOR_UP_TO (unit, shape.units, PAIRED_UNITS) {
        const float *weights = tile->next + unit;
        floats *sums = tile->sums[unit];
        FOR_UP_TO (i, shape.vectors, STRIP_VECTORS) {
            sums[i] = simd_multiply_add(inputs[i] + weights[shape.units], second[i] + weights[0],
                                        sums[i]);
        }
        FOR_UP_TO (i, shape.vectors, STRIP_VECTORS) {
            sums[i] = simd_multiply_add(simd_repeat(weights[2 * shape.units]), third[i], sums[i]);
        }
    }
    tile->next += PAIRED_STEP * shape.units;
}

/* A triangle's results are not kept: their squares are added to the first feature of `results`. */
SIMD_INLINE void block_tile_finish(struct block_shape shape, struct block_tile *tile,
                                   const struct strip *strip, size_t first, floats *results) {
    FOR_UP_TO (unit, shape.units, BLOCK_UNITS) {
        FOR_UP_TO (i, shape.vectors, STRIP_VECTORS) {
            floats sum = tile->sums[unit][i];
            if (shape.product == PRODUCT_PAIRED) {
                sum = simd_multiply_add(sum * tile->next[0], strip->scales[i],
                                        simd_repeat(tile->next[1]));
            }
            if (shape.product == PRODUCT_TRIANGULAR) {
                results[i] = simd_multiply_add(sum, sum, results[i]);
            } else {
                results[(first + unit) * shape.vectors + i] = sum;
            }
        }
        tile->next += shape.product == PRODUCT_PAIRED ? 2 : 0;
    }
}

/* Sums the units from `first` on in registers. Returns the values of the next tile. */
SIMD_INLINE const float *multiply_tile(struct block_shape shape, const struct block_layer *layer,
                                       const float *values, size_t first, const struct strip *strip,
                                       floats *results) {
    struct block_tile tile;
    tile.next = values;
    block_tile_start(shape, &tile, strip);
    bool triangular = shape.product == PRODUCT_TRIANGULAR;
    const floats *inputs = strip->inputs;
    const floats *end = inputs + (triangular ? first : layer->inputs) * shape.vectors;
    if (shape.product == PRODUCT_PAIRED) {
        for (size_t steps = layer->inputs / PAIRED_STEP; steps > 0; steps--) {
            block_tile_add_paired(shape, &tile, inputs);
            inputs += PAIRED_STEP * shape.vectors;
        }
    } else if (shape.vectors == STRIP_VECTORS && shape.units == BLOCK_UNITS) {
        UNROLL_SOME
        for (; inputs != end; inputs += shape.vectors) {
            block_tile_add(shape, &tile, 0, inputs);
        }
    }
    for (; inputs != end; inputs += shape.vectors) {
        block_tile_add(shape, &tile, 0, inputs);
    }
    FOR_UP_TO (step, triangular ? shape.units : 0, BLOCK_UNITS) {
        block_tile_add(shape, &tile, step, inputs + step * shape.vectors);
    }
    block_tile_finish(shape, &tile, strip, first, results);
    return tile.next;
}

static const uint32_t exponent_bits = 0xffU << 23;

/* The greatest power of two in each row's inputs, which is infinity unless they are all finite. */
SIMD_INLINE void find_scales(size_t vectors, size_t count, const floats *inputs, floats *scales) {
    FOR_UP_TO (i, vectors, STRIP_VECTORS) {
        scales[i] = simd_repeat(FLT_MIN);
    }
    for (; count > 0; count--, inputs += vectors) {
        FOR_UP_TO (i, vectors, STRIP_VECTORS) {
            scales[i] = simd_max(scales[i], (floats)((words)inputs[i] & exponent_bits));
        }
    }
}

/* Scales the inputs in place. One that is not finite becomes a NaN. */
SIMD_INLINE void prepare_pairs(size_t vectors, size_t count, floats *inputs, struct strip *strip) {
    floats scales[STRIP_VECTORS], products[STRIP_VECTORS];
    floats factors[STRIP_VECTORS], alternating[STRIP_VECTORS];
    find_scales(vectors, count, inputs, scales);
    FOR_UP_TO (i, vectors, STRIP_VECTORS) {
        alternating[i] = factors[i] = (floats)((words)scales[i] ^ exponent_bits); /* 2 / scale */
        products[i] = simd_repeat(0);
    }
    for (; count >= PAIRED_STEP; count -= PAIRED_STEP, inputs += PAIRED_STEP * vectors) {
        FOR_UP_TO (i, vectors, STRIP_VECTORS) {
            inputs[i] *= factors[i];
            inputs[vectors + i] *= alternating[i];
            inputs[2 * vectors + i] *= factors[i];
            products[i] = simd_multiply_add(inputs[i], inputs[vectors + i], products[i]);
            alternating[i] = -alternating[i];
        }
    }
    FOR_UP_TO (i, vectors, STRIP_VECTORS) {
        for (size_t k = 0; k < count; k++) {
            inputs[k * vectors + i] *= k == 1 ? alternating[i] : factors[i];
        }
        strip->scales[i] = scales[i];
        strip->products[i] = products[i];
    }
}

SIMD_INLINE void multiply_tiles(size_t vectors, enum product product,
                                const struct block_layer *layer, floats *inputs, floats *results) {
    const struct block_shape full = {
        vectors, product == PRODUCT_PAIRED ? PAIRED_UNITS : BLOCK_UNITS, product};
    struct strip strip;
    strip.inputs = inputs;
    if (product == PRODUCT_PAIRED) {
        prepare_pairs(vectors, layer->inputs, inputs, &strip);
    }
    const float *values = layer->values;
    size_t done = 0;
    for (; done + full.units <= layer->outputs; done += full.units) {
        values = multiply_tile(full, layer, values, done, &strip, results);
    }
    UNROLL
    for (size_t units = 1; units < BLOCK_UNITS; units++) {
        if (units < full.units && done + units == layer->outputs) {
            const struct block_shape rest = {vectors, units, product};
            multiply_tile(rest, layer, values, done, &strip, results);
        }
    }
}

SIMD_INLINE void multiply_vectors(size_t vectors, enum product product,
                                  const struct block_layer *layer, floats *inputs,
                                  floats *results) {
    UNROLL
    for (size_t constant = 1; constant <= STRIP_VECTORS; constant++) {
        if (vectors == constant) {
            multiply_tiles(constant, product, layer, inputs, results);
        }
    }
}

/* It may spoil the inputs. */
static void multiply_strip(size_t vectors, const struct block_layer *layer, floats *inputs,
                           floats *results) {
    if (CAN_PAIR && layer->product == PRODUCT_PAIRED) {
        multiply_vectors(vectors, PRODUCT_PAIRED, layer, inputs, results);
    } else {
        multiply_vectors(vectors, PRODUCT_PLAIN, layer, inputs, results);
    }
}

static void score_strip(size_t vectors, const struct block_layer *guard, floats *hidden,
                        floats *scores) {
    floats squares[STRIP_VECTORS] = {0};
    multiply_vectors(vectors, PRODUCT_TRIANGULAR, guard, hidden, squares);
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
