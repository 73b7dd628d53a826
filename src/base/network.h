/* Dense networks as plain arrays: the form that files, the engine and the plugin exchange. */
#ifndef PHASM_BASE_NETWORK_H
#define PHASM_BASE_NETWORK_H

#include <phasm/backend.h>

#include <stdbool.h>
#include <stdint.h>

enum {
    NETWORK_MAX_HIDDEN_LAYERS = 64,
    NETWORK_MAX_WIDTH = 4096, /* of a hidden layer */
    ACTIVATION_COUNT = PHASM_SIGMOID + 1,
};

/* Indexed by phasm_activation. */
extern const char *const activation_names[ACTIVATION_COUNT];

/* A network of zeros whose layer i maps widths[i] values to widths[i + 1]. The last layer is
 * linear. Null when out of memory. */
phasm_network *network_new(const size_t *widths, size_t layer_count, phasm_activation activation);
phasm_network *network_copy(const phasm_network *network);
void network_free(phasm_network *network);

/* Draws the weights of the units from `first` on, so that they keep the variance of their inputs.
 * The biases of hidden units spread their bends over that range; others are zero. */
void network_draw_units(phasm_layer *layer, size_t first, bool hidden, uint64_t *random);

size_t network_inputs(const phasm_network *network);
size_t network_outputs(const phasm_network *network);
size_t network_parameters(const phasm_network *network);

#endif
