/* Chooses each layer's layout and packs its weights. */
#include "engine/plan.h"

#include "base/network.h"

#include <stdlib.h>

static size_t divide_up(size_t count, size_t unit) {
    return (count + unit - 1) / unit;
}

static size_t whole_lines(size_t floats) {
    return divide_up(floats, LINE_FLOATS) * LINE_FLOATS;
}

static struct packed_layer lay_out(const phasm_network *network, size_t index, size_t lanes) {
    const phasm_layer *layer = &network->layers[index];
    struct packed_layer packed = {.layout = LAYOUT_QUADS,
                                  .steps = divide_up(layer->inputs, QUAD),
                                  .vectors = divide_up(layer->outputs, lanes),
                                  .activation = layer->activation};
    if (index == 0 && layer->inputs <= FEW_INPUTS) {
        packed.layout = LAYOUT_SINGLES;
        packed.steps = layer->inputs;
    } else if (index + 1 == network->layer_count && layer->outputs <= lanes - QUAD) {
        packed.layout = LAYOUT_NARROW;
        packed.steps = divide_up(layer->inputs, lanes);
        packed.vectors = divide_up(layer->outputs, QUAD);
    }
    return packed;
}

static size_t sums_per_vector(const struct packed_layer *packed) {
    return packed->layout == LAYOUT_SINGLES ? 1 : QUAD;
}

static size_t packed_floats(const struct packed_layer *packed, size_t lanes) {
    return whole_lines(packed->vectors * (1 + packed->steps * sums_per_vector(packed)) * lanes);
}

struct packer {
    const phasm_layer *layer;
    const struct packed_layer *packed;
    size_t lanes;
    float *next;
};

static size_t output_in_lane(const struct packer *packer, size_t vector, size_t lane) {
    return packer->packed->layout == LAYOUT_NARROW ? vector * QUAD + lane % QUAD
                                                   : vector * packer->lanes + lane;
}

static size_t input_in_lane(const struct packer *packer, size_t step, size_t lane) {
    switch (packer->packed->layout) {
    case LAYOUT_SINGLES:
        return step;
    case LAYOUT_QUADS:
        return step * QUAD + lane % QUAD;
    default:
        return step * packer->lanes + lane;
    }
}

static void pack_biases(struct packer *packer, size_t vector) {
    size_t used_lanes = packer->packed->layout == LAYOUT_NARROW ? QUAD : packer->lanes;
    for (size_t lane = 0; lane < packer->lanes; lane++) {
        size_t output = output_in_lane(packer, vector, lane);
        bool inside = lane < used_lanes && output < packer->layer->outputs;
        *packer->next++ = inside ? packer->layer->biases[output] : 0;
    }
}

static void pack_weights(struct packer *packer, size_t vector, size_t step) {
    const phasm_layer *layer = packer->layer;
    for (size_t sum = 0; sum < sums_per_vector(packer->packed); sum++) {
        for (size_t lane = 0; lane < packer->lanes; lane++) {
            size_t output = output_in_lane(packer, vector, lane ^ sum);
            size_t input = input_in_lane(packer, step, lane);
            bool inside = output < layer->outputs && input < layer->inputs;
            *packer->next++ = inside ? layer->weights[output * layer->inputs + input] : 0;
        }
    }
}

static void pack_layer(struct packer *packer, size_t tile_vectors) {
    const struct packed_layer *packed = packer->packed;
    for (size_t first = 0, end; first < packed->vectors; first = end) {
        bool full = packed->layout != LAYOUT_NARROW && packed->vectors - first >= tile_vectors;
        end = first + (full ? tile_vectors : 1);
        for (size_t vector = first; vector < end; vector++) {
            pack_biases(packer, vector);
        }
        for (size_t step = 0; step < packed->steps; step++) {
            for (size_t vector = first; vector < end; vector++) {
                pack_weights(packer, vector, step);
            }
        }
    }
}

/* Layers write to two parts of the scratch in turn. The first writes to the second part, since
 * padded inputs lie in the first. */
static void share_scratch(struct plan *plan, size_t lanes) {
    size_t parts[2] = {whole_lines(plan->inputs), 0};
    for (size_t i = 0; i < plan->layer_count; i++) {
        size_t floats = whole_lines(plan->layers[i].vectors * lanes);
        size_t *part = &parts[(i + 1) % 2];
        *part = floats > *part ? floats : *part;
    }
    for (size_t i = 0; i < plan->layer_count; i += 2) {
        plan->layers[i].offset = parts[0];
    }
    plan->scratch_floats = parts[0] + parts[1];
}

bool plan_pack(struct plan *plan, const phasm_network *network, const struct kernel *kernel) {
    *plan = (struct plan){.layers = calloc(network->layer_count, sizeof *plan->layers),
                          .layer_count = network->layer_count,
                          .inputs = network_inputs(network)};
    if (!plan->layers) {
        return false;
    }
    size_t floats = 0;
    for (size_t i = 0; i < plan->layer_count; i++) {
        plan->layers[i] = lay_out(network, i, kernel->lanes);
        floats += packed_floats(&plan->layers[i], kernel->lanes);
    }
    share_scratch(plan, kernel->lanes);
    float *next = plan->values = aligned_alloc(ENGINE_ALIGNMENT, floats * sizeof(float));
    for (size_t i = 0; next && i < plan->layer_count; i++) {
        struct packed_layer *packed = &plan->layers[i];
        packed->values = next;
        pack_layer(&(struct packer){&network->layers[i], packed, kernel->lanes, next},
                   kernel->tile_vectors);
        next += packed_floats(packed, kernel->lanes);
    }
    return plan->values != NULL;
}

void plan_free(struct plan *plan) {
    free(plan->values);
    free(plan->layers);
}
