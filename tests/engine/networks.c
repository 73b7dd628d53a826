/* Makes test networks, and runs them in double precision. */
#include "networks.h"

#include "base/random.h"
#include "engine/engine.h"
#include "engine/shorts.h"
#include "support/test.h"

#include <math.h>
#include <stdlib.h>

static void fill(float *values, size_t count, double limit, uint64_t *seed) {
    for (size_t i = 0; i < count; i++) {
        values[i] = (float)random_uniform(seed, -limit, limit);
    }
}

phasm_network *random_network(const size_t *widths, phasm_activation activation) {
    uint64_t seed = activation;
    size_t layer_count = 0;
    for (; widths[layer_count + 1]; layer_count++) {
        seed = random_mix(seed + widths[layer_count]);
    }
    phasm_network *network = network_new(widths, layer_count, activation);
    assert_non_null(network);
    for (size_t i = 0; i < layer_count; i++) {
        phasm_layer *layer = &network->layers[i];
        fill(layer->weights, layer->inputs * layer->outputs, sqrt(3 / (double)widths[i]), &seed);
        fill(layer->biases, layer->outputs, 0.5, &seed);
    }
    return network;
}

phasm_network *random_guard(const phasm_network *network) {
    size_t width = network->layers[network->layer_count - 1].inputs;
    phasm_network *guard = NETWORK(PHASM_LINEAR, width, width);
    for (size_t row = 0; row < width; row++) {
        for (size_t column = row + 1; column < width; column++) {
            guard->layers->weights[row * width + column] = 0;
        }
    }
    return guard;
}

float *random_inputs(const phasm_network *network, size_t rows) {
    uint64_t seed = network_parameters(network);
    float *inputs = calloc(rows * network_inputs(network), sizeof *inputs);
    assert_non_null(inputs);
    fill(inputs, rows * network_inputs(network), 2, &seed);
    return inputs;
}

double exact_activation(phasm_activation activation, double x) {
    switch (activation) {
    case PHASM_SILU:
        return x / (1 + exp(-x));
    case PHASM_TANH:
        return tanh(x);
    case PHASM_RELU:
        return fmax(x, 0);
    case PHASM_GELU:
        return x * erfc(-x / sqrt(2)) / 2;
    case PHASM_SIGMOID:
        return 1 / (1 + exp(-x));
    default:
        return x;
    }
}

static void run_layer_exactly(const phasm_layer *layer, const double *inputs, double *outputs) {
    for (size_t row = 0; row < layer->outputs; row++) {
        double sum = (double)layer->biases[row];
        for (size_t column = 0; column < layer->inputs; column++) {
            sum += (double)layer->weights[row * layer->inputs + column] * inputs[column];
        }
        outputs[row] = exact_activation(layer->activation, sum);
    }
}

void run_exactly(const phasm_network *network, const float *inputs, size_t rows, float *outputs) {
    static double values[2][NETWORK_MAX_WIDTH];
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < network_inputs(network); i++) {
            values[0][i] = (double)*inputs++;
        }
        for (size_t i = 0; i < network->layer_count; i++) {
            run_layer_exactly(&network->layers[i], values[i % 2], values[(i + 1) % 2]);
        }
        for (size_t i = 0; i < network_outputs(network); i++) {
            *outputs++ = (float)values[network->layer_count % 2][i];
        }
    }
}

void assert_close(const phasm_network *network, const float *ours, const float *theirs,
                  size_t rows) {
    /* Roundings add up as a random walk over the terms along a path through the network. */
    size_t terms = 16;
    for (size_t i = 0; i < network->layer_count; i++) {
        terms += network->layers[i].inputs;
    }
    float tolerance = 0x1p-23f * sqrtf((float)terms);
    for (size_t i = 0; i < rows * network_outputs(network); i++) {
        if (!(fabsf(ours[i] - theirs[i]) <= tolerance * (1 + fabsf(theirs[i])))) {
            fail_msg("%zu %s layers from %zu over %zu to %zu: value %zu is %.9g, not %.9g",
                     network->layer_count, activation_names[network->layers->activation],
                     network_inputs(network), network->layers->outputs, network_outputs(network), i,
                     (double)ours[i], (double)theirs[i]);
        }
    }
}

void assert_same_results(const phasm_network *network, row_runner *found, row_runner *expected) {
    enum {
        ROWS = 2
    };
    static float ours[ROWS * NETWORK_MAX_WIDTH], theirs[ROWS * NETWORK_MAX_WIDTH];
    float *inputs = random_inputs(network, ROWS);
    found(network, inputs, ROWS, ours);
    expected(network, inputs, ROWS, theirs);
    free(inputs);
    assert_close(network, ours, theirs, ROWS);
}

static phasm_network *with_last(phasm_activation activation, phasm_network *network) {
    network->layers[network->layer_count - 1].activation = activation;
    return network;
}

static phasm_network *in_shorts(phasm_network *network) {
    assert_true(shorts_round(network));
    return network;
}

static void check_and_free(phasm_network **networks, void (*check)(const phasm_network *network)) {
    for (; *networks; networks++) {
        check(*networks);
        network_free(*networks);
    }
}

void for_tile_edges(void (*check)(const phasm_network *network)) {
    static const size_t edges[] = {2, 5, 8, 12, 16, 24, 32, 48, 64, 80, 128};
    for (phasm_activation kind = 0; kind < (int)ACTIVATION_COUNT; kind++) {
        for (size_t i = 0; i < 3 * COUNT(edges); i++) {
            size_t n = edges[i / 3] - 1 + i % 3;
            phasm_network *mixed = NETWORK(kind, 3, n, n, 9);
            mixed->layers[1].activation = (kind + 1) % ACTIVATION_COUNT;
            phasm_network *networks[] = {
                with_last(kind, NETWORK(kind, n, n)),
                with_last(kind, NETWORK(kind, 6, n, 3)),
                NETWORK(kind, n, 20, 1),
                NETWORK(kind, 6, n, n, n, 3),
                NETWORK(kind, 5, 15, n),
                NETWORK(kind, 1, n, 33, n),
                NETWORK(kind, 7, 97, 125, n, n), /* outgrows the L1 cache */
                mixed,
                /* Each size with one activation, to save time. */
                i % ACTIVATION_COUNT == kind ? in_shorts(NETWORK(kind, 97, 125, n, 33, n)) : NULL,
                NULL,
            };
            check_and_free(networks, check);
        }
    }
}

void for_extreme_shapes(void (*check)(const phasm_network *network)) {
    size_t deep[NETWORK_MAX_HIDDEN_LAYERS + 3] = {0};
    for (size_t i = 0; i + 1 < COUNT(deep); i++) {
        deep[i] = 10;
    }
    for (phasm_activation kind = 0; kind < (int)ACTIVATION_COUNT; kind++) {
        phasm_network *networks[] = {
            NETWORK(kind, 3001, 18, 2503), NETWORK(kind, 2, NETWORK_MAX_WIDTH, 2),
            NETWORK(kind, 4000, 1),        NETWORK(kind, 1, 4000),
            random_network(deep, kind),    NULL,
        };
        check_and_free(networks, check);
    }
}

bool cpu_has_kernel(const char *name) {
    phasm_network *network = NETWORK(PHASM_LINEAR, 1, 1);
    struct error error;
    struct engine *engine = engine_new(network, name, &error);
    bool has = engine != NULL;
    engine_free(engine);
    network_free(network);
    return has;
}
