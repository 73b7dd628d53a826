/* Keeps the predictor in force, gives workers their buffers for it, and has it answer rows. */
#include "runtime/predictor.h"

#include "base/log.h"
#include "runtime/host.h"
#include "runtime/loading.h"
#include "runtime/queue.h"
#include "runtime/torch_gate.h"
#include "store/shard.h"

#include <math.h>
#include <stdlib.h>

static const struct predictor no_model;
static const struct predictor switched_off;

void predictors_free(phasm_surrogate *surrogate) {
    while (surrogate->predictors) {
        struct predictor *predictor = surrogate->predictors;
        surrogate->predictors = predictor->next;
        predictor_free(predictor);
    }
}

void predictors_after_fork_in_child(phasm_surrogate *surrogate) {
    for (struct predictor *predictor = surrogate->predictors; predictor;
         predictor = predictor->next) {
        queue_restart(predictor->queue);
    }
}

/* ---- Answering ------------------------------------------------------------------------------ */

static bool evaluate_for(struct worker *worker, const struct evaluation *job, struct error *error) {
    const struct predictor *predictor = worker->predictor;
    bool in_torch = predictor->dense || predictor->module;
    if (!workspace_fit(&worker->workspace, &predictor->evaluator, job->count)) {
        return FAIL_MEMORY(error);
    }
    if (in_torch && !torch_gate_enter(error)) {
        return false;
    }
    bool evaluated = evaluate(&predictor->evaluator, &worker->workspace, job, error) ||
                     FAIL_WITHIN(error, "%s ", predictor->name);
    if (in_torch) {
        torch_gate_leave();
    }
    return evaluated;
}

void predictor_answer_rows(struct worker *worker, char *rows, size_t count, enum fault *faults,
                           float *scores) {
    struct error error;
    bool evaluated =
        evaluate_for(worker, &(struct evaluation){rows, count, faults, scores}, &error);
    for (size_t i = 0; i < count; i++) {
        scores[i] = evaluated ? scores[i] : HUGE_VALF;
        if (!faults[i] && !(scores[i] <= 1)) {
            faults[i] = evaluated ? FAULT_UNCERTAIN : FAULT_NO_MODEL;
        }
    }
    if (!evaluated && !torch_gate_is_past_exit()) {
        surrogate_fault(worker->surrogate, NOTICE_BACKEND, &error);
    }
}

static enum fault answer_natively(struct worker *worker) {
    const struct predictor *predictor = worker->predictor;
    const float *outputs = engine_run(predictor->engine, worker->features, worker->scratch);
    worker->score = engine_score(predictor->engine, worker->scratch);
    return codec_decode(predictor->codec, outputs, worker->row);
}

enum fault predictor_answer_row(struct worker *worker) {
    const struct predictor *predictor = worker->predictor;
    enum fault fault = codec_encode(predictor->codec, worker->row, worker->features);
    if (fault) {
        return fault;
    }
    if (predictor_is_native(predictor)) {
        fault = answer_natively(worker);
        return worker->score <= 1 ? fault : FAULT_UNCERTAIN;
    }
    if (predictor->queue) {
        return queue_answer_row(predictor->queue, worker);
    }
    predictor_answer_rows(worker, worker->row, 1, &fault, &worker->score);
    return fault;
}

/* ---- The one in force ----------------------------------------------------------------------- */

/* The caller holds the surrogate's lock. */
static bool load(phasm_surrogate *surrogate, struct error *error) {
    struct predictor *predictor =
        surrogate_settle(surrogate, error) ? predictor_new(surrogate, error) : NULL;
    if (!predictor) {
        return false;
    }
    predictor->next = surrogate->predictors;
    surrogate->predictors = predictor;
    surrogate->predictor = predictor;
    return true;
}

bool predictor_reload(phasm_surrogate *surrogate, struct error *error) {
    WITHOUT_SIGNALS;
    pthread_mutex_lock(&surrogate->lock);
    bool loaded = load(surrogate, error);
    pthread_mutex_unlock(&surrogate->lock);
    return loaded;
}

bool predictor_switch_off(phasm_surrogate *surrogate, const struct predictor *predictor) {
    return atomic_compare_exchange_strong(&surrogate->predictor, &predictor, &switched_off);
}

void predictor_retry(phasm_surrogate *surrogate) {
    const struct predictor *expected = &no_model;
    atomic_compare_exchange_strong(&surrogate->predictor, &expected, NULL);
}

/* Other threads wait, so that which calls the model answers does not depend on timing. */
static const struct predictor *load_once(phasm_surrogate *surrogate) {
    WITHOUT_SIGNALS;
    pthread_mutex_lock(&surrogate->lock);
    struct error error;
    if (!surrogate->predictor && !load(surrogate, &error)) {
        surrogate->predictor = &no_model;
        log_fault(surrogate->binding->name, &error, "Calling the original");
    }
    const struct predictor *predictor = surrogate->predictor;
    pthread_mutex_unlock(&surrogate->lock);
    return predictor ? predictor : &no_model;
}

static bool fit_buffers(struct worker *worker, const struct predictor *predictor) {
    size_t scratch = predictor_is_native(predictor) ? engine_scratch_bytes(predictor->engine) : 0;
    size_t features = engine_aligned(codec_features(predictor->codec, SIDE_IN) * sizeof(float));
    size_t row = engine_aligned(shard_row_bytes(worker->surrogate->binding, SHARD_VALIDATION));
    char *memory = engine_allocate(scratch + features + row);
    if (!memory) {
        surrogate_out_of_memory(worker->surrogate);
        return false;
    }
    free(worker->scratch);
    workspace_release(&worker->workspace);
    worker->scratch = memory;
    worker->features = (float *)(void *)(memory + scratch);
    worker->row = memory + scratch + features;
    worker->predictor = predictor;
    worker->audit_wait = worker->audit_random = 0;
    return true;
}

enum fault predictor_prepare(struct worker *worker) {
    const struct predictor *predictor = worker->surrogate->predictor;
    if (!predictor || (predictor->codec && predictor != worker->predictor)) {
        AWAY_FROM_HOST;
        predictor = predictor ? predictor : load_once(worker->surrogate);
        predictor = !predictor->codec || fit_buffers(worker, predictor) ? predictor : &no_model;
    }
    return predictor->codec             ? FAULT_NONE
           : predictor == &switched_off ? FAULT_SWITCHED_OFF
                                        : FAULT_NO_MODEL;
}
