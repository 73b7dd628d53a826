/* Judges the model on calls that the original has answered, and weighs the evidence against it. */
#include "runtime/audit.h"

#include "base/log.h"
#include "base/random.h"
#include "runtime/adapt.h"
#include "runtime/host.h"
#include "runtime/predictor.h"
#include "runtime/recorder.h"
#include "store/notes.h"

#include <math.h>

/* Each test is a CUSUM of the log of the odds between one rate of failure and the promised rate, so
 * a long good start hides no later change. A model that just keeps its promise passes ten million
 * audits before a false alarm in a test, on average; one that is always wrong is off after four. */
#define ALARM_ODDS 1e7

static bool weigh(struct audit *audit, double allowed, bool failed) {
    const double suspected[AUDIT_TESTS] = {allowed + fmin(allowed, (1 - allowed) / 4),
                                           sqrt(allowed), (3 + allowed) / 4};
    bool broken = false;
    for (size_t i = 0; i < AUDIT_TESTS; i++) {
        double step =
            failed ? log(suspected[i] / allowed) : log((1 - suspected[i]) / (1 - allowed));
        audit->evidence[i] = fmax(0, audit->evidence[i] + step);
        broken |= audit->evidence[i] > log(ALARM_ODDS);
    }
    return broken;
}

static uint64_t draw_wait(struct worker *worker) {
    double share = adapt_audit_share(worker->surrogate, worker->predictor->audit_share);
    double wait =
        share > 0 ? log(1 - random_uniform(&worker->audit_random, 0, 1)) / log1p(-share) : HUGE_VAL;
    return wait < 0x1p63 ? (uint64_t)wait : UINT64_MAX;
}

bool audit_draw(struct worker *worker) {
    if (worker->audit_random == 0) {
        uint64_t seed = 1;
        for (size_t i = 0; i < codec_features(worker->predictor->codec, SIDE_IN); i++) {
            uint32_t bits;
            memcpy(&bits, &worker->features[i], sizeof bits);
            seed = random_mix(seed + bits) + 1;
        }
        worker->audit_random = seed;
        uint64_t wait = draw_wait(worker);
        if (wait > 0) {
            worker->audit_wait = wait - 1;
            return false;
        }
    }
    worker->audit_wait = draw_wait(worker);
    return true;
}

/* The promise of a model that exploring has just made rests on samples alone, and the program's own
 * calls have disproved it for every later run too. */
static void refute_if_explored(const phasm_surrogate *surrogate, unsigned version) {
    struct error error;
    if (surrogate->mode == PHASM_MODE_EXPLORE && version > 0 && version == surrogate->stamp.last &&
        !note_write(surrogate->folder, note_refuted(version), &error)) {
        log_message(PHASM_LOG_ERROR, "%s: warning: model %u must not be used, but %s",
                    surrogate->binding->name, version, error.text);
    }
}

static void hold_to_promise(struct worker *worker, double error, const phasm_variable *culprit) {
    phasm_surrogate *surrogate = worker->surrogate;
    const struct predictor *predictor = worker->predictor;
    const struct model *model = predictor->model;
    struct audit *audit = predictor->audit;
    bool failed = error > 1;
    WITHOUT_SIGNALS;
    pthread_mutex_lock(&surrogate->lock);
    audit->calls++;
    audit->failures += failed;
    if (weigh(audit, 1 - model->guard.promise, failed) &&
        predictor_switch_off(surrogate, predictor)) {
        refute_if_explored(surrogate, model->version);
        struct error broken;
        error_set(&broken, PHASM_ERROR_TRAINING,
                  "%s breaks its promise: %zu of %zu audited calls were out of tolerance, the "
                  "last in \"%s\" by %.3g times, and the calls that it answered may be as wrong; "
                  "look for an input that is not bound, then capture and train again",
                  predictor->name, audit->failures, audit->calls, culprit ? culprit->name : "",
                  error);
        log_fault(surrogate->binding->name, &broken,
                  adapt_is_on(surrogate) && !adapt_obstacle(surrogate)
                      ? "Calling the original until there is a new model"
                      : "Calling the original from here on");
    }
    pthread_mutex_unlock(&surrogate->lock);
}

/* The worker's row becomes that of a validation shard. */
static void record(struct worker *worker, const char *truth, enum fault fault) {
    const struct binding *binding = worker->surrogate->binding;
    struct recorder *recorder = recorder_of(worker);
    if (!recorder || recorder_thins(recorder)) {
        return;
    }
    size_t output_bytes = binding->value_bytes - binding->input_bytes;
    struct shard_verdict verdict = {worker->score, fault};
    memcpy(worker->row + binding->row_bytes, worker->row + binding->input_bytes, output_bytes);
    memcpy(worker->row + binding->row_bytes + output_bytes, &verdict, sizeof verdict);
    memcpy(worker->row, truth, binding->row_bytes);
    recorder_validate(recorder, worker->predictor->model->version, worker->row);
}

int audit_call(struct worker *worker, phasm_mode mode, const char *row) {
    AWAY_FROM_HOST;
    enum fault fault = predictor_prepare(worker);
    if (fault) {
        return (int)fault;
    }
    const struct binding *binding = worker->surrogate->binding;
    memcpy(worker->row, row, binding->row_bytes);
    memset(worker->row + binding->input_bytes, 0, binding->value_bytes - binding->input_bytes);
    fault = predictor_answer_row(worker);
    if (!fault) {
        const phasm_variable *culprit = NULL;
        double error = codec_error(worker->predictor->codec, row, worker->row, &culprit);
        TALLY_STORE(worker->worst_error, fmax(TALLY_LOAD(worker->worst_error), error));
        if (error > 1) {
            worker_count(worker, PHASM_COUNT_OUT_OF_TOLERANCE);
        }
        if (mode == PHASM_MODE_INFER) {
            hold_to_promise(worker, error, culprit);
        }
        if (mode == PHASM_MODE_INFER && adapt_is_on(worker->surrogate)) {
            adapt_note_audit(worker, row, error > 1);
        }
    }
    if (mode == PHASM_MODE_VALIDATE) {
        record(worker, row, fault);
    }
    return fault ? (int)fault : PHASM_COUNT_AUDITED;
}
