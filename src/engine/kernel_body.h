/* The one source of every kernel: runs a packing tile by tile. KERNEL makes its table. */
#ifndef PHASM_ENGINE_KERNEL_BODY_H
#define PHASM_ENGINE_KERNEL_BODY_H

#include "engine/block_body.h"
#include "engine/score.h"
#include "engine/tile.h"

/* ---- Any network: each layer reads the last one's results from the scratch ------------------ */

/* Returns the values of the next tile. */
SIMD_INLINE const floats *run_tile(struct form form, phasm_activation activation,
                                   const floats *values, size_t steps, const float *inputs,
                                   float *results) {
    struct tile tile;
    tile_start(form, &tile, values);
    if (form.layout == LAYOUT_SINGLES) {
        tile_add_singles(form, &tile, inputs, steps);
    } else if (form.layout == LAYOUT_NARROW) {
        for (size_t step = 0; step < steps; step++) {
            tile_add_step(form, &tile, ((const floats *)inputs)[step]);
        }
    } else {
        for (size_t step = 0; step < steps; step++) {
            tile_add_step(form, &tile, simd_repeat_quad(inputs + step * QUAD));
        }
    }
    tile_store(form, &tile, activation, results);
    return tile.next;
}

SIMD_INLINE void run_tiles(enum layout layout, phasm_activation activation,
                           const struct packed_layer *layer, const float *inputs, float *results) {
    const struct form full = {layout, TILE_VECTORS}, single = {layout, 1};
    const floats *values = (const floats *)layer->values;
    size_t steps = layer->steps, left = layer->vectors;
    for (; layout != LAYOUT_NARROW && left >= TILE_VECTORS; left -= TILE_VECTORS) {
        values = run_tile(full, activation, values, steps, inputs, results);
        results += TILE_VECTORS * LANES;
    }
    for (; left > 0; left--) {
        values = run_tile(single, activation, values, steps, inputs, results);
        results += layout == LAYOUT_NARROW ? QUAD : LANES;
    }
}

SIMD_INLINE void run_layer_with(phasm_activation activation, const struct packed_layer *layer,
                                const float *inputs, float *results) {
    if (layer->layout == LAYOUT_QUADS) {
        run_tiles(LAYOUT_QUADS, activation, layer, inputs, results);
    } else if (COMPACTS && layer->layout == LAYOUT_COMPACT) {
        run_tiles(LAYOUT_COMPACT, activation, layer, inputs, results);
    } else if (COMPACTS && layer->layout == LAYOUT_SHORTS) {
        run_tiles(LAYOUT_SHORTS, activation, layer, inputs, results);
    } else if (layer->layout == LAYOUT_SINGLES) {
        run_tiles(LAYOUT_SINGLES, activation, layer, inputs, results);
    } else {
        run_tiles(LAYOUT_NARROW, activation, layer, inputs, results);
    }
}

#define LAYER_CASE(activation)                                                                     \
    case activation:                                                                               \
        run_layer_with(activation, layer, inputs, scratch + layer->offset);                        \
        break;

static const float *run_layers(const struct packed_layer *layer, size_t count, const float *inputs,
                               float *scratch) {
    for (; count > 0; count--, layer++) {
        switch (layer->activation) { FOR_EACH_ACTIVATION(LAYER_CASE) }
        inputs = scratch + layer->offset;
    }
    return inputs;
}

static const float *run_any(const struct packing *packing, const float *inputs, float *scratch) {
    size_t count = packing->layer_count;
    const float *outputs = run_layers(packing->layers, count, inputs, scratch);
    if (packing->guard.values) {
        *scratch = score_any(&packing->guard,
                             count > 1 ? scratch + packing->layers[count - 2].offset : inputs);
    }
    return outputs;
}

/* ---- Hidden layers of one tile each, which never leave the registers ------------------------ */

SIMD_INLINE void run_narrow_on_held(const struct packed_layer *last, const floats *held,
                                    size_t vectors, float *results) {
    const struct form narrow = {LAYOUT_NARROW, 1};
    const floats *values = (const floats *)last->values;
    for (size_t done = 0; done < last->vectors; done++) {
        struct tile tile;
        tile_start(narrow, &tile, values);
        UNROLL
        for (size_t i = 0; i < vectors; i++) {
            tile_add_step(narrow, &tile, held[i]);
        }
        tile_store(narrow, &tile, PHASM_LINEAR, results + done * QUAD);
        values = tile.next;
    }
}

SIMD_INLINE const float *finish_held(const struct packing *packing, const floats *held,
                                     size_t vectors, float *scratch) {
    const struct packed_layer *last = &packing->layers[packing->layer_count - 1];
    float *hidden = scratch + last[-1].offset, *results = scratch + last->offset;
    UNROLL
    for (size_t i = 0; i < vectors; i++) {
        ((floats *)hidden)[i] = held[i];
    }
    bool narrow = last->layout == LAYOUT_NARROW && last->activation == PHASM_LINEAR;
    if (narrow) {
        run_narrow_on_held(last, held, vectors, results);
    }
    if (packing->guard.values) {
        *scratch = score_held(&packing->guard, held, vectors);
    }
    return narrow ? results : run_layers(last, 1, hidden, scratch);
}

SIMD_INLINE const float *run_held(phasm_activation activation, size_t vectors,
                                  const struct packing *packing, const float *inputs,
                                  float *scratch) {
    const struct form first = {LAYOUT_SINGLES, vectors}, middle = {LAYOUT_HELD, vectors};
    floats held[MAX_TILE];
    struct tile tile;
    tile_start(first, &tile, (const floats *)packing->values);
    tile_add_singles(first, &tile, inputs, packing->inputs);
    tile_finish(first, &tile, activation, held);
    for (size_t layer = 2; layer < packing->layer_count; layer++) {
        tile_start(middle, &tile, tile.next);
        UNROLL
        for (size_t step = 0; step < vectors * QUADS; step++) {
            tile_add_step(middle, &tile, simd_swap_quads(held[step / QUADS], step % QUADS));
        }
        tile_finish(middle, &tile, activation, held);
    }
    return finish_held(packing, held, vectors, scratch);
}

#define DEFINE_HELD(activation, vectors)                                                           \
    static const float *held_##activation##_##vectors(const struct packing *packing,               \
                                                      const float *inputs, float *scratch) {       \
        return run_held(activation, vectors, packing, inputs, scratch);                            \
    }
#define DEFINE_HELD_ROW(a) DEFINE_HELD(a, 1) DEFINE_HELD(a, 2) DEFINE_HELD(a, 3) DEFINE_HELD(a, 4)
#define HELD_ROW(a) [a] = {held_##a##_1, held_##a##_2, held_##a##_3, held_##a##_4},

FOR_EACH_ACTIVATION(DEFINE_HELD_ROW)

#define KERNEL(name, pairs)                                                                        \
    {                                                                                              \
        name, LANES, TILE_VECTORS, COMPACTS, pairs, BLOCK_UNITS, run_block, run_any, {             \
            FOR_EACH_ACTIVATION(HELD_ROW)                                                          \
        }                                                                                          \
    }

#endif
