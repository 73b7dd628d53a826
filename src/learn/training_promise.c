/* Calibrates the model of a training run, measures it, and stores it. */
#include "learn/training.h"

#include "base/log.h"
#include "learn/cautions.h"
#include "learn/contest.h"
#include "learn/guard.h"
#include "store/current.h"

#include <stdlib.h>
#include <string.h>

enum {
    SAMPLED_CALLS = 200000
};

struct model_parts training_parts(const struct training *training) {
    const struct findings *findings = &training->findings;
    const phasm_network *guard = findings->search.guard;
    return (struct model_parts){
        training->binding,
        training->codec,
        findings->search.network,
        {guard ? guard->layers : NULL, findings->promise, findings->kept, false},
        NULL,
        training->module.file.bytes ? &training->module : NULL,
        training->running};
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

/* Scales whatever gives the score. A module may have no need of either. */
static void make_it_one(struct training *training, double threshold) {
    if (training->module.file.convention.uncertainty == PHASM_CHOICE_YES) {
        training->module.doubt_scale /= threshold;
    } else if (training->findings.search.guard) {
        guard_set_threshold(training->findings.search.guard->layers, threshold);
    }
}

bool training_set_threshold(struct training *training, struct error *error) {
    struct findings *findings = &training->findings;
    const struct split *split = &findings->split;
    struct model_parts model = training_parts(training);
    struct row_list calls = {findings->captures.rows, training->binding->row_bytes, NULL,
                             training->row_count < SAMPLED_CALLS ? training->row_count
                                                                 : SAMPLED_CALLS};
    calls.indices = calloc(calls.count + 1, sizeof *calls.indices);
    if (!calls.indices) {
        return FAIL_MEMORY(error);
    }
    size_t sampled = calls.count;
    calls.count = 0;
    for (size_t i = 0; i < sampled; i++) {
        calls.indices[calls.count] = (uint32_t)captures_sample(i, sampled, training->row_count);
        calls.count += !row_is_guided(training->binding, row_list_at(&calls, calls.count));
    }
    struct calibration_rows rows = {.heed_near_misses = calls.count < sampled};
    bool done = examine_all(&model, &split->tuning, &rows.tuning, error) &&
                examine_all(&model, &training->decoys.testing, &rows.decoys, error) &&
                examine_all(&model, &split->calibration, &rows.calibration, error) &&
                examine_all(&model, &calls, &rows.calls, error) &&
                (!training->options->adapting ||
                 examine_all(&model, &split->recent, &rows.recent, error)) &&
                (calibrate(&rows, findings->promise, &findings->outcome, &findings->kept) ||
                 FAIL_MEMORY(error));
    if (done) {
        findings->is_draft = training->options->is_draft;
        findings->kept &= !findings->is_draft;
        findings->decoys_answered =
            calibration_share_answered(rows.decoys, findings->outcome.threshold);
        note_gross_errors(rows.calls, findings);
        findings->typical_error = error_quantile(rows.tuning, 0.5);
        findings->needed_tolerance = error_quantile(rows.tuning, (1 + findings->promise) / 2);
        make_it_one(training, findings->outcome.threshold);
    }
    free(rows.tuning.each);
    free(rows.decoys.each);
    free(rows.calibration.each);
    free(rows.calls.each);
    free(rows.recent.each);
    free(calls.indices);
    return done;
}

/* For `phasm report` and later trainings, which can do without them. */
static void save_held_out(const struct training *training, unsigned version) {
    const struct row_list *rows = &training->findings.split.calibration;
    struct error error = {PHASM_ERROR_MEMORY, "out of memory"};
    char *copy = row_list_pack(rows);
    struct shard *shard =
        copy ? shard_new(training->folder, training->binding, SHARD_HELD_OUT, version, &error)
             : NULL;
    if (!shard || !shard_replace_all(shard, copy, rows->count, &error) ||
        !split_roles_save(&training->findings.split, training->binding, training->folder, version,
                          &error)) {
        log_message(PHASM_LOG_ERROR, "%s: warning: the held-out rows were not kept: %s",
                    training->binding->name, error.text);
    }
    shard_free(shard);
    free(copy);
}

/* A round must not undo a rollback, nor replace a model that it never met. */
static bool incumbent_stays(const struct training *training, struct error *error) {
    struct current current;
    struct error known_at_start;
    model_free(current_load(training->folder, 0, training->binding, &current, &known_at_start));
    return current.version == training->options->incumbent ||
           FAIL(error, PHASM_ERROR_TRAINING,
                "the current version changed during the round, so the new model was not stored");
}

static bool is_an_improvement(const struct training *training, struct error *error) {
    const struct findings *findings = &training->findings;
    unsigned rival = training->options->rival;
    if (!findings->kept) {
        return FAIL(error, PHASM_ERROR_TRAINING, "no new model is good enough: %s",
                    findings_advice(findings).text);
    }
    if (rival == 0) {
        return true;
    }
    struct model_parts model = training_parts(training);
    struct model *stored = model_load_version(training->folder, rival, training->binding, error);
    struct contest contest;
    bool won = stored &&
               contest_hold(stored, &model, &findings->split.calibration, training_place(training),
                            &contest, error) &&
               contest_is_won(&contest, rival, error);
    if (won) {
        cautions_log_widening(training->binding, stored, training->codec);
    }
    model_free(stored);
    return won;
}

bool training_measure_and_save(struct training *training, struct trained *trained,
                               struct error *error) {
    struct findings *findings = &training->findings;
    /* Half-trained weights must not take the place of an earlier model. */
    if (findings->search.interrupted && !findings->kept) {
        return FAIL(
            error, PHASM_ERROR_TRAINING,
            "training was interrupted before any model kept to the tolerance, so none was saved");
    }
    struct model_parts model = training_parts(training);
    struct model_parts measured = model;
    measured.guard.layer = findings->kept ? model.guard.layer : NULL;
    measured.module = findings->kept ? model.module : NULL; /* and so its uncertainty */
    if (!accuracy_measure(&measured, &findings->split.calibration, &findings->accuracy, error)) {
        return false;
    }
    if (!findings->kept && training->options->as_it_is) {
        training_note_refusal(training, &training->module);
        return FAIL(error, PHASM_ERROR_TRAINING, "%s is not good enough, and was not imported: %s",
                    training->module.origin.name, findings_advice(findings).text);
    }
    if (training->options->adapting &&
        !(is_an_improvement(training, error) && incumbent_stays(training, error))) {
        return false;
    }
    model.report = trained->report = findings_json(findings);
    if (!(trained->report || FAIL_MEMORY(error)) ||
        !(trained->version = model_save(training->folder, &model, error))) {
        return false;
    }
    save_held_out(training, trained->version);
    findings_announce(findings, trained->version);
    return findings->kept || findings->is_draft ||
           FAIL(error, PHASM_ERROR_TRAINING,
                "no model is good enough, so model %u will answer nothing: %s", trained->version,
                findings_advice(findings).text);
}
