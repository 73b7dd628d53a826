/* Allocates and measures dense networks. */
#include "base/network.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const activation_names[ACTIVATION_COUNT] = {
    [PHASM_LINEAR] = "linear", [PHASM_SILU] = "silu", [PHASM_TANH] = "tanh",
    [PHASM_RELU] = "relu",     [PHASM_GELU] = "gelu", [PHASM_SIGMOID] = "sigmoid",
};

static phasm_network *new_empty(size_t layer_count) {
    phasm_network *network = calloc(1, sizeof *network + layer_count * sizeof(phasm_layer));
    if (network) {
        network->layer_count = layer_count;
        network->layers = (phasm_layer *)(network + 1);
    }
    return network;
}

static size_t layer_parameters(const phasm_layer *layer) {
    return (layer->inputs + 1) * layer->outputs;
}

/* Weights and biases share one allocation. */
static bool allocate_layer(phasm_layer *layer) {
    layer->weights = calloc(layer_parameters(layer), sizeof(float));
    layer->biases = layer->weights ? layer->weights + layer->inputs * layer->outputs : NULL;
    return layer->weights != NULL;
}

phasm_network *network_new(const size_t *widths, size_t layer_count, phasm_activation activation) {
    phasm_network *network = new_empty(layer_count);
    for (size_t i = 0; network && i < layer_count; i++) {
        phasm_layer *layer = &network->layers[i];
        layer->inputs = widths[i];
        layer->outputs = widths[i + 1];
        layer->activation = i + 1 < layer_count ? activation : PHASM_LINEAR;
        if (!allocate_layer(layer)) {
            network_free(network);
            return NULL;
        }
    }
    return network;
}

phasm_network *network_copy(const phasm_network *network) {
    phasm_network *copy = new_empty(network->layer_count);
    for (size_t i = 0; copy && i < network->layer_count; i++) {
        const phasm_layer *from = &network->layers[i];
        phasm_layer *to = &copy->layers[i];
        *to = *from;
        if (!allocate_layer(to)) {
            network_free(copy);
            return NULL;
        }
        memcpy(to->weights, from->weights, from->inputs * from->outputs * sizeof(float));
        memcpy(to->biases, from->biases, from->outputs * sizeof(float));
    }
    return copy;
}

void network_free(phasm_network *network) {
    for (size_t i = 0; network && i < network->layer_count; i++) {
        free(network->layers[i].weights);
    }
    free(network);
}

void network_draw_units(phasm_layer *layer, size_t first, bool hidden, uint64_t *random) {
    double bound = sqrt(3 / (double)layer->inputs);
    for (size_t i = first * layer->inputs; i < layer->inputs * layer->outputs; i++) {
        layer->weights[i] = (float)random_uniform(random, -bound, bound);
    }
    for (size_t i = first; i < layer->outputs; i++) {
        layer->biases[i] = hidden ? (float)random_uniform(random, -1, 1) : 0;
    }
}

size_t network_inputs(const phasm_network *network) {
    return network->layers[0].inputs;
}

size_t network_outputs(const phasm_network *network) {
    return network->layers[network->layer_count - 1].outputs;
}

size_t network_parameters(const phasm_network *network) {
    size_t count = 0;
    for (size_t i = 0; i < network->layer_count; i++) {
        count += layer_parameters(&network->layers[i]);
    }
    return count;
}
