/* The steps from captures to a stored model: read, split, scale, search, calibrate, save. */
#include "learn/train.h"

#include "backend/backend.h"
#include "base/log.h"
#include "base/network.h"
#include "learn/cautions.h"
#include "learn/features.h"
#include "learn/findings.h"
#include "learn/guard.h"
#include "store/folder.h"
#include "store/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* The memory goes to the rows, a copy of those to train on, their features, and the rest. */
    MEMORY_SHARES = 4,
    BYTES_PER_INDEXED_ROW = 32,
    SAMPLED_CALLS = 200000,
};

/* For the search, when no run has timed the original: one that is worth replacing. */
#define USUAL_ORIGINAL_SECONDS 1e-5

/* Beside a cheaper original, the fastest model would be one that answers nothing. */
#define CHEAPEST_ORIGINAL_SECONDS 1e-6

struct training {
    const char *folder;
    const struct train_options *options;
    struct binding *binding;
    struct codec *codec;
    size_t row_count; /* that have the latest fixed values */
    char *usable;     /* a copy of the training rows that can be learned from */
    size_t usable_count;
    struct decoys decoys;
    struct findings findings;
};

struct train_options train_default_options(void) {
    return (struct train_options){
        fit_default_options(), TRAIN_UNSET, TRAIN_UNSET, TRAIN_UNSET, 0.01, 0.99, (size_t)2 << 30};
}

/* ---- Rows ----------------------------------------------------------------------------------- */

static bool read_rows(struct training *training, struct error *error) {
    struct findings *findings = &training->findings;
    const struct binding *binding = findings->binding = training->binding =
        folder_binding(training->folder, error);
    if (!binding) {
        return false;
    }
    size_t row_bytes = binding->row_bytes;
    size_t rows = training->options->memory_limit / MEMORY_SHARES /
                  (row_bytes > BYTES_PER_INDEXED_ROW ? row_bytes : BYTES_PER_INDEXED_ROW);
    struct captures *captures = &findings->captures;
    struct summary summary;
    if (!captures_read(training->folder, binding, (rows < INT32_MAX ? rows : INT32_MAX) * row_bytes,
                       captures, error) ||
        !summary_read_all(training->folder, binding, &summary, error)) {
        return false;
    }
    if (captures->totals.rows > rows) {
        log_message(PHASM_LOG_INFO,
                    "%s: %llu rows do not fit in PHASM_TRAIN_MEMORY; using an even sample of %zu",
                    binding->name, (unsigned long long)captures->totals.rows, captures->count);
    }
    findings->original_seconds = summary_seconds_per_call(&summary);
    free(summary.ranges);
    training->row_count = codec_keep_latest_fixed(binding, captures->rows, captures->count);
    return captures->totals.rows > 0 ||
           FAIL(error, PHASM_ERROR_TRAINING,
                "there are no captured rows%s in %s; run with PHASM_CALL_MODE=capture first",
                captures->totals.passed_over > 0 ? " that fit the binding" : "", training->folder);
}

static bool divide_rows(struct training *training, struct error *error) {
    struct findings *findings = &training->findings;
    size_t read = findings->captures.count;
    const char *name = training->binding->name;
    if (training->row_count < read) {
        log_message(
            PHASM_LOG_INFO,
            "%s: leaving out %zu of %zu rows, which have an earlier value of a fixed variable",
            name, read - training->row_count, read);
    }
    if (!split_rows(training->binding, findings->captures.rows, training->row_count,
                    findings->promise, training->options->fit.seed, &findings->split, error)) {
        return false;
    }
    if (findings->split.repeated > 0) {
        log_message(PHASM_LOG_INFO, "%s: leaving out %zu of %zu rows, which repeat earlier ones",
                    name, findings->split.repeated, read);
    }
    return true;
}

/* Calibration can expect the same share of its rows to be usable. */
static bool check_enough_usable(const struct training *training, struct error *error) {
    const struct findings *findings = &training->findings;
    const struct split *split = &findings->split;
    return training->usable_count * split->calibration.count >=
               calls_to_prove(findings->promise) * split->training.count ||
           FAIL(error, PHASM_ERROR_TRAINING,
                "only %zu of the %zu training rows are usable, too few to bear out a promise of "
                "%g%%; capture more calls",
                training->usable_count, split->training.count, 100 * findings->promise);
}

/* From the training rows alone. Held-out rows that it could not learn from stay where they are,
 * since a program will make such calls too. */
static bool fit_codec(struct training *training, struct error *error) {
    struct findings *findings = &training->findings;
    const struct row_list *rows = &findings->split.training;
    training->usable = calloc(rows->count, rows->row_bytes);
    if (!training->usable) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < rows->count; i++) {
        memcpy(training->usable + i * rows->row_bytes, row_list_at(rows, i), rows->row_bytes);
    }
    training->usable_count = rows->count;
    training->codec =
        codec_fit(training->binding, training->usable, &training->usable_count,
                  (struct codec_options){.default_share = training->options->tolerance},
                  &findings->census, error);
    struct finding_text reasons = findings_census(&findings->census);
    findings->census.other_fixed = findings->captures.count - training->row_count;
    if (training->usable_count == 0) {
        return FAIL(error, PHASM_ERROR_TRAINING,
                    "none of the %zu training rows is usable (%s); check the binding, or capture "
                    "other calls",
                    rows->count, reasons.text);
    }
    if (training->usable_count < rows->count) {
        log_message(PHASM_LOG_INFO, "%s: leaving out %zu of %zu training rows: %s",
                    training->binding->name, rows->count - training->usable_count, rows->count,
                    reasons.text);
    }
    if (training->codec) {
        cautions_log(
            training->binding, training->codec,
            &(struct row_list){training->usable, rows->row_bytes, NULL, training->usable_count});
    }
    return training->codec && check_enough_usable(training, error);
}

/* ---- The network ---------------------------------------------------------------------------- */

static int unless_set(int option, int otherwise) {
    return option == TRAIN_UNSET ? otherwise : option;
}

static bool choose_size(const struct training *training, struct search *search,
                        struct error *error) {
    const struct binding *binding = training->binding;
    const struct train_options *options = training->options;
    struct network_size size = binding->width > 0
                                   ? (struct network_size){binding->layers, binding->width}
                                   : search_first_size(training->codec);
    size = (struct network_size){unless_set(options->layers, size.layers),
                                 unless_set(options->width, size.width)};
    if (size.layers < 0 || size.layers > NETWORK_MAX_HIDDEN_LAYERS || size.width < 1 ||
        size.width > NETWORK_MAX_WIDTH) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "a network has 0 to %d hidden layers, of a width from 1 to %d",
                    NETWORK_MAX_HIDDEN_LAYERS, NETWORK_MAX_WIDTH);
    }
    if (size.layers == 0 && codec_features(training->codec, SIDE_IN) > NETWORK_MAX_WIDTH) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "over %d inputs need a hidden layer for the guard to read", NETWORK_MAX_WIDTH);
    }
    if (binding->width > 0 || options->layers != TRAIN_UNSET || options->width != TRAIN_UNSET) {
        search->size = size;
    }
    search->activation =
        (phasm_activation)unless_set(options->activation, (int)binding->activation);
    return model_prepare(training->folder, network_size_parameters(size, training->codec), error);
}

static bool add_decoys(struct training *training, struct search *search, float *memory[2]) {
    size_t most = training->options->memory_limit / MEMORY_SHARES / 4 /
                  (training->binding->row_bytes + features_bytes_per_row(training->codec));
    struct decoy_source source = {training->binding,
                                  training->codec,
                                  &search->training,
                                  &training->findings.split.training,
                                  &search->training_features,
                                  &search->tuning_features,
                                  most,
                                  search->options.seed};
    if (!decoys_make(&source, &training->decoys)) {
        return false;
    }
    search->decoys = training->decoys;
    struct row_list few = search->decoys.testing;
    few.count = few.count < search->tuning_features.count / 2 ? few.count
                                                              : search->tuning_features.count / 2;
    struct fit_rows *sets[] = {&search->training_features, &search->tuning_features};
    for (size_t i = 0; search->decoys.training.count > 0 && i < 2; i++) {
        float *joined =
            decoys_join(training->codec, sets[i], i ? &few : &search->decoys.training, sets[i]);
        free(memory[i]);
        if (!(memory[i] = joined)) {
            return false;
        }
    }
    return true;
}

/* Fills in `memory`, for the caller to free. False if it ran out. */
static bool encode_rows(struct training *training, struct search *search, float *memory[2]) {
    /* One-hot features can take far more room than the rows that they come from. */
    size_t most = training->options->memory_limit / MEMORY_SHARES / 2 /
                      features_bytes_per_row(training->codec) +
                  SPLIT_BLOCKS;
    memory[0] = features_encode(training->codec, &search->training, most - most / 8,
                                &search->training_features);
    memory[1] =
        features_encode(training->codec, &search->tuning, most / 8, &search->tuning_features);
    if (!memory[0] || !memory[1]) {
        return false;
    }
    training->findings.trained_rows = search->training_features.count;
    if (!features_weigh(training->codec, &search->training_features, &search->tuning_features)) {
        search->training_features.weights = search->tuning_features.weights =
            NULL; /* it is to answer zeros */
    }
    return add_decoys(training, search, memory);
}

static bool find_network(struct training *training, struct error *error) {
    struct findings *findings = &training->findings;
    struct search search = {
        .binding = training->binding,
        .codec = training->codec,
        .training = {training->usable, training->binding->row_bytes, NULL, training->usable_count},
        .tuning = findings->split.tuning,
        .options = training->options->fit,
        .promise = findings->promise,
        .sample_bytes = training->options->memory_limit / MEMORY_SHARES / 2,
        .original_seconds = findings->original_seconds > 0 && !training->options->fit.steps
                                ? fmax(findings->original_seconds, CHEAPEST_ORIGINAL_SECONDS)
                                : USUAL_ORIGINAL_SECONDS,
    };
    const phasm_backend *backend = choose_size(training, &search, error)
                                       ? backend_load(search.options.plugin_path, error)
                                       : NULL;
    if (!backend) {
        return false;
    }
    findings->backend = backend->name;
    float *memory[2] = {NULL, NULL};
    bool found = encode_rows(training, &search, memory)
                     ? search_network(&search, &findings->search, error)
                     : FAIL_MEMORY(error);
    free(memory[0]);
    free(memory[1]);
    return found;
}

/* ---- The promise ---------------------------------------------------------------------------- */

static struct model_parts parts_of(const struct training *training) {
    const struct findings *findings = &training->findings;
    return (struct model_parts){training->binding,
                                training->codec,
                                findings->search.network,
                                {findings->search.guard->layers, findings->promise, findings->kept},
                                NULL};
}

static int compare_errors(const void *left, const void *right) {
    float a = ((const struct verdict *)left)->error;
    float b = ((const struct verdict *)right)->error;
    return (a > b) - (a < b);
}

static void note_gross_errors(struct verdicts calls, struct findings *findings) {
    for (size_t i = 0; i < calls.count; i++) {
        bool answered = (double)calls.each[i].score <= findings->outcome.threshold;
        findings->gross_share +=
            answered && calls.each[i].error > FINDINGS_GROSS_ERROR ? 1 / (double)calls.count : 0;
    }
}

/* Among the rows without a fault, whose infinite errors sort last. Reorders the verdicts. */
static double error_quantile(struct verdicts tuning, double share) {
    size_t count = 0;
    for (size_t i = 0; i < tuning.count; i++) {
        count += !tuning.each[i].fault;
    }
    qsort(tuning.each, tuning.count, sizeof *tuning.each, compare_errors);
    return count ? (double)tuning.each[(size_t)(share * (double)(count - 1))].error : 0;
}

static bool set_threshold(struct training *training, struct error *error) {
    struct findings *findings = &training->findings;
    const struct split *split = &findings->split;
    struct model_parts model = parts_of(training);
    struct row_list calls = {findings->captures.rows, training->binding->row_bytes, NULL,
                             training->row_count < SAMPLED_CALLS ? training->row_count
                                                                 : SAMPLED_CALLS};
    calls.indices = calloc(calls.count + 1, sizeof *calls.indices);
    if (!calls.indices) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < calls.count; i++) {
        calls.indices[i] = (uint32_t)captures_sample(i, calls.count, training->row_count);
    }
    struct calibration_rows rows = {0};
    bool done = examine_all(&model, &split->tuning, &rows.tuning, error) &&
                examine_all(&model, &training->decoys.testing, &rows.decoys, error) &&
                examine_all(&model, &split->calibration, &rows.calibration, error) &&
                examine_all(&model, &calls, &rows.calls, error) &&
                (calibrate(&rows, findings->promise, &findings->outcome, &findings->kept) ||
                 FAIL_MEMORY(error));
    if (done) {
        findings->decoys_answered =
            calibration_share_answered(rows.decoys, findings->outcome.threshold);
        note_gross_errors(rows.calls, findings);
        findings->typical_error = error_quantile(rows.tuning, 0.5);
        findings->needed_tolerance = error_quantile(rows.tuning, (1 + findings->promise) / 2);
        guard_set_threshold(model.guard.layer, findings->outcome.threshold);
    }
    free(rows.tuning.each);
    free(rows.decoys.each);
    free(rows.calibration.each);
    free(rows.calls.each);
    free(calls.indices);
    return done;
}

/* For `phasm report`, which can do without them. */
static void save_held_out(const struct training *training, unsigned version) {
    const struct row_list *rows = &training->findings.split.calibration;
    struct error error = {PHASM_ERROR_MEMORY, "out of memory"};
    char *copy = calloc(rows->count + 1, rows->row_bytes);
    for (size_t i = 0; copy && i < rows->count; i++) {
        memcpy(copy + i * rows->row_bytes, row_list_at(rows, i), rows->row_bytes);
    }
    struct shard *shard =
        copy ? shard_new(training->folder, training->binding, SHARD_HELD_OUT, version, &error)
             : NULL;
    if (!shard || !shard_replace_all(shard, copy, rows->count, &error)) {
        log_message(PHASM_LOG_ERROR, "%s: warning: the held-out rows were not kept: %s",
                    training->binding->name, error.text);
    }
    shard_free(shard);
    free(copy);
}

static bool measure_and_save(struct training *training, struct trained *trained,
                             struct error *error) {
    struct findings *findings = &training->findings;
    /* Half-trained weights must not take the place of an earlier model. */
    if (findings->search.interrupted && !findings->kept) {
        return FAIL(
            error, PHASM_ERROR_TRAINING,
            "training was interrupted before any model kept to the tolerance, so none was saved");
    }
    struct model_parts model = parts_of(training);
    struct model_parts measured = model;
    measured.guard.layer = findings->kept ? model.guard.layer : NULL;
    if (!accuracy_measure(&measured, &findings->split.calibration, &findings->accuracy, error)) {
        return false;
    }
    model.report = trained->report = findings_json(findings);
    if (!(trained->report || FAIL_MEMORY(error)) ||
        !(trained->version = model_save(training->folder, &model, error))) {
        return false;
    }
    save_held_out(training, trained->version);
    findings_announce(findings, trained->version);
    return findings->kept || FAIL(error, PHASM_ERROR_TRAINING,
                                  "no model is good enough, so model %u will answer nothing: %s",
                                  trained->version, findings_advice(findings).text);
}

bool train_folder(const char *folder, const struct train_options *options, struct trained *trained,
                  struct error *error) {
    *trained = (struct trained){0};
    struct training training = {
        .folder = folder,
        .options = options,
        .findings = {.options = &options->fit, .promise = options->promise}};
    bool done = read_rows(&training, error) && divide_rows(&training, error) &&
                fit_codec(&training, error) && find_network(&training, error) &&
                set_threshold(&training, error) && measure_and_save(&training, trained, error);
    free(training.findings.accuracy.outputs);
    split_free(&training.findings.split);
    free(training.findings.captures.rows);
    network_free(training.findings.search.network);
    network_free(training.findings.search.guard);
    free(training.usable);
    free(training.decoys.memory);
    codec_free(training.codec);
    binding_free(training.binding);
    return done;
}
