/* Sums one tile of a layer in registers, over the SIMD layer. packing.h describes the layouts. */
#ifndef PHASM_ENGINE_TILE_H
#define PHASM_ENGINE_TILE_H

#include "engine/activations.h"
#include "engine/compact.h"
#include "engine/packing.h"
#include "engine/simd.h"

enum {
    QUADS = LANES / QUAD /* in a vector */
};

/* A constant once inlined, so each form compiles to code of its own. */
struct form {
    enum layout layout;
    size_t vectors;
};

struct tile {
    const floats *biases;
    const floats *next; /* the weights of the next step; in the end, the next tile */
    floats sums[MAX_TILE][QUAD];
};

SIMD_INLINE void tile_start(struct form form, struct tile *tile, const floats *values) {
    tile->biases = values;
    tile->next = values + (has_scales(form.layout) ? 2 : 1) * form.vectors;
    UNROLL
    for (size_t i = 0; i < form.vectors; i++) {
        floats *sums = tile->sums[i];
        sums[0] = has_scales(form.layout) ? simd_repeat(0) : values[i];
        sums[1] = sums[2] = sums[3] = simd_repeat(0);
    }
}

SIMD_INLINE void tile_add_single(struct form form, struct tile *tile, size_t sum, float input) {
    UNROLL
    for (size_t i = 0; i < form.vectors; i++) {
        tile->sums[i][sum] =
            simd_multiply_add(*tile->next++, simd_repeat(input), tile->sums[i][sum]);
    }
}

/* Even and odd inputs have a sum each, which halves the chain that the first activation awaits. */
SIMD_INLINE void tile_add_singles(struct form form, struct tile *tile, const float *inputs,
                                  size_t count) {
    for (; count >= 2; count -= 2) {
        tile_add_single(form, tile, 0, *inputs++);
        tile_add_single(form, tile, 1, *inputs++);
    }
    if (count) {
        tile_add_single(form, tile, 0, *inputs);
    }
}

SIMD_INLINE void tile_load_weights(struct form form, struct tile *tile, floats weights[QUAD]) {
    if (!has_scales(form.layout)) {
        UNROLL
        for (size_t k = 0; k < QUAD; k++) {
            weights[k] = *tile->next++;
        }
        return;
    }
    /* Volatile, or gcc loads each vector again for its second use. */
    const volatile floats *next = tile->next;
    tile->next += step_vectors(form.layout);
    if (form.layout == LAYOUT_SHORTS) {
        UNROLL
        for (size_t k = 0; k < SHORT_WORDS; k++) {
            words both = (words)next[k];
            weights[2 * k] = simd_from_integers(both);
            weights[2 * k + 1] = simd_from_integers(simd_raise_low_halves(both));
        }
        return;
    }
    words stored[COMPACT_WORDS];
    UNROLL
    for (size_t k = 0; k < COMPACT_WORDS; k++) {
        stored[k] = (words)next[k];
        weights[k] = simd_from_integers(stored[k]);
    }
    weights[COMPACT_WORDS] = simd_from_integers(simd_compact_fourth(stored));
}

/* The vectors before `first` have no weights in this step. */
SIMD_INLINE void tile_add_step_from(struct form form, struct tile *tile, size_t first,
                                    floats inputs) {
    UNROLL
    for (size_t i = 0; i < form.vectors; i++) {
        if (i < first) {
            continue;
        }
        floats weights[QUAD];
        tile_load_weights(form, tile, weights);
        UNROLL
        for (size_t k = 0; k < QUAD; k++) {
            tile->sums[i][k] = simd_multiply_add(weights[k], inputs, tile->sums[i][k]);
        }
    }
}

SIMD_INLINE void tile_add_step(struct form form, struct tile *tile, floats inputs) {
    tile_add_step_from(form, tile, 0, inputs);
}

/* In every quad. */
SIMD_INLINE floats sum_of_quads(floats x) {
    UNROLL
    for (size_t distance = 1; distance < QUADS; distance *= 2) {
        x += simd_swap_quads(x, distance);
    }
    return x;
}

SIMD_INLINE floats sum_of_two(struct form form, const floats sums[2]) {
    floats first = form.layout == LAYOUT_SHORTS
                       ? simd_multiply_add(sums[1], simd_repeat(-1 / SHORT_UNIT), sums[0])
                       : sums[0];
    return first + simd_swap_neighbours(sums[1]);
}

SIMD_INLINE floats tile_total(struct form form, const struct tile *tile, size_t vector) {
    const floats *sums = tile->sums[vector];
    if (form.layout == LAYOUT_SINGLES) {
        return sums[0] + sums[1];
    }
    floats total = sum_of_two(form, sums) + simd_swap_pairs(sum_of_two(form, sums + 2));
    if (has_scales(form.layout)) {
        return simd_multiply_add(total, tile->biases[2 * vector + 1], tile->biases[2 * vector]);
    }
    return form.layout == LAYOUT_NARROW ? sum_of_quads(total) : total;
}

SIMD_INLINE void tile_finish(struct form form, const struct tile *tile, phasm_activation activation,
                             floats *results) {
    UNROLL
    for (size_t i = 0; i < form.vectors; i++) {
        results[i] = activate(activation, tile_total(form, tile, i));
    }
}

SIMD_INLINE void tile_store(struct form form, const struct tile *tile, phasm_activation activation,
                            float *results) {
    if (form.layout == LAYOUT_NARROW) {
        floats result = activate(activation, tile_total(form, tile, 0));
        __builtin_memcpy(results, &result, QUAD * sizeof(float));
    } else {
        tile_finish(form, tile, activation, (floats *)results);
    }
}

#endif
