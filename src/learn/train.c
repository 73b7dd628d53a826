/* The steps from captures to a stored model: read, scale, split, fit, measure, save. */
#include "learn/train.h"

#include "backend/backend.h"
#include "base/log.h"
#include "base/network.h"
#include "learn/report.h"
#include "store/folder.h"
#include "store/model.h"

#include <stdlib.h>

enum {
    DEFAULT_LAYERS = 3,
    NARROWEST_DEFAULT = 48,
    WIDEST_DEFAULT = 256,
    WIDTH_STEP = 16, /* the widest vector of the engine */
    DEFAULT_MEMORY_LIMIT = 1 << 30,
};

struct training {
    const char *folder;
    const struct train_options *options;
    struct binding *binding;
    struct codec *codec;
    phasm_network *network;
    struct findings findings;
};

struct train_options train_default_options(void) {
    return (struct train_options){fit_default_options(), TRAIN_UNSET, TRAIN_UNSET, TRAIN_UNSET,
                                  DEFAULT_MEMORY_LIMIT};
}

/* ---- Rows ----------------------------------------------------------------------------------- */

static bool read_rows(struct training *training, struct error *error) {
    training->findings.binding = training->binding = folder_binding(training->folder, error);
    struct captures *captures = &training->findings.captures;
    if (!training->binding || !captures_read(training->folder, training->binding,
                                             training->options->memory_limit, captures, error)) {
        return false;
    }
    return captures->count > 0 ||
           FAIL(error, PHASM_ERROR_TRAINING,
                "there are no captured rows%s in %s; run with PHASM_CALL_MODE=capture first",
                captures->totals.passed_over > 0 ? " that fit the binding" : "", training->folder);
}

static bool choose_rows(struct training *training, struct error *error) {
    struct findings *findings = &training->findings;
    size_t read = findings->captures.count;
    size_t usable = read;
    training->codec =
        codec_fit(training->binding, findings->captures.rows, &usable, &findings->census, error);
    struct census_text reasons = report_census(&findings->census);
    if (usable == 0 && reasons.text[0]) {
        return FAIL(error, PHASM_ERROR_TRAINING,
                    "none of the %zu captured rows is usable (%s); check the binding, or capture "
                    "other calls",
                    read, reasons.text);
    }
    if (usable < read) {
        log_message(PHASM_LOG_INFO, "%s: leaving out %zu of %zu rows: %s", training->binding->name,
                    read - usable, read, reasons.text);
    }
    if (!training->codec || !split_rows(training->binding, findings->captures.rows, usable,
                                        training->options->fit.seed, &findings->split, error)) {
        return false;
    }
    if (findings->split.repeated > 0) {
        log_message(PHASM_LOG_INFO, "%s: leaving out %zu of %zu rows, which repeat earlier ones",
                    training->binding->name, findings->split.repeated, read);
    }
    return true;
}

static size_t floats_per_row(const struct codec *codec) {
    return codec_features(codec, SIDE_IN) + 2 * codec_features(codec, SIDE_OUT);
}

static void thin(struct row_list *list, size_t most) {
    if (list->count > most) {
        for (size_t i = 0; i < most; i++) {
            list->indices[i] = list->indices[captures_sample(i, most, list->count)];
        }
        list->count = most;
    }
}

/* One-hot features can take far more room than the rows that they come from. */
static void limit_rows(struct training *training) {
    struct split *split = &training->findings.split;
    size_t row_bytes = floats_per_row(training->codec) * sizeof(float);
    size_t most = training->options->memory_limit / row_bytes;
    most = most < SPLIT_FEWEST_INPUTS ? SPLIT_FEWEST_INPUTS : most;
    size_t before = split->training.count + split->held_out.count;
    if (before > most) {
        thin(&split->held_out, most / 5);
        thin(&split->training, most - split->held_out.count);
        log_message(
            PHASM_LOG_INFO,
            "%s: the features of %zu rows do not fit in %zu MiB; using an even sample of %zu",
            training->binding->name, before, training->options->memory_limit >> 20,
            split->training.count + split->held_out.count);
    }
}

/* Returns the one allocation that `rows` points into; null if memory ran out. */
static float *encode_rows(const struct training *training, const struct row_list *list,
                          struct fit_rows *rows) {
    size_t width_in = codec_features(training->codec, SIDE_IN);
    size_t width_out = codec_features(training->codec, SIDE_OUT);
    float *inputs = calloc(list->count, floats_per_row(training->codec) * sizeof(float));
    if (!inputs) {
        return NULL;
    }
    float *targets = inputs + list->count * width_in;
    float *weights = targets + list->count * width_out;
    const char *data = training->findings.captures.rows;
    for (size_t i = 0; i < list->count; i++) {
        const char *row = data + list->indices[i] * training->binding->row_bytes;
        codec_encode(training->codec, row, inputs + i * width_in);
        codec_targets(training->codec, row, targets + i * width_out, weights + i * width_out);
    }
    bool uniform = true;
    for (size_t i = 0; uniform && i < list->count * width_out; i++) {
        uniform = weights[i] == 1;
    }
    /* Where every output is constant no weight is set, and the network is to answer zeros. */
    bool unweighted = true;
    for (size_t i = 0; unweighted && i < list->count * width_out; i++) {
        unweighted = weights[i] == 0;
    }
    bool is_training = list == &training->findings.split.training;
    *rows = (struct fit_rows){list->count, inputs, targets,
                              uniform || (unweighted && is_training) ? NULL : weights};
    return inputs;
}

/* ---- The network ---------------------------------------------------------------------------- */

static int default_width(const struct codec *codec) {
    size_t features = codec_features(codec, SIDE_IN) + codec_features(codec, SIDE_OUT);
    size_t width = (2 * features + WIDTH_STEP - 1) / WIDTH_STEP * WIDTH_STEP;
    return width < NARROWEST_DEFAULT ? NARROWEST_DEFAULT
           : width > WIDEST_DEFAULT  ? WIDEST_DEFAULT
                                     : (int)width;
}

static int unless_set(int option, int otherwise) {
    return option == TRAIN_UNSET ? otherwise : option;
}

static bool make_network(struct training *training, struct error *error) {
    const struct binding *binding = training->binding;
    const struct train_options *options = training->options;
    bool chosen = binding->width > 0;
    int layers = unless_set(options->layers, chosen ? binding->layers : DEFAULT_LAYERS);
    int width =
        unless_set(options->width, chosen ? binding->width : default_width(training->codec));
    int activation = unless_set(options->activation, (int)binding->activation);
    if (layers < 0 || layers > NETWORK_MAX_HIDDEN_LAYERS || width < 1 ||
        width > NETWORK_MAX_WIDTH) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "a network has 0 to %d hidden layers, of a width from 1 to %d",
                    NETWORK_MAX_HIDDEN_LAYERS, NETWORK_MAX_WIDTH);
    }
    size_t widths[NETWORK_MAX_HIDDEN_LAYERS + 2] = {codec_features(training->codec, SIDE_IN)};
    uint64_t parameters = 0;
    for (int i = 0; i <= layers; i++) {
        widths[i + 1] = i < layers ? (size_t)width : codec_features(training->codec, SIDE_OUT);
        parameters += (widths[i] + 1) * widths[i + 1];
    }
    if (!model_prepare(training->folder, parameters, error)) {
        return false;
    }
    training->network = network_new(widths, (size_t)layers + 1, (phasm_activation)activation);
    return training->network || FAIL_MEMORY(error);
}

static bool fit(struct training *training, struct error *error) {
    struct findings *findings = &training->findings;
    const phasm_backend *backend = backend_load(findings->options->plugin_path, error);
    if (!backend) {
        return false;
    }
    findings->backend = backend->name;
    limit_rows(training);
    struct fit_rows rows;
    struct fit_rows held_out;
    float *row_data = encode_rows(training, &findings->split.training, &rows);
    float *held_out_data = encode_rows(training, &findings->split.held_out, &held_out);
    bool fitted = row_data && held_out_data ? fit_network(training->network, &rows, &held_out,
                                                          findings->options, &findings->fit, error)
                                            : FAIL_MEMORY(error);
    free(row_data);
    free(held_out_data);
    /* Random weights must not take the place of an earlier model. */
    if (fitted && findings->fit.interrupted && findings->fit.steps <= 1) {
        return FAIL(error, PHASM_ERROR_TRAINING,
                    "training was interrupted before it had begun, so no model was saved");
    }
    return fitted;
}

static bool measure_and_save(struct training *training, struct trained *trained,
                             struct error *error) {
    struct findings *findings = &training->findings;
    struct measured_rows data = {training->binding, training->codec, findings->captures.rows,
                                 &findings->split};
    if (!accuracy_measure(&data, training->network, &findings->accuracy, error)) {
        return false;
    }
    char *report = report_json(findings);
    if (!report) {
        return FAIL_MEMORY(error);
    }
    unsigned version = model_save(training->folder, training->binding, training->codec,
                                  training->network, report, error);
    if (version == 0) {
        free(report);
        return false;
    }
    *trained = (struct trained){version, report};
    report_announce(findings, version);
    return true;
}

bool train_folder(const char *folder, const struct train_options *options, struct trained *trained,
                  struct error *error) {
    *trained = (struct trained){0};
    struct training training = {
        .folder = folder, .options = options, .findings.options = &options->fit};
    bool done = read_rows(&training, error) && choose_rows(&training, error) &&
                make_network(&training, error) && fit(&training, error) &&
                measure_and_save(&training, trained, error);
    free(training.findings.accuracy.outputs);
    split_free(&training.findings.split);
    free(training.findings.captures.rows);
    network_free(training.network);
    codec_free(training.codec);
    binding_free(training.binding);
    return done;
}
