/* Fills networks and guards with seeded weights. */
#include "common/networks.h"

#include "base/random.h"
#include "common/peers.h"

#include <math.h>
#include <stdio.h>

static phasm_network *new_or_complain(const size_t *widths, size_t layer_count) {
    phasm_network *network = network_new(widths, layer_count, PHASM_TANH);
    if (!network) {
        fputs("out of memory\n", stderr);
    }
    return network;
}

static void fill(float *values, size_t count, double limit, uint64_t *seed) {
    for (size_t i = 0; i < count; i++) {
        values[i] = (float)random_uniform(seed, -limit, limit);
    }
}

/* Weights of variance 1 / inputs keep every layer's values near 1, as in a trained network. */
phasm_network *random_network(size_t depth, size_t width) {
    size_t widths[NETWORK_MAX_HIDDEN_LAYERS + 2] = {INPUTS};
    for (size_t i = 1; i <= depth; i++) {
        widths[i] = width;
    }
    widths[depth + 1] = OUTPUTS;
    phasm_network *network = new_or_complain(widths, depth + 1);
    uint64_t seed = 1;
    for (size_t i = 0; network && i <= depth; i++) {
        phasm_layer *layer = &network->layers[i];
        fill(layer->weights, layer->inputs * layer->outputs, sqrt(3 / (double)layer->inputs),
             &seed);
        fill(layer->biases, layer->outputs, 0.5, &seed);
    }
    return network;
}

/* A row has at most width + 1 terms, none above the limit, and the score squares width of them. */
phasm_network *random_guard(const phasm_network *network) {
    size_t width = network->layers[network->layer_count - 1].inputs;
    phasm_network *guard = new_or_complain((size_t[]){width, width}, 1);
    double limit = 1 / ((double)(width + 1) * sqrt((double)width));
    uint64_t seed = 3;
    for (size_t row = 0; guard && row < width; row++) {
        fill(guard->layers->weights + row * width, row + 1, limit, &seed);
        fill(guard->layers->biases + row, 1, limit, &seed);
    }
    return guard;
}
