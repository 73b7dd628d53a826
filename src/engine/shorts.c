/* Rounds weights to what 16 bits hold, recognises such weights, and encodes them. */
#include "engine/shorts.h"

#include "base/network.h"
#include "engine/compact.h"

#include <math.h>

enum {
    L1_FLOATS = (48 << 10) / sizeof(float), /* the largest L1 cache of an x86 CPU */
    FEW_UNITS = 16, /* a layer with no more inputs, or no more outputs, has little to save */
};

/* The least power of two in which the row's weights count up to INT16_MAX at most. */
static double step_of(const phasm_layer *layer, size_t row) {
    int exponent = 0;
    double fraction = frexp(largest_in_row(layer, row) / INT16_MAX, &exponent);
    return ldexp(1, fraction == 0.5 ? exponent - 1 : exponent);
}

float shorts_scale(const phasm_layer *layer, size_t row) {
    return (float)(step_of(layer, row) / (double)SHORT_UNIT);
}

static double nearest(float weight, double step) {
    return round((double)weight / step) * step;
}

bool shorts_hold(const phasm_layer *layer) {
    bool holds = true;
    for (size_t row = 0; holds && row < layer->outputs; row++) {
        const float *weights = layer->weights + row * layer->inputs;
        double step = step_of(layer, row);
        holds = isnormal(shorts_scale(layer, row));
        for (size_t i = 0; holds && i < layer->inputs; i++) {
            holds = isfinite(weights[i]) && nearest(weights[i], step) == (double)weights[i];
        }
    }
    return holds;
}

bool shorts_would_pay(size_t parameters) {
    return parameters > L1_FLOATS;
}

static void round_layer(phasm_layer *layer) {
    for (size_t row = 0; row < layer->outputs; row++) {
        float *weights = layer->weights + row * layer->inputs;
        double step = step_of(layer, row);
        for (size_t i = 0; i < layer->inputs; i++) {
            weights[i] = (float)nearest(weights[i], step);
        }
    }
}

bool shorts_round(phasm_network *network) {
    bool pays = shorts_would_pay(network_parameters(network));
    bool any = false;
    for (size_t i = 0; pays && i < network->layer_count; i++) {
        if (network->layers[i].inputs > FEW_UNITS && network->layers[i].outputs > FEW_UNITS) {
            round_layer(&network->layers[i]);
            any = true;
        }
    }
    return any;
}

void shorts_encode(const double weights[2 * SHORT_WORDS], uint32_t words[SHORT_WORDS]) {
    for (size_t i = 0; i < SHORT_WORDS; i++) {
        words[i] = (uint32_t)(int32_t)(weights[2 * i] + weights[2 * i + 1] / (double)SHORT_UNIT);
    }
}
