/* Turns a model into a safetensors file. */
#include "store/model_format.h"

#include "base/network.h"
#include "base/text.h"
#include "store/model_entries.h"
#include "store/module_format.h"
#include "store/test_vectors.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    OWN_TENSORS = 5, /* of the guard and the test vectors */
    OWN_METADATA = 8,
};

static char *print_architecture(const phasm_network *network) {
    struct json_writer writer = {0};
    cJSON *root = json_add_object(&writer, NULL, NULL);
    cJSON *layers = json_add_array(&writer, root, "layers");
    for (size_t i = 0; i < network->layer_count; i++) {
        const phasm_layer *layer = &network->layers[i];
        cJSON *entry = json_add_object(&writer, layers, NULL);
        json_add_integer(&writer, entry, "inputs", (int64_t)layer->inputs);
        json_add_integer(&writer, entry, "outputs", (int64_t)layer->outputs);
        json_add_string(&writer, entry, "activation", activation_names[layer->activation]);
    }
    return json_finish(&writer, false);
}

/* What is to be printed, and the memory that it points to. */
struct contents {
    struct tensor *tensors;
    size_t tensor_count;
    struct metadata metadata[OWN_METADATA + MODULE_METADATA];
    size_t metadata_count;
    float *tests;
    char *architecture;
    char needs[64];
    struct number_text promise;
    struct module_entries module;
};

static void add_tensor(struct contents *contents, struct tensor tensor) {
    contents->tensors[contents->tensor_count++] = tensor;
}

static void add_metadata(struct contents *contents, const char *key, const char *value) {
    contents->metadata[contents->metadata_count++] = (struct metadata){key, value};
}

/* False if memory ran out. */
static bool add_network(struct contents *contents, const phasm_network *network,
                        const phasm_layer *guard) {
    size_t inputs = network_inputs(network);
    size_t outputs = network_outputs(network);
    float *tests = contents->tests =
        calloc(TEST_VECTOR_COUNT * (inputs + 2 * outputs), sizeof *tests);
    if (!tests) {
        return false;
    }
    float *answers = tests + TEST_VECTOR_COUNT * inputs;
    float *margins = answers + TEST_VECTOR_COUNT * outputs;
    for (size_t i = 0; i < 2 * network->layer_count; i++) {
        add_tensor(contents, layer_tensor(i / 2, &network->layers[i / 2], i % 2 == 1));
    }
    if (guard) {
        add_tensor(contents, guard_tensor(guard, false));
        add_tensor(contents, guard_tensor(guard, true));
    }
    add_tensor(contents, test_tensor("inputs", TEST_VECTOR_COUNT, inputs, tests));
    add_tensor(contents, test_tensor("outputs", TEST_VECTOR_COUNT, outputs, answers));
    add_tensor(contents, test_tensor("margins", TEST_VECTOR_COUNT, outputs, margins));
    contents->architecture = print_architecture(network);
    add_metadata(contents, "architecture", contents->architecture);
    return contents->architecture && test_vectors_make(network, tests, answers, margins);
}

static char *print_contents(const struct model_parts *parts, const char *binding_json,
                            struct contents *contents, size_t *size) {
    snprintf(contents->needs, sizeof contents->needs, "%s%s%s%s",
             parts->network ? " " FEATURE_DENSE : "", parts->guard.layer ? " " FEATURE_GUARD : "",
             model_needs_torch(parts->module) ? " " FEATURE_MODULE : "",
             model_module_is_raw(parts->module) ? " " FEATURE_RAW : "");
    contents->promise = number_text(parts->guard.promise);
    add_metadata(contents, "format", FORMAT_NAME);
    add_metadata(contents, "version", FORMAT_VERSION);
    add_metadata(contents, "needs", contents->needs + 1);
    add_metadata(contents, "promise", contents->promise.digits);
    add_metadata(contents, "promise_kept",
                 parts->guard.unmeasured ? UNMEASURED
                 : parts->guard.kept     ? "true"
                                         : "false");
    if (parts->network && !add_network(contents, parts->network, parts->guard.layer)) {
        return NULL;
    }
    add_metadata(contents, "binding", binding_json);
    add_metadata(contents, "report", parts->report);
    struct codec_array arrays[CODEC_ARRAY_COUNT];
    codec_arrays(parts->codec, arrays);
    for (size_t i = 0; i < CODEC_ARRAY_COUNT; i++) {
        add_tensor(contents, codec_tensor(&arrays[i]));
    }
    if (parts->module) {
        struct module_entries *module = &contents->module;
        module_list_entries(parts, module);
        for (size_t i = 0; i < MODULE_TENSORS; i++) {
            add_tensor(contents, module->tensors[i]);
        }
        for (size_t i = 0; i < MODULE_METADATA; i++) {
            add_metadata(contents, module->metadata[i].key, module->metadata[i].value);
        }
    }
    return safetensors_print(contents->metadata, contents->metadata_count, contents->tensors,
                             contents->tensor_count, size);
}

char *model_print(const struct model_parts *parts, size_t *size, struct error *error) {
    size_t layers = parts->network ? parts->network->layer_count : 0;
    struct contents contents = {
        .tensors = calloc(2 * layers + OWN_TENSORS + CODEC_ARRAY_COUNT + MODULE_TENSORS,
                          sizeof *contents.tensors)};
    char *binding_json = binding_print(parts->binding, PHASM_FORMAT_JSON);
    char *bytes = contents.tensors && binding_json
                      ? print_contents(parts, binding_json, &contents, size)
                      : NULL;
    if (!bytes) {
        (void)FAIL_MEMORY(error);
    }
    free(contents.tests);
    free(contents.tensors);
    free(contents.architecture);
    free(binding_json);
    return bytes;
}
