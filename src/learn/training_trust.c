/* Imports a user's PyTorch file where there are too few captures to calibrate it. */
#include "learn/training.h"

#include "answer/adopt.h"
#include "base/log.h"
#include "store/notes.h"

#include <stdlib.h>

enum {
    FEWEST_FOR_A_SPREAD = 20 /* distinct inputs, for a default tolerance to mean anything */
};

/* Of the answered rows. So few cannot bear out a promise, but they do show the wrong file or order.
 */
#define MOST_WRONG_SHARE 0.1

static bool declares_tolerances(const struct binding *binding) {
    bool all = true;
    for (size_t i = 0; i < binding->variable_count; i++) {
        const phasm_variable *variable = binding->variables[i];
        all &= !variable_has(variable, SIDE_OUT) || variable->has_tolerance || variable->is_status;
    }
    return all;
}

void training_note_refusal(const struct training *training, const struct model_module *module) {
    struct error error;
    if (!note_write(training->folder, note_refused(module->origin.digest), &error)) {
        log_message(PHASM_LOG_ERROR, "%s: warning: a program that names %s will still use it: %s",
                    training->binding->name, module->origin.name, error.text);
    }
}

/* The rows are reordered. A lowered network stands on the model's own codec, so that one answers,
 * and a codec of the rows only judges. */
static bool try_rows(struct training *training, const struct model *model, struct outcome *outcome,
                     struct error *error) {
    struct findings *findings = &training->findings;
    struct row_list rows = {findings->captures.rows, training->binding->row_bytes, NULL,
                            training->row_count};
    if (rows.count == 0 || (findings->split.distinct < FEWEST_FOR_A_SPREAD &&
                            !declares_tolerances(training->binding))) {
        return true;
    }
    training->codec = codec_fit(training->without_isos ? training->without_isos : training->binding,
                                findings->captures.rows, &rows.count,
                                (struct codec_options){training->options->tolerance, true, NULL},
                                &findings->census, error);
    if (!training->codec) {
        return rows.count == 0;
    }
    struct model_parts parts = model_parts_of(model, training->binding);
    parts.running = training->running;
    struct examiner examiner;
    bool ready = examiner_init(&examiner, &parts, error);
    for (size_t i = 0; ready && i < rows.count; i++) {
        const char *row = row_list_at(&rows, i);
        bool answered = verdict_is_answered(examine(&examiner, row));
        outcome->answered += answered;
        outcome->wrong += answered && codec_error(training->codec, row, examiner.answer, NULL) > 1;
    }
    examiner_release(&examiner);
    if (!ready || (double)outcome->wrong <= MOST_WRONG_SHARE * (double)outcome->answered) {
        return ready;
    }
    training_note_refusal(training, &model->module);
    return FAIL(error, PHASM_ERROR_TRAINING,
                "%s is out of tolerance on %zu of %zu captured calls, and was not imported; check "
                "the order and units of its inputs and outputs, or give --trust",
                model->module.origin.name, outcome->wrong, outcome->answered);
}

static void announce(const struct training *training, const struct model *model, unsigned version,
                     const struct outcome *outcome) {
    const char *name = training->binding->name;
    log_message(PHASM_LOG_INFO, "%s: imported %s as model %u", name, model->module.origin.name,
                version);
    if (outcome->answered > 0) {
        log_message(PHASM_LOG_INFO, "%s: it is within tolerance on %zu of %zu captured calls", name,
                    outcome->answered - outcome->wrong, outcome->answered);
    }
    log_message(PHASM_LOG_ERROR,
                "%s: warning: model %u has no promise or guard, and answers any call within the "
                "declared bounds%s",
                name, version,
                training->options->on_trust
                    ? ""
                    : "; to calibrate it, capture a few thousand calls and import it again");
}

bool training_trust_module(struct training *training, struct trained *trained,
                           struct error *error) {
    struct model *model =
        adopt_unmeasured(training->binding, &training->module, training->options->promise, error);
    struct outcome outcome = {0};
    bool done =
        model &&
        training_open_module(training, &model->module, model->codec, &model->network, error) &&
        try_rows(training, model, &outcome, error) &&
        ((trained->report = strdup("{}")) || FAIL_MEMORY(error));
    if (done) {
        struct model_parts parts = model_parts_of(model, training->binding);
        parts.report = trained->report;
        done = (trained->version = model_save(training->folder, &parts, error)) > 0;
    }
    if (done) {
        announce(training, model, trained->version, &outcome);
    }
    model_free(model);
    return done;
}
