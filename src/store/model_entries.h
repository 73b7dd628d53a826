/* The words and the tensors of a model file, which printing and parsing must agree on. */
#ifndef PHASM_STORE_MODEL_ENTRIES_H
#define PHASM_STORE_MODEL_ENTRIES_H

#include "store/model.h"
#include "store/safetensors.h"

#include <stdio.h>

#define FORMAT_NAME "phasm-model"
#define FORMAT_VERSION "1"
#define FEATURE_DENSE "dense"
#define FEATURE_GUARD "guard"
#define FEATURE_MODULE "module"
#define FEATURE_RAW "raw"
#define UNMEASURED "unmeasured"

/* In torch.nn.Sequential an activation takes every other index. */
static inline struct tensor layer_tensor(size_t index, const phasm_layer *layer, bool biases) {
    struct tensor tensor = {.type = PHASM_FLOAT,
                            .rank = biases ? 1 : 2,
                            .shape = {layer->outputs, layer->inputs},
                            .data = biases ? layer->biases : layer->weights};
    snprintf(tensor.name, sizeof tensor.name, "%zu.%s", 2 * index, biases ? "bias" : "weight");
    return tensor;
}

static inline struct tensor guard_tensor(const phasm_layer *guard, bool biases) {
    struct tensor tensor = layer_tensor(0, guard, biases);
    snprintf(tensor.name, sizeof tensor.name, "guard.%s", biases ? "bias" : "weight");
    return tensor;
}

static inline struct tensor codec_tensor(const struct codec_array *array) {
    struct tensor tensor = {
        .type = array->type, .rank = 1, .shape = {array->count}, .data = array->data};
    snprintf(tensor.name, sizeof tensor.name, "codec.%s", array->name);
    return tensor;
}

static inline struct tensor test_tensor(const char *name, size_t count, size_t width,
                                        const float *data) {
    struct tensor tensor = {.type = PHASM_FLOAT, .rank = 2, .shape = {count, width}, .data = data};
    snprintf(tensor.name, sizeof tensor.name, "test.%s", name);
    return tensor;
}

#endif
