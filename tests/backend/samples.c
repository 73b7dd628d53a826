/* Makes the tests' networks and rows, and evaluates networks by the textbook formulas. */
#include "samples.h"

#include "base/random.h"
#include "engine/engine.h"

#include <stdlib.h>

enum {
    WIDEST = 256
};

static float *random_floats(size_t count, uint64_t seed) {
    float *values = calloc(count + 1, sizeof(float));
    for (size_t i = 0; values && i < count; i++) {
        values[i] = (float)random_uniform(&seed, -1, 1);
    }
    if (!values) {
        abort();
    }
    return values;
}

struct sample sample_new(size_t count, uint64_t seed) {
    float *inputs = random_floats(count * SAMPLE_INPUTS, seed);
    float *targets = random_floats(count * SAMPLE_OUTPUTS, seed);
    float *weights = random_floats(count * SAMPLE_OUTPUTS, seed);
    for (size_t row = 0; row < count; row++) {
        const float *x = inputs + row * SAMPLE_INPUTS;
        targets[row * SAMPLE_OUTPUTS] = sinf(2 * x[0]) + x[1] * x[2];
        targets[row * SAMPLE_OUTPUTS + 1] = expf(x[0] * x[1]) - x[2] - 1;
        weights[row * SAMPLE_OUTPUTS] = weights[row * SAMPLE_OUTPUTS + 1] = 1;
    }
    return (struct sample){{count, inputs, targets, NULL}, inputs, targets, weights};
}

void sample_free(struct sample *sample) {
    free(sample->inputs);
    free(sample->targets);
    free(sample->weights);
}

phasm_network *sample_network(size_t width, phasm_activation activation) {
    size_t widths[] = {SAMPLE_INPUTS, width, width, SAMPLE_OUTPUTS};
    phasm_network *network = network_new(widths, 3, activation);
    uint64_t random = width;
    for (size_t i = 0; i < network->layer_count; i++) {
        phasm_layer *layer = &network->layers[i];
        double bound = 2 / sqrt((double)layer->inputs);
        for (size_t j = 0; j < layer->inputs * layer->outputs; j++) {
            layer->weights[j] = (float)random_uniform(&random, -bound, bound);
            layer->biases[j % layer->outputs] = (float)random_uniform(&random, -1, 1);
        }
    }
    return network;
}

static double activate(phasm_activation activation, double x) {
    const double results[ACTIVATION_COUNT] = {
        [PHASM_LINEAR] = x,
        [PHASM_SILU] = x / (1 + exp(-x)),
        [PHASM_TANH] = tanh(x),
        [PHASM_RELU] = fmax(x, 0),
        [PHASM_GELU] = x * erfc(-x * M_SQRT1_2) / 2,
        [PHASM_SIGMOID] = 1 / (1 + exp(-x)),
    };
    return results[activation];
}

static void evaluate(const phasm_network *network, const float *inputs, double values[WIDEST]) {
    for (size_t i = 0; i < network_inputs(network); i++) {
        values[i] = (double)inputs[i];
    }
    for (size_t i = 0; i < network->layer_count; i++) {
        const phasm_layer *layer = &network->layers[i];
        double results[WIDEST];
        for (size_t output = 0; output < layer->outputs; output++) {
            double sum = (double)layer->biases[output];
            for (size_t input = 0; input < layer->inputs; input++) {
                sum += (double)layer->weights[output * layer->inputs + input] * values[input];
            }
            results[output] = activate(layer->activation, sum);
        }
        memcpy(values, results, layer->outputs * sizeof(double));
    }
}

double reference_loss(const phasm_network *network, const struct fit_rows *rows) {
    size_t outputs = network_outputs(network);
    double losses = 0;
    double weights = 0;
    for (size_t row = 0; row < rows->count; row++) {
        double values[WIDEST] = {0};
        evaluate(network, rows->inputs + row * network_inputs(network), values);
        for (size_t i = 0; i < outputs; i++) {
            double weight = rows->weights ? (double)rows->weights[row * outputs + i] : 1;
            losses += weight * pow(values[i] - (double)rows->targets[row * outputs + i], 2);
            weights += weight;
        }
    }
    return losses / weights;
}

const phasm_backend *load_plugin(void) {
    struct error error;
    const phasm_backend *backend = backend_load(NULL, &error);
    if (!backend) {
        fail_msg("%s", error.text);
        abort();
    }
    return backend;
}

void assert_runs_as_the_formula(const phasm_network *network, const char *device, size_t rows) {
    struct error error;
    struct backend_model *model = backend_model_new(network, NULL, ON(device), &error);
    assert_non_null(model);
    struct sample sample = sample_new(rows, 1);
    assert_true(backend_model_run(model, sample.inputs, rows, sample.targets, NULL, &error));
    assert_near(sqrt(reference_loss(network, &sample.rows)), 0, 2e-6);
    sample_free(&sample);
    backend_model_free(model);
}

void assert_scores_as_the_engine(const char *device, size_t rows) {
    phasm_network *network = sample_network(8, PHASM_TANH);
    phasm_layer guard = network->layers[1];
    guard.activation = PHASM_LINEAR;
    for (size_t i = 0; i < guard.inputs * guard.outputs; i++) {
        guard.weights[i] = i % guard.inputs > i / guard.inputs ? 0 : guard.weights[i];
    }
    struct error error;
    struct backend_model *model = backend_model_new(network, &guard, ON(device), &error);
    struct engine *engine = engine_new_guarded(network, &guard, NULL, &error);
    assert_true(model && engine);
    size_t bytes = engine_scratch_bytes(engine);
    void *scratch = memset(aligned_alloc(ENGINE_ALIGNMENT, bytes), 0, bytes);
    struct sample sample = sample_new(rows, 1);
    float *scores = sample.weights;
    assert_true(backend_model_run(model, sample.inputs, rows, sample.targets, scores, &error));
    for (size_t row = 0; row < rows; row++) {
        const float *outputs = engine_run(engine, sample.inputs + row * SAMPLE_INPUTS, scratch);
        assert_near(sample.targets[row * SAMPLE_OUTPUTS], outputs[0], 1e-5);
        assert_near(scores[row], engine_score(engine, scratch), 1e-4);
    }
    sample_free(&sample);
    free(scratch);
    engine_free(engine);
    backend_model_free(model);
    network_free(network);
}

struct fit_result fit_or_fail(phasm_network *network, const struct fit_rows *training,
                              const struct fit_rows *held_out, const struct fit_options *options) {
    struct fit_result result;
    struct error error;
    if (!fit_network(network, training, held_out, options, &result, &error)) {
        fail_msg("%s", error.text);
    }
    return result;
}

struct fit_options options_for_steps(size_t steps) {
    struct fit_options options = fit_default_options();
    options.steps = steps;
    return options;
}
