/* Runs a dense network in plain C. */
#include "engine/engine.h"

#include "base/network.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct engine {
    phasm_network *network;
    size_t widest;
};

struct engine *engine_new(const phasm_network *network, const char *kernel, struct error *error) {
    if (kernel && strcmp(kernel, "portable") != 0) {
        error_set(error, PHASM_ERROR_ARGUMENT, "there is no kernel \"%s\"", kernel);
        return NULL;
    }
    struct engine *engine = calloc(1, sizeof *engine);
    if (!engine || !(engine->network = network_copy(network))) {
        free(engine);
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    for (size_t i = 0; i < network->layer_count; i++) {
        if (network->layers[i].outputs > engine->widest) {
            engine->widest = network->layers[i].outputs;
        }
    }
    return engine;
}

void engine_free(struct engine *engine) {
    if (engine) {
        network_free(engine->network);
        free(engine);
    }
}

const char *engine_kernel_name(const struct engine *engine) {
    (void)engine;
    return "portable";
}

size_t engine_scratch_bytes(const struct engine *engine) {
    return (2 * engine->widest * sizeof(float) / ENGINE_ALIGNMENT + 1) * ENGINE_ALIGNMENT;
}

static float activate(phasm_activation activation, float x) {
    switch (activation) {
    case PHASM_SILU:
        return x / (1 + expf(-x));
    case PHASM_TANH:
        return tanhf(x) + (x - x);
    case PHASM_RELU:
        return (x > 0 ? x : 0) + (x - x);
    case PHASM_GELU:
        return 0.5f * x * erfcf(-x * (float)M_SQRT1_2);
    case PHASM_SIGMOID:
        return 1 / (1 + expf(-x)) + (x - x);
    default:
        return x;
    }
}

const float *engine_run(const struct engine *engine, const float *inputs, void *scratch) {
    int saved = errno;
    for (size_t i = 0; i < engine->network->layer_count; i++) {
        const phasm_layer *layer = &engine->network->layers[i];
        float *outputs = (float *)scratch + i % 2 * engine->widest;
        for (size_t row = 0; row < layer->outputs; row++) {
            float sum = layer->biases[row];
            for (size_t column = 0; column < layer->inputs; column++) {
                sum += layer->weights[row * layer->inputs + column] * inputs[column];
            }
            outputs[row] = activate(layer->activation, sum);
        }
        inputs = outputs;
    }
    errno = saved;
    return inputs;
}
