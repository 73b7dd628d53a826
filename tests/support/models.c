/* Stores models with known weights. Works from the surrogate's JSON, as another process would. */
#include "support/models.h"

#include "base/network.h"
#include "base/settings.h"
#include "base/text.h"
#include "store/captures.h"
#include "store/model.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct error error;

static void require(bool holds) {
    if (!holds) {
        fprintf(stderr, "cannot store a test model: %s\n", error.text);
        abort();
    }
}

static void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    require(memory != NULL);
    return memory;
}

static struct binding *binding_of(const phasm_surrogate *surrogate, char **folder) {
    size_t length = phasm_describe(surrogate, PHASM_FORMAT_JSON, NULL, 0);
    char *json = zeroed(length, 1);
    phasm_describe(surrogate, PHASM_FORMAT_JSON, json, length + 1);
    struct binding *binding = binding_parse(json, length, &error);
    free(json);
    struct settings settings;
    require(binding && settings_read(&settings, &error));
    char *root = settings_folder(&settings);
    *folder = text_format("%s/%s", root, binding->name);
    free(root);
    return binding;
}

static void store(char *folder, struct binding *binding, struct codec *codec,
                  const phasm_network *network, const phasm_layer *guard) {
    struct model_parts parts = {
        binding, codec, network, {(phasm_layer *)guard, 0.99, .kept = true}, .report = "{}"};
    require(codec && model_save(folder, &parts, &error) > 0);
    codec_free(codec);
    binding_free(binding);
    free(folder);
}

void store_test_model(phasm_surrogate *surrogate, const phasm_network *network, double low,
                      double high) {
    store_guarded_test_model(surrogate, network, NULL, low, high);
}

void store_guarded_test_model(phasm_surrogate *surrogate, const phasm_network *network,
                              const phasm_layer *guard, double low, double high) {
    char *folder = NULL;
    struct binding *binding = binding_of(surrogate, &folder);
    struct codec_array arrays[CODEC_ARRAY_COUNT];
    codec_arrays(NULL, arrays);
    for (size_t i = 0; i < CODEC_ARRAY_COUNT; i++) {
        const char *name = arrays[i].name;
        size_t count = strstr(name, "levels")   ? 0
                       : strstr(name, "input.") ? network_inputs(network)
                       : strstr(name, "output.") || strstr(name, "value.")
                           ? network_outputs(network)
                       : strstr(name, "ranges") ? 4 * binding->variable_count
                       : strstr(name, "counts") ? binding->variable_count + 1
                                                : strstr(name, "values") != NULL;
        double *numbers = zeroed(count, sizeof(double));
        double value = strstr(name, "absolute") ? TEST_MODEL_TOLERANCE
                       : strstr(name, "low")    ? low
                       : strstr(name, "high")   ? high
                                                : strstr(name, "scale") != NULL;
        for (size_t k = 0; k < count; k++) {
            numbers[k] = value;
        }
        if (strstr(name, "counts")) {
            memcpy(&numbers[count - 1], &(int64_t){1}, sizeof(int64_t)); /* one aliasing code: 0 */
        }
        arrays[i].count = count;
        arrays[i].data = numbers;
    }
    store(folder, binding, codec_load(binding, arrays, &error), network, guard);
    for (size_t i = 0; i < CODEC_ARRAY_COUNT; i++) {
        free((void *)arrays[i].data);
    }
}

/* Solves n equations whose last column is the right side. The matrix is positive definite. */
static void eliminate(double *system, size_t n) {
    for (size_t pivot = 0; pivot < n; pivot++) {
        for (size_t row = 0; row < n; row++) {
            double factor = system[row * (n + 1) + pivot] / system[pivot * (n + 1) + pivot];
            for (size_t column = pivot; row != pivot && column <= n; column++) {
                system[row * (n + 1) + column] -= factor * system[pivot * (n + 1) + column];
            }
        }
    }
}

static void fit_output(const struct codec *codec, const struct captures *captures, size_t row_bytes,
                       size_t output, phasm_layer *layer) {
    size_t n = layer->inputs + 1;
    double *system = zeroed(n * (n + 1), sizeof(double));
    float *terms = zeroed(n + 1, sizeof(float)); /* the features, a 1, and the target */
    float *targets = zeroed(2 * layer->outputs, sizeof(float));
    for (size_t r = 0; r < captures->count; r++) {
        const char *row = (const char *)captures->rows + r * row_bytes;
        require(codec_encode(codec, row, terms) == FAULT_NONE);
        codec_targets(codec, row, targets, targets + layer->outputs);
        terms[n - 1] = 1;
        terms[n] = targets[output];
        for (size_t i = 0; targets[layer->outputs + output] > 0 && i < n * (n + 1); i++) {
            system[i] += (double)terms[i / (n + 1)] * (double)terms[i % (n + 1)];
        }
    }
    for (size_t i = 0; i < n; i++) {
        system[i * (n + 2)] += 1e-7; /* one-hots and constants make the matrix singular */
    }
    eliminate(system, n);
    for (size_t i = 0; i < n; i++) {
        float *weight = i < n - 1 ? &layer->weights[output * (n - 1) + i] : &layer->biases[output];
        *weight = (float)(system[i * (n + 1) + n] / system[i * (n + 2)]);
    }
    free(system);
    free(terms);
    free(targets);
}

void store_linear_model(phasm_surrogate *surrogate) {
    char *folder = NULL;
    struct binding *binding = binding_of(surrogate, &folder);
    struct captures captures;
    struct codec_census census;
    require(phasm_flush(surrogate) == PHASM_OK &&
            captures_read(folder, binding, (size_t)1 << 30, &captures, &error));
    struct codec *codec = codec_fit(binding, captures.rows, &captures.count,
                                    (struct codec_options){.default_share = 0.01}, &census, &error);
    require(codec != NULL);
    size_t widths[] = {codec_features(codec, SIDE_IN), codec_features(codec, SIDE_OUT)};
    phasm_network *network = network_new(widths, 1, PHASM_LINEAR);
    require(network != NULL);
    for (size_t output = 0; output < widths[1]; output++) {
        fit_output(codec, &captures, binding->row_bytes, output, network->layers);
    }
    store(folder, binding, codec, network, NULL);
    network_free(network);
    free(captures.rows);
}
