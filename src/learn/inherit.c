/* Folds a change of scaling into the first and last layers of a network, and adds units to it. */
#include "learn/inherit.h"

#include "base/network.h"
#include "base/random.h"

#include <math.h>
#include <string.h>

/* In the parent's spreads. Further out, its units are saturated or its answers huge, and random
 * weights are the better start. */
#define FARTHEST_STRETCH 30.0

static bool convert(const struct codec *from, const struct codec *to, enum side side,
                    size_t feature, struct conversion *conversion, struct error *error) {
    if (!codec_convert(from, to, side, feature, conversion)) {
        return FAIL(error, PHASM_ERROR_TRAINING, "has other log scales than the rows call for");
    }
    return fabs(conversion->factor) + fabs(conversion->offset) <= FARTHEST_STRETCH ||
           FAIL(error, PHASM_ERROR_TRAINING, "knows too small a part of the rows' ranges");
}

static bool convert_inputs(phasm_layer *layer, const struct codec *old, const struct codec *new,
                           struct error *error) {
    for (size_t input = 0; input < layer->inputs; input++) {
        struct conversion to_old;
        if (!convert(new, old, SIDE_IN, input, &to_old, error)) {
            return false;
        }
        for (size_t unit = 0; unit < layer->outputs; unit++) {
            float *weight = &layer->weights[unit * layer->inputs + input];
            layer->biases[unit] += (float)((double)*weight * to_old.offset);
            *weight = (float)((double)*weight * to_old.factor);
        }
    }
    return true;
}

static bool convert_outputs(phasm_layer *layer, const struct codec *old, const struct codec *new,
                            struct error *error) {
    for (size_t output = 0; output < layer->outputs; output++) {
        struct conversion to_new;
        if (!convert(old, new, SIDE_OUT, output, &to_new, error)) {
            return false;
        }
        float *weights = layer->weights + output * layer->inputs;
        for (size_t i = 0; i < layer->inputs; i++) {
            weights[i] = (float)((double)weights[i] * to_new.factor);
        }
        layer->biases[output] =
            (float)((double)layer->biases[output] * to_new.factor + to_new.offset);
    }
    return true;
}

phasm_network *inherit_network(const struct model *parent, const struct codec *codec,
                               struct error *error) {
    if (!codec_same_layout(parent->codec, codec)) {
        error_set(error, PHASM_ERROR_TRAINING, "has other categories than the rows");
        return NULL;
    }
    phasm_network *network = network_copy(parent->network);
    if (network ? convert_inputs(network->layers, parent->codec, codec, error) &&
                      convert_outputs(&network->layers[network->layer_count - 1], parent->codec,
                                      codec, error)
                : FAIL_MEMORY(error)) {
        return network;
    }
    network_free(network);
    return NULL;
}

phasm_network *inherit_widened(const phasm_network *network, const size_t *widths, uint64_t seed) {
    phasm_network *wide = network_new(widths, network->layer_count, network->layers[0].activation);
    uint64_t random = random_mix(seed);
    for (size_t i = 0; wide && i < network->layer_count; i++) {
        const phasm_layer *from = &network->layers[i];
        phasm_layer *to = &wide->layers[i];
        memcpy(to->biases, from->biases, from->outputs * sizeof(float));
        for (size_t unit = 0; unit < from->outputs; unit++) {
            memcpy(to->weights + unit * to->inputs, from->weights + unit * from->inputs,
                   from->inputs * sizeof(float));
        }
        if (i + 1 < network->layer_count) {
            network_draw_units(to, from->outputs, true, &random);
        }
    }
    return wide;
}
