/* Runs a network in double precision, carrying beside each value the noise that float would add. */
#include "store/test_vectors.h"

#include "base/network.h"
#include "base/random.h"

#include <math.h>
#include <stdlib.h>

/* Of one sum or activation, relative to the size of its terms: several units of float's last place,
 * for sums in any order and approximate activations. */
static const double rounding = 5e-7;
static const double margin_in_deviations = 16;

struct noisy {
    double value;
    double deviation;
};

static double activate(phasm_activation activation, double x) {
    switch (activation) {
    case PHASM_SILU:
        return x / (1 + exp(-x));
    case PHASM_TANH:
        return tanh(x);
    case PHASM_RELU:
        return fmax(x, 0);
    case PHASM_GELU:
        return 0.5 * x * erfc(-x * M_SQRT1_2);
    case PHASM_SIGMOID:
        return 1 / (1 + exp(-x));
    case PHASM_LINEAR:
        break;
    }
    return x;
}

static struct noisy run_unit(const phasm_layer *layer, size_t unit, const struct noisy *inputs) {
    double sum = (double)layer->biases[unit];
    double magnitude = fabs(sum);
    double variance = 0;
    for (size_t i = 0; i < layer->inputs; i++) {
        double weight = (double)layer->weights[unit * layer->inputs + i];
        sum += weight * inputs[i].value;
        magnitude += fabs(weight * inputs[i].value);
        variance += weight * weight * inputs[i].deviation * inputs[i].deviation;
    }
    double deviation = hypot(sqrt(variance), rounding * magnitude);
    double value = activate(layer->activation, sum);
    double above = fabs(activate(layer->activation, sum + deviation) - value);
    double below = fabs(activate(layer->activation, sum - deviation) - value);
    /* SiLU and GELU multiply an approximate gate by the sum. */
    bool gated = layer->activation == PHASM_SILU || layer->activation == PHASM_GELU;
    double own = rounding * (1 + fabs(gated ? sum : value));
    return (struct noisy){value, hypot(fmax(above, below), own)};
}

/* `values` holds the inputs, and has room for the outputs of every layer after them. */
static const struct noisy *run_network(const phasm_network *network, struct noisy *values) {
    for (size_t i = 0; i < network->layer_count; i++) {
        const phasm_layer *layer = &network->layers[i];
        for (size_t unit = 0; unit < layer->outputs; unit++) {
            values[layer->inputs + unit] = run_unit(layer, unit, values);
        }
        values += layer->inputs;
    }
    return values;
}

bool test_vectors_make(const phasm_network *network, float *inputs, float *outputs,
                       float *margins) {
    size_t units = network_inputs(network);
    for (size_t i = 0; i < network->layer_count; i++) {
        units += network->layers[i].outputs;
    }
    struct noisy *values = calloc(units, sizeof *values);
    if (!values) {
        return false;
    }
    uint64_t random = 0;
    for (size_t test = 0; test < TEST_VECTOR_COUNT; test++) {
        for (size_t i = 0; i < network_inputs(network); i++) {
            *inputs = (float)random_uniform(&random, -1, 1);
            values[i] = (struct noisy){(double)*inputs++, 0};
        }
        const struct noisy *answers = run_network(network, values);
        for (size_t i = 0; i < network_outputs(network); i++) {
            *outputs++ = (float)answers[i].value;
            *margins++ = (float)(margin_in_deviations * answers[i].deviation);
        }
    }
    free(values);
    return true;
}
