/* Turns a module into a dense network. The plugin proves that it is a chain of affine maps, and
 * each map's weights are read off its answers, in double, to a step along each input. */
#include "backend/module_parts.h"

#include "base/network.h"
#include "engine/engine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Far beyond any float, so that the weight of an input in large units is not lost beside a bias. */
#define STEP 0x1p200
/* Beyond this, a float resolves a sum that cancels the bias no better than to 1e-4. */
#define LARGEST_FIRST_BIAS 1e3F

enum {
    STEPS_AT_ONCE = 61 /* an unlikely width, so that a batch axis which is not the first shows */
};

struct lowering {
    const struct module *module;
    const struct module_request *request;
    struct codec_scaling in;
    struct codec_scaling out;
    phasm_layer layers[NETWORK_MAX_HIDDEN_LAYERS + 1];
    phasm_network network; /* of those */
};

/* One affine map. A row holds the module's input values and then, after the first map, its own. */
struct cut {
    struct module module;
    struct slot slot;
    phasm_layer *layer;
    size_t steps; /* the inputs that it has */
    double *rows;
    double *origin; /* its answer where the layer's inputs are 0; then those to the steps */
};

static bool feed_cut(const struct lowering *l, struct cut *cut, struct error *why_not) {
    phasm_backend_feed *feed = &cut->module.feed;
    const phasm_backend_feed *whole = &l->module->feed;
    feed->doubles = true;
    feed->least_rows = whole->most_rows == SIZE_MAX ? STEPS_AT_ONCE : whole->least_rows;
    feed->most_rows = whole->most_rows == SIZE_MAX ? STEPS_AT_ONCE : 1;
    if (!(feed->arguments = calloc(whole->argument_count + 1, sizeof *feed->arguments))) {
        return FAIL_MEMORY(why_not);
    }
    memcpy(feed->arguments, whole->arguments, whole->argument_count * sizeof *feed->arguments);
    if (cut->layer > l->layers) {
        feed->arguments[feed->argument_count++] =
            (phasm_backend_argument){whole->width, cut->steps, 1, {cut->steps}};
        feed->width += cut->steps;
    }
    cut->rows = calloc(STEPS_AT_ONCE * feed->width, sizeof *cut->rows);
    for (size_t i = 0; cut->rows && i < STEPS_AT_ONCE; i++) {
        memcpy(cut->rows + i * feed->width, l->in.centers, whole->width * sizeof *cut->rows);
    }
    return cut->rows || FAIL_MEMORY(why_not);
}

static bool size_layer(const struct lowering *l, struct cut *cut, struct error *why_not) {
    phasm_layer *layer = cut->layer;
    layer->outputs = codec_features(l->request->codec, SIDE_OUT);
    if (layer->activation != PHASM_LINEAR) {
        if (!module_count_values(&cut->module, cut->rows, &layer->outputs, why_not)) {
            return false;
        }
        if (layer->outputs == 0 || layer->outputs > NETWORK_MAX_WIDTH) {
            return FAIL(why_not, PHASM_ERROR_BACKEND,
                        "has a layer that is not a row of at most %d values", NETWORK_MAX_WIDTH);
        }
        cut->slot.count = layer->outputs;
        cut->module.reading = (struct reading){&cut->slot, 1, layer->outputs, 0};
    }
    layer->weights = calloc(layer->inputs * layer->outputs, sizeof *layer->weights);
    layer->biases = calloc(layer->outputs, sizeof *layer->biases);
    cut->origin = calloc((STEPS_AT_ONCE + 1) * layer->outputs, sizeof *cut->origin);
    return (layer->weights && layer->biases && cut->origin) || FAIL_MEMORY(why_not);
}

/* The last layer gives features. */
static float scaled(const struct lowering *l, const phasm_layer *layer, size_t output,
                    double value) {
    double scale = layer->activation == PHASM_LINEAR ? l->out.scales[output] : 1;
    return scale != 0 ? (float)(value / scale) : 0;
}

/* Reads the weights of `count` inputs, from `first` on. */
static bool take_steps(const struct lowering *l, const struct cut *cut, size_t first, size_t count,
                       struct error *why_not) {
    size_t width = cut->module.feed.width;
    size_t outputs = cut->module.reading.width;
    bool hidden = cut->layer > l->layers;
    double *diagonal = cut->rows + (width - cut->steps) + first;
    double *answers = cut->origin + outputs;
    for (size_t i = 0; i < count; i++) {
        diagonal[i * (width + 1)] += STEP * (hidden ? 1 : l->in.scales[first + i]);
    }
    if (!module_run(&cut->module, count, cut->rows, answers, NULL, why_not)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        diagonal[i * (width + 1)] = hidden ? 0 : l->in.centers[first + i];
        for (size_t j = 0; j < outputs; j++) {
            cut->layer->weights[j * cut->layer->inputs + first + i] =
                scaled(l, cut->layer, j, (answers[i * outputs + j] - cut->origin[j]) / STEP);
        }
    }
    return true;
}

static bool read_weights(const struct lowering *l, const struct cut *cut, struct error *why_not) {
    bool read = module_run(&cut->module, 1, cut->rows, cut->origin, NULL, why_not);
    for (size_t j = 0; read && j < cut->module.reading.width; j++) {
        double center = cut->layer->activation == PHASM_LINEAR ? l->out.centers[j] : 0;
        cut->layer->biases[j] = scaled(l, cut->layer, j, cut->origin[j] - center);
    }
    for (size_t first = 0; read && first < cut->steps; first += STEPS_AT_ONCE) {
        size_t left = cut->steps - first;
        read = take_steps(l, cut, first, left < STEPS_AT_ONCE ? left : STEPS_AT_ONCE, why_not);
    }
    return read;
}

static bool add_layer(struct lowering *l, struct error *why_not) {
    size_t index = l->network.layer_count++;
    phasm_layer *layer = &l->layers[index];
    layer->inputs = index ? layer[-1].outputs : codec_features(l->request->codec, SIDE_IN);
    struct cut cut = {.module = *l->module,
                      .layer = layer,
                      .steps = index ? layer->inputs : l->module->feed.width};
    const phasm_backend *backend = l->module->backend;
    phasm_backend_error failure;
    cut.module.loaded = backend->module_cut(l->module->loaded, index, &layer->activation, &failure);
    if (!cut.module.loaded) {
        return FAIL(why_not, PHASM_ERROR_BACKEND, "%s", failure.text);
    }
    bool added = feed_cut(l, &cut, why_not) && size_layer(l, &cut, why_not) &&
                 read_weights(l, &cut, why_not);
    backend->module_free(cut.module.loaded);
    free(cut.module.feed.arguments);
    free(cut.rows);
    free(cut.origin);
    return added;
}

static bool add_layers(struct lowering *l, struct error *why_not) {
    while (l->network.layer_count < COUNT_OF(l->layers)) {
        if (!add_layer(l, why_not)) {
            return false;
        }
        if (l->layers[l->network.layer_count - 1].activation == PHASM_LINEAR) {
            return true;
        }
    }
    return FAIL(why_not, PHASM_ERROR_BACKEND, "has more than %d hidden layers",
                NETWORK_MAX_HIDDEN_LAYERS);
}

/* An output that the codec holds constant keeps the answer that it has. */
static void answer_natively(const struct lowering *l, const struct engine *engine, float *features,
                            void *scratch, double *answers) {
    size_t inputs = l->module->feed.width;
    size_t outputs = l->module->reading.width;
    for (size_t row = 0; row < l->request->probe_count; row++, answers += outputs) {
        const double *values = l->request->probes + row * inputs;
        for (size_t i = 0; i < inputs; i++) {
            double scale = l->in.scales[i];
            features[i] = scale != 0 ? (float)((values[i] - l->in.centers[i]) / scale) : 0;
        }
        const float *results = engine_run(engine, features, scratch);
        for (size_t i = 0; i < outputs; i++) {
            double scale = l->out.scales[i];
            answers[i] = scale != 0 ? l->out.centers[i] + scale * (double)results[i] : answers[i];
        }
    }
}

static bool check_agreement(const struct lowering *l, struct error *why_not) {
    struct engine *engine = engine_new(&l->network, NULL, why_not);
    if (!engine) {
        return FAIL_WITHIN(why_not, "does not suit the native engine: ");
    }
    size_t rows = l->request->probe_count;
    size_t count = rows * l->module->reading.width;
    double *answers = calloc(2 * count, sizeof *answers);
    float *features = calloc(network_inputs(&l->network), sizeof *features);
    void *scratch = aligned_alloc(ENGINE_ALIGNMENT, engine_scratch_bytes(engine));
    bool agree = answers && features && scratch
                     ? module_run(l->module, rows, l->request->probes, answers, NULL, why_not)
                     : FAIL_MEMORY(why_not);
    if (agree) {
        memset(scratch, 0, engine_scratch_bytes(engine));
        memcpy(answers + count, answers, count * sizeof *answers);
        answer_natively(l, engine, features, scratch, answers + count);
        agree = answers_agree(answers, answers + count, rows, l->module->reading.width) ||
                FAIL(why_not, PHASM_ERROR_BACKEND,
                     "gives other answers on the native engine than in libtorch");
    }
    engine_free(engine);
    free(answers);
    free(features);
    free(scratch);
    return agree;
}

/* The module subtracts before it multiplies, which is exact near the offset. The network would
 * multiply first, and invented probes lie too far away to show the difference. */
static bool check_offsets(const struct lowering *l, struct error *why_not) {
    for (size_t i = 0; i < l->layers->outputs; i++) {
        if (fabsf(l->layers->biases[i]) > LARGEST_FIRST_BIAS) {
            return FAIL(why_not, PHASM_ERROR_BACKEND,
                        "has an offset too large to fold into its first layer, unless it is "
                        "imported with captures");
        }
    }
    return true;
}

static bool check_lowerable(const struct module *module, struct error *why_not) {
    const char *obstacle = module->feed.doubles     ? "computes in float64"
                           : module->reading.doubts ? "gives an uncertainty of its own"
                           : module->feed.width > NETWORK_MAX_WIDTH ? "has too many inputs"
                                                                    : NULL;
    return !obstacle || FAIL(why_not, PHASM_ERROR_BACKEND, "%s", obstacle);
}

/* An absent element has both a value and a feature of 0, which must come to the same. */
static bool check_absence(const struct lowering *l, struct error *why_not) {
    size_t count = 0;
    struct codec_tensor *inputs = codec_tensors(l->request->codec, SIDE_IN, &count);
    bool linear = inputs || FAIL_MEMORY(why_not);
    const double *center = l->in.centers;
    for (size_t i = 0; linear && i < count; i++) {
        for (size_t j = 0; linear && j < inputs[i].count; j++, center++) {
            linear = !inputs[i].conditional || *center == 0 ||
                     FAIL(why_not, PHASM_ERROR_BACKEND, "takes \"%s\", which may be absent",
                          inputs[i].name);
        }
    }
    free(inputs);
    return linear;
}

phasm_network *module_lower(const struct module *module, const struct module_request *request,
                            struct error *why_not) {
    struct lowering l = {.module = module,
                         .request = request,
                         .in = codec_scaling(request->codec, SIDE_IN),
                         .out = codec_scaling(request->codec, SIDE_OUT)};
    l.network.layers = l.layers;
    phasm_network *network = NULL;
    if (check_lowerable(module, why_not) && check_absence(&l, why_not) && add_layers(&l, why_not) &&
        check_offsets(&l, why_not) && check_agreement(&l, why_not) &&
        !(network = network_copy(&l.network))) {
        (void)FAIL_MEMORY(why_not);
    }
    for (size_t i = 0; i < l.network.layer_count; i++) {
        free(l.layers[i].weights);
        free(l.layers[i].biases);
    }
    return network;
}
