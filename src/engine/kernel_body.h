/* The one source of every kernel: runs a plan over the SIMD layer. plan.h describes the layouts.
 *
 * Tiles are small on purpose. While one tile's activation is in flight the CPU sums the next tile,
 * or starts the next layer on the results that it has, so the multipliers seldom wait. */
#ifndef PHASM_ENGINE_KERNEL_BODY_H
#define PHASM_ENGINE_KERNEL_BODY_H

#include "engine/activations.h"
#include "engine/plan.h"
#include "engine/simd.h"

/* Sums stay in registers only if the loops over them are unrolled. */
#if defined(__clang__)
#define UNROLL _Pragma("unroll")
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif

/* All constants wherever it is used, so that each form compiles to a loop of its own. */
struct form {
    enum layout layout;
    phasm_activation activation;
    size_t vectors; /* in a tile */
};

SIMD_INLINE floats load_inputs(struct form form, const float *inputs, size_t step) {
    switch (form.layout) {
    case LAYOUT_SINGLES:
        return simd_repeat(inputs[step]);
    case LAYOUT_QUADS:
        return simd_repeat_quad(inputs + step * QUAD);
    default:
        return ((const floats *)inputs)[step];
    }
}

SIMD_INLINE floats gather_sums(struct form form, const floats sums[QUAD]) {
    if (form.layout == LAYOUT_SINGLES) {
        return sums[0];
    }
    floats total = (sums[0] + simd_swap_neighbours(sums[1])) +
                   simd_swap_pairs(sums[2] + simd_swap_neighbours(sums[3]));
    return form.layout == LAYOUT_NARROW ? simd_add_quads(total) : total;
}

/* Returns the values of the next tile. */
SIMD_INLINE const floats *run_tile(struct form form, const floats *values, size_t steps,
                                   const float *inputs, float *results) {
    const size_t sum_count = form.layout == LAYOUT_SINGLES ? 1 : QUAD;
    floats sums[TILE_VECTORS][QUAD];
    UNROLL
    for (size_t i = 0; i < form.vectors; i++) {
        sums[i][0] = *values++;
        sums[i][1] = sums[i][2] = sums[i][3] = simd_repeat(0);
    }
    size_t step = 0;
    do {
        floats input = load_inputs(form, inputs, step);
        UNROLL
        for (size_t i = 0; i < form.vectors * sum_count; i++) {
            floats *sum = &sums[i / sum_count][i % sum_count];
            *sum = simd_multiply_add(*values++, input, *sum);
        }
    } while (++step < steps);
    UNROLL
    for (size_t i = 0; i < form.vectors; i++) {
        floats result = activate(form.activation, gather_sums(form, sums[i]));
        __builtin_memcpy(results + i * LANES, &result,
                         form.layout == LAYOUT_NARROW ? QUAD * sizeof(float) : sizeof result);
    }
    return values;
}

SIMD_INLINE void run_tiles(enum layout layout, phasm_activation activation,
                           const struct packed_layer *layer, const float *inputs, float *results) {
    const floats *values = (const floats *)layer->values;
    size_t steps = layer->steps, left = layer->vectors;
    for (; layout != LAYOUT_NARROW && left >= TILE_VECTORS; left -= TILE_VECTORS) {
        struct form full = {layout, activation, TILE_VECTORS};
        values = run_tile(full, values, steps, inputs, results);
        results += TILE_VECTORS * LANES;
    }
    for (; left > 0; left--) {
        values = run_tile((struct form){layout, activation, 1}, values, steps, inputs, results);
        results += layout == LAYOUT_NARROW ? QUAD : LANES;
    }
}

SIMD_INLINE void run_layer(phasm_activation activation, const struct packed_layer *layer,
                           const float *inputs, float *results) {
    if (layer->layout == LAYOUT_QUADS) {
        run_tiles(LAYOUT_QUADS, activation, layer, inputs, results);
    } else if (layer->layout == LAYOUT_SINGLES) {
        run_tiles(LAYOUT_SINGLES, activation, layer, inputs, results);
    } else {
        run_tiles(LAYOUT_NARROW, activation, layer, inputs, results);
    }
}

static const float *run_plan(const struct plan *plan, const float *inputs, float *scratch) {
    const struct packed_layer *layer = plan->layers, *end = layer + plan->layer_count;
    for (; layer < end; layer++) {
        float *results = scratch + layer->offset;
        switch (layer->activation) {
        case PHASM_SILU:
            run_layer(PHASM_SILU, layer, inputs, results);
            break;
        case PHASM_TANH:
            run_layer(PHASM_TANH, layer, inputs, results);
            break;
        case PHASM_RELU:
            run_layer(PHASM_RELU, layer, inputs, results);
            break;
        case PHASM_GELU:
            run_layer(PHASM_GELU, layer, inputs, results);
            break;
        case PHASM_SIGMOID:
            run_layer(PHASM_SIGMOID, layer, inputs, results);
            break;
        default:
            run_layer(PHASM_LINEAR, layer, inputs, results);
        }
        inputs = results;
    }
    return inputs;
}

#endif
