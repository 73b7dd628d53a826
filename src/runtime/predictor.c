/* Keeps the predictor in force, gives workers their buffers for it, and has it answer rows. */
#include "runtime/predictor.h"

#include "base/files.h"
#include "base/log.h"
#include "runtime/adapt.h"
#include "runtime/host.h"
#include "runtime/loading.h"
#include "runtime/piece.h"
#include "runtime/queue.h"
#include "runtime/torch_gate.h"
#include "store/shard.h"

#include <math.h>
#include <stdlib.h>

static const struct predictor no_model;
static const struct predictor switched_off;

static bool is_model(const struct predictor *predictor) {
    return predictor && predictor != &no_model && predictor != &switched_off;
}

static void free_list(struct predictor *list) {
    while (list) {
        struct predictor *predictor = list;
        list = predictor->next;
        predictor_free(predictor);
    }
}

void predictors_free(phasm_surrogate *surrogate) {
    free_list(surrogate->predictors);
    surrogate->predictors = NULL;
}

static bool is_held(const phasm_surrogate *surrogate, const struct predictor *predictor) {
    const struct worker *worker = surrogate->workers;
    while (worker && worker->held != predictor) {
        worker = worker->next;
    }
    return worker != NULL;
}

void predictors_reclaim(phasm_surrogate *surrogate) {
    struct predictor *unused = NULL;
    pthread_mutex_lock(&surrogate->lock);
    for (struct predictor *kept = surrogate->predictors; kept && kept->next;) {
        struct predictor *earlier = kept->next;
        if (is_held(surrogate, earlier)) {
            kept = earlier;
        } else {
            kept->next = earlier->next;
            earlier->next = unused;
            unused = earlier;
        }
    }
    pthread_mutex_unlock(&surrogate->lock);
    free_list(unused);
}

void predictors_after_fork_in_child(phasm_surrogate *surrogate) {
    for (struct predictor *predictor = surrogate->predictors; predictor;
         predictor = predictor->next) {
        queue_restart(predictor->queue);
    }
}

/* ---- Answering ------------------------------------------------------------------------------ */

static bool evaluate_now(struct worker *worker, const struct evaluation *job, struct error *error) {
    const struct predictor *predictor = worker->predictor;
    if (!workspace_fit(&worker->workspace, &predictor->evaluator, job->count)) {
        return FAIL_MEMORY(error);
    }
    return evaluate(&predictor->evaluator, &worker->workspace, job, error) ||
           FAIL_WITHIN(error, "%s ", predictor->name);
}

static bool evaluate_for(struct worker *worker, const struct evaluation *job, struct error *error) {
    if (!worker->predictor->dense && !worker->predictor->module) {
        return evaluate_now(worker, job, error);
    }
    WITHOUT_SIGNALS;
    KEEPING_AFFINITY;
    if (!torch_gate_enter(error)) {
        return false;
    }
    bool evaluated = evaluate_now(worker, job, error);
    torch_gate_leave();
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

/* The caller holds the surrogate's lock, here and for the next. */
static void put_in_force(phasm_surrogate *surrogate, struct predictor *predictor) {
    predictor->next = surrogate->predictors;
    surrogate->predictors = predictor;
    surrogate->predictor = predictor;
}

static bool load(phasm_surrogate *surrogate, unsigned version, struct error *error) {
    if (!surrogate_settle(surrogate, error)) {
        return false;
    }
    surrogate->stamp = current_stamp(surrogate->folder);
    struct predictor *predictor = predictor_new(surrogate, version, error);
    if (predictor) {
        put_in_force(surrogate, predictor);
    }
    return predictor != NULL;
}

struct predictor_status predictor_status(phasm_surrogate *surrogate) {
    pthread_mutex_lock(&surrogate->lock);
    const struct predictor *in_force = surrogate->predictor;
    const struct model *last = surrogate->predictors ? surrogate->predictors->model : NULL;
    struct predictor_status status = {last ? last->version : 0, last != NULL, is_model(in_force),
                                      in_force == &switched_off, last ? last->guard.promise : 0};
    pthread_mutex_unlock(&surrogate->lock);
    return status;
}

enum refresh predictor_refresh(phasm_surrogate *surrogate, struct error *error) {
    struct current_stamp stamp = current_stamp(surrogate->folder);
    pthread_mutex_lock(&surrogate->lock);
    bool changed = memcmp(&stamp, &surrogate->stamp, sizeof stamp) != 0;
    bool is_due = changed || surrogate->was_short;
    surrogate->stamp = stamp;
    pthread_mutex_unlock(&surrogate->lock);
    if (!is_due) {
        return REFRESH_UNCHANGED;
    }
    struct predictor *predictor = predictor_new(surrogate, 0, error);
    pthread_mutex_lock(&surrogate->lock);
    surrogate->was_short = !predictor && file_error_is_shortage(error);
    const struct predictor *latest = surrogate->predictors;
    bool is_other = predictor && (!latest || latest->model->version != predictor->model->version);
    if (is_other) {
        put_in_force(surrogate, predictor);
    }
    pthread_mutex_unlock(&surrogate->lock);
    if (!predictor) {
        return changed ? REFRESH_FAILED : REFRESH_UNCHANGED;
    }
    if (!is_other) {
        predictor_free(predictor);
    }
    return is_other ? REFRESH_SWAPPED : REFRESH_UNCHANGED;
}

bool predictor_load_version(phasm_surrogate *surrogate, unsigned version, struct error *error) {
    WITHOUT_SIGNALS;
    pthread_mutex_lock(&surrogate->lock);
    bool loaded = load(surrogate, version, error);
    pthread_mutex_unlock(&surrogate->lock);
    return loaded;
}

bool predictor_reload(phasm_surrogate *surrogate, struct error *error) {
    return predictor_load_version(surrogate, 0, error);
}

void predictor_withdraw(phasm_surrogate *surrogate) {
    surrogate->predictor = &no_model;
}

bool predictor_switch_off(phasm_surrogate *surrogate, const struct predictor *predictor) {
    return atomic_compare_exchange_strong(&surrogate->predictor, &predictor, &switched_off);
}

void predictor_retry(phasm_surrogate *surrogate) {
    const struct predictor *expected = &no_model;
    atomic_compare_exchange_strong(&surrogate->predictor, &expected, NULL);
}

/* To adapt from nothing is no fault, nor is it to come too late for libtorch. */
static void report_no_model(const phasm_surrogate *surrogate, const struct error *error) {
    const struct binding *binding = surrogate->binding;
    if (error->result == PHASM_ERROR_BACKEND && torch_gate_is_past_exit()) {
        return;
    }
    if (!adapt_is_on(surrogate) || adapt_obstacle(surrogate)) {
        log_fault(binding->name, error, "Calling the original");
    } else if (surrogate->stamp.last > 0 || binding->own.path) {
        log_fault(binding->name, error, "Calling the original until there is a new model");
    }
}

/* Other threads wait, so that which calls the model answers does not depend on timing. */
static const struct predictor *load_once(phasm_surrogate *surrogate) {
    pthread_mutex_lock(&surrogate->lock);
    struct error error;
    if (!surrogate->predictor && !load(surrogate, 0, &error)) {
        surrogate->predictor = &no_model;
        surrogate->was_short = file_error_is_shortage(&error);
        report_no_model(surrogate, &error);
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

/* A predictor may be freed once it is out of force and no worker holds it. So the worker says which
 * it holds, and uses that only if it is then still in force. Returns the one in force. */
static const struct predictor *take_hold(struct worker *worker, const struct predictor *predictor) {
    worker->predictor = NULL;
    if (worker->piece) {
        worker->piece->predictor = NULL; /* lest a later one have the same address */
    }
    do {
        worker->held = predictor;
        predictor = worker->surrogate->predictor;
    } while (predictor != worker->held);
    return !is_model(predictor) || fit_buffers(worker, predictor) ? predictor : &no_model;
}

enum fault predictor_prepare(struct worker *worker) {
    const struct predictor *predictor = worker->surrogate->predictor;
    if (!predictor || (is_model(predictor) && predictor != worker->predictor)) {
        AWAY_FROM_HOST;
        WITHOUT_SIGNALS;
        predictor = take_hold(worker, predictor ? predictor : load_once(worker->surrogate));
    }
    return is_model(predictor)          ? FAULT_NONE
           : predictor == &switched_off ? FAULT_SWITCHED_OFF
                                        : FAULT_NO_MODEL;
}
