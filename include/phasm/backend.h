/* The C interface between phasm and the plugin that holds libtorch. Programs do not need it. */
#ifndef PHASM_BACKEND_H
#define PHASM_BACKEND_H

#include "phasm.h"

#ifdef __cplusplus
extern "C" {
#endif

/* y = activation(weights x + biases) */
typedef struct phasm_layer {
    size_t inputs;
    size_t outputs;
    phasm_activation activation;
    float *weights; /* outputs rows of inputs, as torch.nn.Linear keeps them */
    float *biases;
} phasm_layer;

typedef struct phasm_network {
    size_t layer_count;
    phasm_layer *layers;
} phasm_network;

#ifdef __cplusplus
}
#endif

#endif
