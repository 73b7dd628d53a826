/* Runs a block of rows, over the SIMD layer. A strip of `vectors` holds feature f in the vectors
 * from f * vectors on. Every lane meets the same operations in the same order. */
#ifndef PHASM_ENGINE_BLOCK_BODY_H
#define PHASM_ENGINE_BLOCK_BODY_H

#include "engine/activations.h"
#include "engine/packing.h"

enum {
    BLOCK_VECTORS = ENGINE_BLOCK_ROWS / LANES
};

/* Sums `units` outputs in registers. Returns the values of the next tile. */
SIMD_INLINE const float *multiply_tile(size_t vectors, size_t units, const float *values,
                                       size_t steps, const floats *inputs, floats *results) {
    floats sums[BLOCK_UNITS][STRIP_VECTORS];
    UNROLL
    for (size_t unit = 0; unit < units; unit++) {
        UNROLL
        for (size_t i = 0; i < vectors; i++) {
            sums[unit][i] = simd_repeat(values[unit]);
        }
    }
    values += units;
    for (size_t step = 0; step < steps; step++, values += units, inputs += vectors) {
        UNROLL
        for (size_t unit = 0; unit < units; unit++) {
            floats weight = simd_repeat(values[unit]);
            UNROLL
            for (size_t i = 0; i < vectors; i++) {
                sums[unit][i] = simd_multiply_add(weight, inputs[i], sums[unit][i]);
            }
        }
    }
    UNROLL
    for (size_t unit = 0; unit < units; unit++) {
        UNROLL
        for (size_t i = 0; i < vectors; i++) {
            results[unit * vectors + i] = sums[unit][i];
        }
    }
    return values;
}

SIMD_INLINE void multiply_tiles(size_t vectors, const struct block_layer *layer,
                                const floats *inputs, floats *results) {
    const float *values = layer->values;
    size_t done = 0;
    for (; done + BLOCK_UNITS <= layer->outputs; done += BLOCK_UNITS) {
        size_t steps = block_tile_inputs(layer, done, BLOCK_UNITS);
        values = multiply_tile(vectors, BLOCK_UNITS, values, steps, inputs, results);
        results += BLOCK_UNITS * vectors;
    }
    UNROLL
    for (size_t units = 1; units < BLOCK_UNITS; units++) {
        if (done + units == layer->outputs) {
            multiply_tile(vectors, units, values, layer->inputs, inputs, results);
        }
    }
}

static void multiply_strip(size_t vectors, const struct block_layer *layer, const floats *inputs,
                           floats *results) {
    UNROLL
    for (size_t constant = 1; constant <= STRIP_VECTORS; constant++) {
        if (vectors == constant) {
            multiply_tiles(constant, layer, inputs, results);
        }
    }
}

SIMD_INLINE void activate_each(phasm_activation activation, floats *values, size_t count) {
    for (size_t i = 0; activation != PHASM_LINEAR && i < count; i++) {
        values[i] = activate(activation, values[i]);
    }
}

#define STRIP_CASE(activation)                                                                     \
    case activation:                                                                               \
        activate_each(activation, values, count);                                                  \
        break;

static void activate_strip(phasm_activation activation, floats *values, size_t count) {
    switch (activation) { FOR_EACH_ACTIVATION(STRIP_CASE) }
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

static void sum_squares(size_t vectors, size_t features, const floats *strip, floats *sums) {
    for (size_t i = 0; i < vectors; i++) {
        floats sum = simd_repeat(0);
        for (size_t feature = 0; feature < features; feature++) {
            floats value = strip[feature * vectors + i];
            sum = simd_multiply_add(value, value, sum);
        }
        sums[i] = sum;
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
            multiply_strip(vectors, &engine->guard, inputs, results);
            sum_squares(vectors, last->inputs, results,
                        (floats *)(scratch + engine->scores) + first);
        }
        multiply_strip(vectors, layer, inputs, results);
        activate_strip(layer->activation, results, layer->outputs * vectors);
        floats *spent = inputs;
        inputs = results;
        results = spent;
    }
    copy_strip(vectors, last->outputs, inputs, vectors,
               (floats *)(scratch + engine->outputs) + first, BLOCK_VECTORS);
}

static void run_block(const struct block_engine *engine, size_t rows, float *scratch) {
    size_t vectors = divide_up(rows, LANES);
    for (size_t first = 0; first < vectors; first += STRIP_VECTORS) {
        size_t left = vectors - first;
        run_strip(engine, first, left < STRIP_VECTORS ? left : STRIP_VECTORS, scratch);
    }
}

#endif
