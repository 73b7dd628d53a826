/* Reads the captures of a training run, divides them, and turns them into features. */
#include "learn/training.h"

#include "base/log.h"
#include "learn/cautions.h"
#include "learn/features.h"
#include "store/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BYTES_PER_INDEXED_ROW = 32
};

/* For the search, when no run has timed the original: one that is worth replacing. */
#define USUAL_ORIGINAL_SECONDS 1e-5

/* Beside a cheaper original, the fastest model would be one that answers nothing. */
#define CHEAPEST_ORIGINAL_SECONDS 1e-6

bool training_read_rows(struct training *training, struct error *error) {
    struct findings *findings = &training->findings;
    const struct binding *binding = training->binding;
    size_t row_bytes = binding->row_bytes;
    size_t rows = training->options->memory_limit / MEMORY_SHARES /
                  (row_bytes > BYTES_PER_INDEXED_ROW ? row_bytes : BYTES_PER_INDEXED_ROW);
    struct captures *captures = &findings->captures;
    struct share *share = &training->share;
    struct summary summary;
    rows = rows < INT32_MAX ? rows : INT32_MAX;
    if (!(share->team
              ? share_read(share, training->folder, binding, rows, captures, error)
              : captures_read(training->folder, binding, rows * row_bytes, captures, error)) ||
        !summary_read_all(training->folder, binding, &summary, error)) {
        return false;
    }
    size_t read = share->team ? (size_t)share->stripes.rows : rows;
    if (captures->totals.rows > read) {
        log_message(PHASM_LOG_INFO,
                    "%s: %llu rows do not fit in PHASM_TRAIN_MEMORY; using an even sample of %zu",
                    binding->name, (unsigned long long)captures->totals.rows, read);
    }
    findings->original_seconds = summary.timed_calls > 0 ? summary_seconds_per_call(&summary)
                                                         : training->options->original_seconds;
    free(summary.ranges);
    training->row_count = codec_keep_latest_fixed(binding, captures->rows, captures->count);
    return captures->totals.rows > 0 ||
           FAIL(error, PHASM_ERROR_TRAINING,
                "there are no captured rows%s in %s; run with PHASM_CALL_MODE=capture first",
                captures->totals.passed_over > 0 ? " that fit the binding" : "", training->folder);
}

bool training_divide_rows(struct training *training, struct error *error) {
    struct findings *findings = &training->findings;
    size_t read = findings->captures.count;
    const char *name = training->binding->name;
    if (training->row_count < read) {
        log_message(
            PHASM_LOG_INFO,
            "%s: leaving out %zu of %zu rows, which have an earlier value of a fixed variable",
            name, read - training->row_count, read);
    }
    struct split_roles earlier;
    bool divided =
        split_roles_load(training->folder, findings->parent, &earlier, error) &&
        split_rows_after(&earlier, training->binding, findings->captures.rows, training->row_count,
                         findings->promise, training->options->fit.seed, &findings->split, error);
    free(earlier.words);
    if (!divided) {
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

/* A draft's guard is to tell where rows are still lacking, whoever chose those that are there. */
static void forget_guidance(struct training *training) {
    for (size_t i = 0; i < training->usable_count; i++) {
        char *row = training->usable + i * training->binding->row_bytes;
        row_set_code(training->binding, row, row_aliasing(training->binding, row));
    }
}

/* From the training rows alone. Held-out rows that it could not learn from stay where they are,
 * since a program will make such calls too. */
bool training_fit_codec(struct training *training, struct error *error) {
    struct findings *findings = &training->findings;
    const struct row_list *rows = &findings->split.training;
    training->usable = row_list_pack(rows);
    if (!training->usable) {
        return FAIL_MEMORY(error);
    }
    training->usable_count = rows->count;
    struct codec_options options = {training->options->tolerance,
                                    training->module.file.bytes != NULL,
                                    training->parent ? training->parent->codec : NULL};
    const struct binding *seen =
        training->without_isos ? training->without_isos : training->binding;
    training->codec = codec_fit(seen, training->usable, &training->usable_count, options,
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
        struct row_list usable = training_usable(training);
        cautions_log(seen, training->codec, &usable);
    }
    if (training->options->is_draft) {
        forget_guidance(training);
    }
    return training->codec && check_enough_usable(training, error);
}

struct search training_search(const struct training *training) {
    const struct findings *findings = &training->findings;
    return (struct search){
        .binding = training->binding,
        .codec = training->codec,
        .training = training_usable(training),
        .tuning = findings->split.tuning,
        .options = training->options->fit,
        .promise = findings->promise,
        .sample_bytes = training->options->memory_limit / MEMORY_SHARES / 2,
        .original_seconds = findings->original_seconds > 0 && !training->options->fit.steps
                                ? fmax(findings->original_seconds, CHEAPEST_ORIGINAL_SECONDS)
                                : USUAL_ORIGINAL_SECONDS,
    };
}

/* One-hot features can take far more room than the rows that they come from. */
static size_t most_encoded_rows(const struct training *training) {
    return training->options->memory_limit / MEMORY_SHARES / 2 /
               features_bytes_per_row(training->codec) +
           SPLIT_BLOCKS;
}

bool training_encode_rows_by(struct training *training, struct search *search,
                             features_encoder *encode) {
    size_t most = most_encoded_rows(training);
    float **memory = training->feature_memory;
    free(memory[0]);
    free(memory[1]);
    memory[0] =
        encode(training->codec, &search->training, most - most / 8, &search->training_features);
    memory[1] = encode(training->codec, &search->tuning, most / 8, &search->tuning_features);
    if (!memory[0] || !memory[1]) {
        return false;
    }
    if (!features_weigh(training->codec, &search->training_features, &search->tuning_features)) {
        /* It is to answer zeros. */
        search->training_features.weights = search->tuning_features.weights = NULL;
    }
    return true;
}

bool training_encode_rows(struct training *training, struct search *search) {
    return training_encode_rows_by(training, search, features_encode);
}

bool training_make_decoys(struct training *training, struct search *search) {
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
    bool made = decoys_make(&source, &training->decoys);
    search->decoys = training->decoys;
    return made;
}

bool training_share_features(struct training *training, struct search *search,
                             struct error *error) {
    struct findings *findings = &training->findings;
    if (!training->share.team) {
        return true;
    }
    size_t most = most_encoded_rows(training);
    struct row_list kept = {findings->captures.rows, training->binding->row_bytes, NULL,
                            training->row_count};
    free(training->feature_memory[0]);
    training->feature_memory[0] = NULL;
    findings->beyond_split = training->share.stripes.rows > training->share.sampled;
    findings->ranks = training->share.team->size;
    return share_encode(&training->share, &kept, &findings->split, most - most / 8, search,
                        &findings->trained_rows, error);
}
