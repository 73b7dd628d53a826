/* Chooses each layer's layout and packs its weights. */
#include "engine/packing.h"

#include <stdlib.h>
#include <string.h>

static bool wants_compact(const phasm_network *network, const struct kernel *kernel) {
    return kernel->compacts && shorts_would_pay(network_parameters(network));
}

/* The vectors in every hidden layer if those can stay in registers, and otherwise 0. */
static size_t held_vectors(const phasm_network *network, const struct kernel *kernel) {
    const phasm_layer *first = network->layers, *last = first + network->layer_count - 1;
    size_t vectors = divide_up(first->outputs, kernel->lanes);
    bool held = first < last && first->inputs <= FEW_INPUTS && vectors <= MAX_TILE &&
                !wants_compact(network, kernel);
    for (const phasm_layer *layer = first; held && layer < last; layer++) {
        held = divide_up(layer->outputs, kernel->lanes) == vectors &&
               layer->activation == first->activation;
    }
    return held ? vectors : 0;
}

static struct packed_layer lay_out(const phasm_network *network, size_t index,
                                   const struct kernel *kernel) {
    const phasm_layer *layer = &network->layers[index];
    bool last = index + 1 == network->layer_count;
    struct packed_layer packed = {.layout = LAYOUT_QUADS,
                                  .steps = divide_up(layer->inputs, QUAD),
                                  .vectors = divide_up(layer->outputs, kernel->lanes),
                                  .activation = layer->activation};
    if (index == 0 && layer->inputs <= FEW_INPUTS) {
        packed.layout = LAYOUT_SINGLES;
        packed.steps = layer->inputs;
    } else if (last && (layer->outputs <= QUAD || layer->outputs <= kernel->lanes - QUAD)) {
        packed.layout = LAYOUT_NARROW;
        packed.steps = divide_up(layer->inputs, kernel->lanes);
        packed.vectors = divide_up(layer->outputs, QUAD);
    } else if (!last && held_vectors(network, kernel)) {
        packed.layout = LAYOUT_HELD;
        packed.steps = packed.vectors * kernel->lanes / QUAD;
    } else if (wants_compact(network, kernel) && shorts_hold(layer)) {
        packed.layout = LAYOUT_SHORTS;
    } else if (index > 0 && wants_compact(network, kernel) && compact_suits(layer)) {
        packed.layout = LAYOUT_COMPACT;
    }
    return packed;
}

/* Always in floats: a guard's weights are large, and cancel. */
static struct packed_layer lay_out_guard(const phasm_layer *guard, bool held, size_t lanes) {
    size_t vectors = divide_up(guard->outputs, lanes);
    return (struct packed_layer){.layout = held ? LAYOUT_HELD : LAYOUT_QUADS,
                                 .steps = vectors * lanes / QUAD,
                                 .vectors = vectors,
                                 .triangular = true};
}

static bool is_folded(const struct packed_layer *packed) {
    return packed->triangular && packed->layout == LAYOUT_HELD;
}

static bool shares_step(const struct packed_layer *packed, size_t vector, size_t step,
                        size_t lanes) {
    return is_folded(packed) && step * QUAD / lanes == vector &&
           fold_distance(step, packed->vectors, lanes) != 0;
}

static bool stores_step(const struct packed_layer *packed, size_t vector, size_t step,
                        size_t lanes) {
    bool is_zero = packed->triangular && step * QUAD / lanes > vector;
    return !is_zero && !(vector % 2 && shares_step(packed, vector, step, lanes));
}

static size_t packed_floats(const struct packed_layer *packed, size_t lanes) {
    size_t vectors = 0;
    for (size_t i = 0; i < packed->vectors; i++) {
        size_t steps = 0;
        for (size_t step = 0; step < packed->steps; step++) {
            steps += stores_step(packed, i, step, lanes);
        }
        vectors += (has_scales(packed->layout) ? 2 : 1) + steps * step_vectors(packed->layout);
    }
    return vectors * lanes;
}

struct packer {
    const phasm_layer *layer;
    const struct packed_layer *packed;
    size_t lanes;
    float *next;
    float scales[MAX_TILE][LINE_FLOATS]; /* of the tile's rows, if the layout has them */
};

static size_t output_in_lane(const struct packer *packer, size_t vector, size_t lane) {
    if (is_folded(packer->packed)) {
        lane ^= fold_reversal(vector, packer->lanes / QUAD) * QUAD;
    }
    return packer->packed->layout == LAYOUT_NARROW ? vector * QUAD + lane % QUAD
                                                   : vector * packer->lanes + lane;
}

static size_t input_in_lane(const struct packer *packer, size_t step, size_t lane) {
    switch (packer->packed->layout) {
    case LAYOUT_SINGLES:
        return step;
    case LAYOUT_HELD:
        return step * QUAD ^ lane;
    case LAYOUT_NARROW:
        return step * packer->lanes + lane;
    default:
        return step * QUAD + lane % QUAD;
    }
}

static float weight_at(const struct packer *packer, size_t vector, size_t step, size_t sum,
                       size_t lane) {
    const phasm_layer *layer = packer->layer;
    size_t output = output_in_lane(packer, vector, lane ^ sum);
    size_t input = input_in_lane(packer, step, lane);
    bool inside = output < layer->outputs && input < layer->inputs;
    return inside ? layer->weights[output * layer->inputs + input] : 0;
}

static void pack_biases(struct packer *packer, size_t vector) {
    size_t used_lanes = packer->packed->layout == LAYOUT_NARROW ? QUAD : packer->lanes;
    for (size_t lane = 0; lane < packer->lanes; lane++) {
        size_t output = output_in_lane(packer, vector, lane);
        bool inside = lane < used_lanes && output < packer->layer->outputs;
        *packer->next++ = inside ? packer->layer->biases[output] : 0;
    }
}

static void pack_scales(struct packer *packer, size_t vector) {
    float (*scale_of)(const phasm_layer *, size_t) =
        packer->packed->layout == LAYOUT_SHORTS ? shorts_scale : compact_scale;
    for (size_t lane = 0; lane < packer->lanes; lane++) {
        size_t output = output_in_lane(packer, vector, lane);
        float scale = output < packer->layer->outputs ? scale_of(packer->layer, output) : 0;
        *packer->next++ = packer->scales[vector % MAX_TILE][lane] = scale;
    }
}

static void pack_weights(struct packer *packer, size_t vector, size_t step) {
    size_t sums = packer->packed->layout == LAYOUT_SINGLES ? 1 : QUAD;
    size_t quads = packer->lanes / QUAD;
    bool shared = shares_step(packer->packed, vector, step, packer->lanes);
    size_t partner_step = (step + quads) ^ fold_reversal(vector + 1, quads);
    for (size_t sum = 0; sum < sums; sum++) {
        for (size_t lane = 0; lane < packer->lanes; lane++) {
            float own = weight_at(packer, vector, step, sum, lane);
            *packer->next++ =
                shared && own == 0 ? weight_at(packer, vector + 1, partner_step, sum, lane) : own;
        }
    }
}

static void pack_integers(struct packer *packer, size_t vector, size_t step) {
    enum layout layout = packer->packed->layout;
    for (size_t lane = 0; lane < packer->lanes; lane++) {
        double weights[QUAD];
        for (size_t sum = 0; sum < QUAD; sum++) {
            double scale = (double)packer->scales[vector % MAX_TILE][lane ^ sum];
            weights[sum] =
                scale > 0 ? (double)weight_at(packer, vector, step, sum, lane) / scale : 0;
        }
        uint32_t words[COMPACT_WORDS];
        (layout == LAYOUT_SHORTS ? shorts_encode : compact_encode)(weights, words);
        for (size_t i = 0; i < step_vectors(layout); i++) {
            memcpy(&packer->next[i * packer->lanes + lane], &words[i], sizeof *words);
        }
    }
    packer->next += step_vectors(layout) * packer->lanes;
}

static void pack_tile(struct packer *packer, size_t first, size_t end) {
    bool scaled = has_scales(packer->packed->layout);
    for (size_t vector = first; vector < end; vector++) {
        pack_biases(packer, vector);
        if (scaled) {
            pack_scales(packer, vector);
        }
    }
    for (size_t step = 0; step < packer->packed->steps; step++) {
        for (size_t vector = first; vector < end; vector++) {
            if (stores_step(packer->packed, vector, step, packer->lanes)) {
                (scaled ? pack_integers : pack_weights)(packer, vector, step);
            }
        }
    }
}

static void pack_layer(struct packer *packer, const phasm_layer *layer, struct packed_layer *packed,
                       size_t tile_vectors) {
    packer->layer = layer;
    packer->packed = packed;
    packed->values = packer->next;
    for (size_t first = 0, end; first < packed->vectors; first = end) {
        bool full = packed->layout != LAYOUT_NARROW && packed->vectors - first >= tile_vectors;
        end = first + (full ? tile_vectors : 1);
        pack_tile(packer, first, end);
    }
}

/* Layers write to two parts of the scratch in turn. The first writes to the second part, since
 * padded inputs lie in the first. */
static void share_scratch(struct packing *packing, size_t lanes) {
    size_t parts[2] = {whole_lines(packing->inputs), 0};
    for (size_t i = 0; i < packing->layer_count; i++) {
        size_t floats = whole_lines(packing->layers[i].vectors * lanes);
        size_t *part = &parts[(i + 1) % 2];
        *part = floats > *part ? floats : *part;
    }
    for (size_t i = 0; i < packing->layer_count; i++) {
        packing->layers[i].offset = PADDED_INPUTS + (i % 2 ? 0 : parts[0]);
    }
    packing->scratch_floats = PADDED_INPUTS + parts[0] + parts[1];
}

bool packing_make(struct packing *packing, const phasm_network *network, const phasm_layer *guard,
                  const struct kernel *kernel) {
    size_t held = held_vectors(network, kernel), count = network->layer_count;
    *packing = (struct packing){
        .run = held ? kernel->run_held[network->layers->activation][held - 1] : kernel->run_any,
        .layers = calloc(count, sizeof *packing->layers),
        .layer_count = count,
        .inputs = network_inputs(network),
        .pads_inputs = network_inputs(network) > FEW_INPUTS || (guard && count == 1)};
    if (!packing->layers) {
        return false;
    }
    if (guard) {
        packing->guard = lay_out_guard(guard, held > 0, kernel->lanes);
    }
    size_t floats = packed_floats(&packing->guard, kernel->lanes);
    for (size_t i = 0; i < count; i++) {
        packing->layers[i] = lay_out(network, i, kernel);
        floats += packed_floats(&packing->layers[i], kernel->lanes);
    }
    share_scratch(packing, kernel->lanes);
    packing->values = aligned_alloc(ENGINE_ALIGNMENT, whole_lines(floats) * sizeof(float));
    if (!packing->values) {
        return false;
    }
    struct packer packer = {.lanes = kernel->lanes, .next = packing->values};
    size_t hidden_tile = held ? held : kernel->tile_vectors;
    for (size_t i = 0; i < count; i++) {
        pack_layer(&packer, &network->layers[i], &packing->layers[i],
                   i + 1 < count ? hidden_tile : kernel->tile_vectors);
    }
    if (guard) {
        pack_layer(&packer, guard, &packing->guard, hidden_tile);
    }
    return true;
}

void packing_free(struct packing *packing) {
    free(packing->values);
    free(packing->layers);
}
