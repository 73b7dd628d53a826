/* Turns a safetensors file into a model, trusting nothing in the file. */
#include "store/model_format.h"

#include "base/network.h"
#include "base/text.h"
#include "store/model_entries.h"
#include "store/module_format.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_LAYERS = NETWORK_MAX_HIDDEN_LAYERS + 1,
    MAX_TEST_VECTORS = 256,
};

/* The words of "needs" that this version understands. */
static const char *const known_features[] = {FEATURE_DENSE, FEATURE_GUARD, FEATURE_MODULE,
                                             FEATURE_RAW};

#define DAMAGED(...) FAIL(error, PHASM_ERROR_FORMAT, "is damaged: " __VA_ARGS__)

static bool find_text(const struct safetensors *file, const char *key, const char **text,
                      struct error *error) {
    *text = safetensors_metadata(file, key);
    return *text || DAMAGED("its metadata lacks \"%s\"", key);
}

/* Once the words are known to be features, none of which is part of another. */
static bool has_feature(const struct safetensors *file, const char *feature) {
    return strcasestr(safetensors_metadata(file, "needs"), feature) != NULL;
}

static bool check_features(const char *needs, struct error *error) {
    for (const char *word = needs; *word; word += strspn(word, " ")) {
        struct span feature = {word, strcspn(word, " ")};
        if (span_find(feature, known_features, COUNT_OF(known_features)) < 0) {
            return FAIL(error, PHASM_ERROR_FORMAT,
                        "needs the feature \"%.*s\", which phasm " PHASM_VERSION " lacks",
                        feature.length < 60 ? (int)feature.length : 60, word);
        }
        word += feature.length;
    }
    return true;
}

static bool check_format(const struct safetensors *file, bool *too_new, struct error *error) {
    const char *format = safetensors_metadata(file, "format");
    const char *version = NULL;
    const char *needs = NULL;
    if (!format || strcmp(format, FORMAT_NAME) != 0) {
        return FAIL(error, PHASM_ERROR_FORMAT, "is not a phasm model");
    }
    if (!find_text(file, "version", &version, error)) {
        return false;
    }
    if (strcmp(version, FORMAT_VERSION) != 0) {
        *too_new = true;
        return FAIL(error, PHASM_ERROR_FORMAT,
                    "has format version %.20s, but this phasm reads up to " FORMAT_VERSION,
                    version);
    }
    if (!find_text(file, "needs", &needs, error)) {
        return false;
    }
    *too_new = !check_features(needs, error);
    return !*too_new;
}

/* Finds a tensor whose shape is known, and checks that its floats are finite. */
static bool find_floats(const struct safetensors *file, struct tensor *tensor,
                        struct error *error) {
    struct tensor expected = *tensor;
    if (!safetensors_find(file, tensor, error)) {
        return false;
    }
    if (memcmp(tensor->shape, expected.shape, tensor->rank * sizeof *tensor->shape) != 0) {
        return DAMAGED("the tensor %s does not fit the architecture", tensor->name);
    }
    size_t bytes = tensor_bytes(tensor);
    for (size_t offset = 0; offset < bytes; offset += sizeof(float)) {
        /* By its bits, since a signalling NaN would trap in a host that asks for traps. */
        const uint32_t exponent = UINT32_C(0x7f800000);
        uint32_t bits = 0;
        memcpy(&bits, (const char *)tensor->data + offset, sizeof bits);
        if ((bits & exponent) == exponent) {
            return DAMAGED("the tensor %s holds a NaN or infinity", tensor->name);
        }
    }
    return true;
}

struct architecture {
    size_t layer_count;
    size_t widths[MAX_LAYERS + 1];
    phasm_activation activations[MAX_LAYERS];
};

static bool read_layers(const cJSON *document, struct architecture *architecture,
                        struct error *error) {
    struct json root = {.value = document};
    struct json layers = json_member(&root, "layers");
    size_t count = 0;
    for (struct json layer = json_first(&layers); layer.value; json_advance(&layer), count++) {
        size_t inputs = 0;
        size_t outputs = 0;
        int activation = 0;
        if (!json_size(json_member(&layer, "inputs"), &inputs, error) ||
            !json_size(json_member(&layer, "outputs"), &outputs, error) ||
            !json_choice(json_member(&layer, "activation"), activation_names, ACTIVATION_COUNT,
                         &activation, error)) {
            return false;
        }
        size_t widest = layer.value->next ? NETWORK_MAX_WIDTH : CODEC_MAX_FEATURES;
        if (count == MAX_LAYERS || inputs == 0 || outputs == 0 || outputs > widest ||
            (count > 0 && inputs != architecture->widths[count])) {
            return FAIL_JSON(&layer, error, "does not follow the layer before, or passes a limit");
        }
        architecture->widths[count] = inputs;
        architecture->widths[count + 1] = outputs;
        architecture->activations[count] = (phasm_activation)activation;
    }
    architecture->layer_count = count;
    return count > 0 || FAIL_JSON(&layers, error, "must list at least one layer");
}

static bool read_architecture(const struct safetensors *file, const struct codec *codec,
                              struct architecture *architecture, struct error *error) {
    const char *text = NULL;
    if (!find_text(file, "architecture", &text, error)) {
        return false;
    }
    cJSON *document = json_parse(text, strlen(text), error);
    bool valid = document && read_layers(document, architecture, error);
    json_free(document);
    if (!valid) {
        return FAIL_WITHIN(error, "is damaged: in its architecture, ");
    }
    return (architecture->widths[0] == codec_features(codec, SIDE_IN) &&
            (architecture->widths[architecture->layer_count] == codec_features(codec, SIDE_OUT) ||
             has_feature(file, FEATURE_MODULE))) ||
           DAMAGED("its network does not fit its variables");
}

static bool read_network(const struct safetensors *file, struct model *model, struct error *error) {
    struct architecture architecture = {0};
    if (!read_architecture(file, model->codec, &architecture, error)) {
        return false;
    }
    /* Every tensor is found first, so that no more is allocated than the file holds. */
    const void *found[2 * MAX_LAYERS];
    for (size_t i = 0; i < 2 * architecture.layer_count; i++) {
        phasm_layer layer = {.inputs = architecture.widths[i / 2],
                             .outputs = architecture.widths[i / 2 + 1]};
        struct tensor tensor = layer_tensor(i / 2, &layer, i % 2 == 1);
        if (!find_floats(file, &tensor, error)) {
            return false;
        }
        found[i] = tensor.data;
    }
    model->network = network_new(architecture.widths, architecture.layer_count, PHASM_LINEAR);
    if (!model->network) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < 2 * architecture.layer_count; i++) {
        phasm_layer *layer = &model->network->layers[i / 2];
        layer->activation = architecture.activations[i / 2];
        struct tensor tensor = layer_tensor(i / 2, layer, i % 2 == 1);
        memcpy(i % 2 == 1 ? layer->biases : layer->weights, found[i], tensor_bytes(&tensor));
    }
    return true;
}

static bool read_promise(const struct safetensors *file, struct model *model, struct error *error) {
    const char *promise = NULL;
    const char *kept = NULL;
    if (!find_text(file, "promise", &promise, error) ||
        !find_text(file, "promise_kept", &kept, error)) {
        return false;
    }
    model->guard.unmeasured = strcmp(kept, UNMEASURED) == 0;
    model->guard.kept = model->guard.unmeasured || strcmp(kept, "true") == 0;
    return (number_parse(promise, &model->guard.promise) && model->guard.promise > 0 &&
            model->guard.promise < 1) ||
           DAMAGED("its promise is not a share");
}

static bool read_guard(const struct safetensors *file, struct model *model, struct error *error) {
    if (!has_feature(file, FEATURE_GUARD)) {
        return true;
    }
    size_t width = model->network->layers[model->network->layer_count - 1].inputs;
    struct tensor weights = guard_tensor(&(phasm_layer){.inputs = width, .outputs = width}, false);
    struct tensor biases = guard_tensor(&(phasm_layer){.inputs = width, .outputs = width}, true);
    if (!find_floats(file, &weights, error) || !find_floats(file, &biases, error)) {
        return false;
    }
    model->guard_storage = network_new((size_t[]){width, width}, 1, PHASM_LINEAR);
    if (!model->guard_storage) {
        return FAIL_MEMORY(error);
    }
    model->guard.layer = model->guard_storage->layers;
    memcpy(model->guard.layer->weights, weights.data, tensor_bytes(&weights));
    memcpy(model->guard.layer->biases, biases.data, tensor_bytes(&biases));
    for (size_t i = 0; i < width * width; i++) {
        if (i % width > i / width && model->guard.layer->weights[i] != 0) {
            return DAMAGED("its guard is not lower-triangular");
        }
    }
    return true;
}

static bool read_test_values(const struct safetensors *file, struct tensor tensor, float **values,
                             struct error *error) {
    if (!find_floats(file, &tensor, error)) {
        return false;
    }
    *values = malloc(tensor_bytes(&tensor));
    if (!*values) {
        return FAIL_MEMORY(error);
    }
    memcpy(*values, tensor.data, tensor_bytes(&tensor));
    return true;
}

static bool read_tests(const struct safetensors *file, struct model *model, struct error *error) {
    struct tensor first = test_tensor("inputs", 0, 0, NULL);
    if (!safetensors_find(file, &first, error)) {
        return false;
    }
    size_t count = model->test_count = first.shape[0];
    if (count == 0 || count > MAX_TEST_VECTORS) {
        return DAMAGED("it has %zu test vectors", count);
    }
    size_t outputs = network_outputs(model->network);
    first.shape[1] = network_inputs(model->network);
    return read_test_values(file, first, &model->test_inputs, error) &&
           read_test_values(file, test_tensor("outputs", count, outputs, NULL),
                            &model->test_outputs, error) &&
           read_test_values(file, test_tensor("margins", count, outputs, NULL),
                            &model->test_margins, error);
}

static bool read_binding(const struct safetensors *file, const struct binding *binding,
                         struct model *model, struct error *error) {
    const char *text = NULL;
    if (!find_text(file, "binding", &text, error)) {
        return false;
    }
    model->trained = binding_parse(text, strlen(text), error);
    if (!model->trained) {
        error->result = PHASM_ERROR_FORMAT;
        return FAIL_WITHIN(error, "has a binding that cannot be read: ");
    }
    if (binding && !binding_fits(model->trained, binding, error)) {
        error->result = PHASM_ERROR_BINDING;
        return false;
    }
    return true;
}

static bool read_codec(const struct safetensors *file, const struct binding *binding,
                       struct model *model, struct error *error) {
    struct codec_array arrays[CODEC_ARRAY_COUNT];
    codec_arrays(NULL, arrays);
    for (size_t i = 0; i < CODEC_ARRAY_COUNT; i++) {
        struct tensor tensor = codec_tensor(&arrays[i]);
        if (!safetensors_find(file, &tensor, error)) {
            return false;
        }
        arrays[i].count = tensor.shape[0];
        arrays[i].data = tensor.data;
    }
    if (has_feature(file, FEATURE_RAW)) {
        binding = model->without_isos = binding_without_isos(binding, error);
    }
    model->codec = binding ? codec_load(binding, arrays, error) : NULL;
    return model->codec ||
           FAIL_WITHIN(error, "%s", error->result == PHASM_ERROR_BINDING ? "" : "cannot be used: ");
}

static bool read_report(const struct safetensors *file, struct model *model, struct error *error) {
    const char *text = NULL;
    if (!find_text(file, "report", &text, error)) {
        return false;
    }
    cJSON *document = json_parse(text, strlen(text), error);
    bool is_object = json_is(document, cJSON_Object);
    json_free(document);
    if (!is_object) {
        return DAMAGED("its report is not a JSON object");
    }
    model->report = strdup(text);
    return model->report || FAIL_MEMORY(error);
}

static bool read_what_answers(const struct safetensors *file, struct model *model,
                              struct error *error) {
    bool by_module = has_feature(file, FEATURE_MODULE);
    if (!module_read(file, model, error)) {
        return false;
    }
    model->module.lowered = model->module.file.bytes && !by_module;
    if (by_module && !model->module.file.bytes) {
        return DAMAGED("it lacks its module");
    }
    return (by_module && !has_feature(file, FEATURE_DENSE)) ||
           (read_network(file, model, error) && read_guard(file, model, error) &&
            read_tests(file, model, error));
}

bool model_parse(char *bytes, size_t size, const struct binding *binding, struct model *model,
                 bool *too_new, struct error *error) {
    *too_new = false;
    struct safetensors file;
    bool valid = safetensors_parse(bytes, size, &file, error) &&
                 check_format(&file, too_new, error) &&
                 read_binding(&file, binding, model, error) &&
                 read_codec(&file, binding ? binding : model->trained, model, error) &&
                 read_what_answers(&file, model, error) && read_promise(&file, model, error) &&
                 read_report(&file, model, error);
    json_free(file.header);
    return valid;
}
