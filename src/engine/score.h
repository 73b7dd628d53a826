/* A guard's score, over the SIMD layer: a triangular layer whose results are squared and summed
 * without leaving the registers. Every input is multiplied by some weight, if only by zero, so one
 * that is not finite spoils the score. */
#ifndef PHASM_ENGINE_SCORE_H
#define PHASM_ENGINE_SCORE_H

#include "engine/tile.h"

SIMD_INLINE floats add_squares(struct form form, const struct tile *tile, floats squares) {
    UNROLL
    for (size_t i = 0; i < form.vectors; i++) {
        floats total = tile_total(form, tile, i);
        squares = simd_multiply_add(total, total, squares);
    }
    return squares;
}

SIMD_INLINE float sum_of_lanes(floats x) {
    x = sum_of_quads(x);
    x += simd_swap_pairs(x);
    return (x + simd_swap_neighbours(x))[0];
}

/* Adds a step to `vector` alone, in the lanes whose inputs lie below the diagonal. */
SIMD_INLINE void add_shared_step(struct tile *tile, size_t vector, size_t distance,
                                 const floats *weights, floats inputs) {
    words below = {0};
    UNROLL
    for (size_t lane = 0; lane < LANES; lane++) {
        size_t quad = lane / QUAD ^ fold_reversal(vector, QUADS);
        below[lane] = (quad ^ distance) < quad ? UINT32_MAX : 0;
    }
    UNROLL
    for (size_t k = 0; k < QUAD; k++) {
        tile->sums[vector][k] =
            simd_multiply_add(weights[k], (floats)((words)inputs & below), tile->sums[vector][k]);
    }
}

/* For a guard of one tile, in LAYOUT_HELD and so folded. */
SIMD_INLINE float score_held(const struct packed_layer *guard, const floats *held, size_t vectors) {
    const struct form form = {LAYOUT_HELD, vectors};
    const floats *shared[QUAD] = {0}; /* by distance, which is below QUADS */
    struct tile tile;
    tile_start(form, &tile, (const floats *)guard->values);
    UNROLL
    for (size_t step = 0; step < vectors * QUADS; step++) {
        size_t vector = step / QUADS, distance = fold_distance(step, vectors, LANES);
        floats inputs = simd_swap_quads(held[vector], step % QUADS);
        if (distance && vector % 2 == 0) {
            shared[distance] = tile.next;
            tile.next += QUAD;
        }
        if (distance) {
            add_shared_step(&tile, vector, distance, shared[distance], inputs);
        }
        tile_add_step_from(form, &tile, distance ? vector + 1 : vector, inputs);
    }
    return sum_of_lanes(add_squares(form, &tile, simd_repeat(0)));
}

/* The tile that begins at vector `first` is a rectangle, then a triangle. Returns the values of the
 * next tile. */
SIMD_INLINE const floats *score_tile(struct form form, const floats *values, size_t first,
                                     const float *hidden, floats *squares) {
    struct tile tile;
    tile_start(form, &tile, values);
    for (size_t step = 0; step < first * QUADS; step++, hidden += QUAD) {
        tile_add_step(form, &tile, simd_repeat_quad(hidden));
    }
    UNROLL
    for (size_t step = 0; step < form.vectors * QUADS; step++) {
        tile_add_step_from(form, &tile, step / QUADS, simd_repeat_quad(hidden + step * QUAD));
    }
    *squares = add_squares(form, &tile, *squares);
    return tile.next;
}

/* For a guard in LAYOUT_QUADS. `hidden` is aligned, and finite padding fills its last vector. */
static float score_any(const struct packed_layer *guard, const float *hidden) {
    const struct form full = {LAYOUT_QUADS, TILE_VECTORS}, single = {LAYOUT_QUADS, 1};
    const floats *values = (const floats *)guard->values;
    floats squares = simd_repeat(0);
    size_t done = 0;
    for (; done + TILE_VECTORS <= guard->vectors; done += TILE_VECTORS) {
        values = score_tile(full, values, done, hidden, &squares);
    }
    for (; done < guard->vectors; done++) {
        values = score_tile(single, values, done, hidden, &squares);
    }
    return sum_of_lanes(squares);
}

#endif
