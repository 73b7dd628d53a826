/* The entry of every call, and the path of one that the model answers. */
#include "runtime/call.h"

#include "optics/pairs.h"
#include "runtime/adapt.h"
#include "runtime/audit.h"
#include "runtime/callsite.h"
#include "runtime/explore.h"
#include "runtime/host.h"
#include "runtime/observe.h"
#include "runtime/predictor.h"
#include "runtime/watch.h"

/* What becomes of a call is the counter that it ends in, or one of these. */
enum {
    TO_AUDIT = -1,
    TO_TRY_AGAIN = -2, /* the short cut cannot tell what is wrong with the inputs */
};

/* For outputs that a short cut would not write: the codec clamps them, or names their fault. */
__attribute__((noinline)) static int write_by_row(struct worker *worker, const float *outputs) {
    enum fault fault = site_gather(&worker->site, SIDE_IN, worker->row);
    fault = fault ? fault : codec_decode(worker->predictor->codec, outputs, worker->row);
    fault = fault ? fault : site_scatter(&worker->site, worker->row);
    return fault ? (int)fault : PHASM_COUNT_ANSWERED;
}

static inline int answer_directly(struct worker *worker) {
    const struct predictor *predictor = worker->predictor;
    if (worker->site.aliasing || !direct_read(predictor->direct, &worker->site, worker->features)) {
        return TO_TRY_AGAIN;
    }
    const float *outputs = engine_run(predictor->engine, worker->features, worker->scratch);
    worker->score = engine_score(predictor->engine, worker->scratch);
    if (__builtin_expect(!(worker->score <= 1), 0)) {
        return FAULT_UNCERTAIN;
    }
    if (audit_is_due(worker)) {
        return TO_AUDIT;
    }
    return direct_write(predictor->direct, &worker->site, outputs, (double *)(void *)worker->row)
               ? PHASM_COUNT_ANSWERED
               : write_by_row(worker, outputs);
}

__attribute__((noinline)) static int answer_by_row(struct worker *worker) {
    enum fault fault = site_gather(&worker->site, SIDE_IN, worker->row);
    if (fault || (fault = predictor_answer_row(worker))) {
        return (int)fault;
    }
    if (audit_is_due(worker)) {
        return TO_AUDIT;
    }
    fault = site_scatter(&worker->site, worker->row);
    return fault ? (int)fault : PHASM_COUNT_ANSWERED;
}

__attribute__((noinline)) static int answer_away_from_host(struct worker *worker) {
    AWAY_FROM_HOST;
    return answer_by_row(worker);
}

static inline int try_model(phasm_surrogate *surrogate, struct worker *worker) {
    const struct predictor *predictor =
        atomic_load_explicit(&surrogate->predictor, memory_order_acquire);
    if (__builtin_expect(!predictor || predictor != worker->predictor, 0)) {
        enum fault fault = predictor_prepare(worker);
        if (fault) {
            return (int)fault;
        }
        predictor = worker->predictor;
    }
    if (__builtin_expect(!predictor->plain, 0)) {
        return answer_away_from_host(worker);
    }
    int saved_errno = *worker->errno_address;
    float_state saved = float_enter();
    int outcome = predictor->direct ? answer_directly(worker) : TO_TRY_AGAIN;
    outcome = outcome == TO_TRY_AGAIN ? answer_by_row(worker) : outcome;
    float_restore(saved);
    *worker->errno_address = saved_errno;
    return outcome;
}

static inline int conclude(phasm_call *call, struct worker *worker, const void *const *pointers,
                           size_t count, const unsigned char *types, int outcome) {
    worker_count(worker, outcome);
    if (outcome == PHASM_COUNT_ANSWERED) {
        return PHASM_DONE;
    }
    return adapt_is_on(worker->surrogate) && adapt_wants_row(worker, outcome)
               ? observe_begin(call, worker->surrogate, pointers, count, types, PHASM_MODE_ADAPT)
               : PHASM_RUN_LAST;
}

__attribute__((noinline)) static int infer(phasm_call *call, phasm_surrogate *surrogate,
                                           const void *const *pointers, size_t count,
                                           const unsigned char *types) {
    struct worker *worker = worker_current(surrogate);
    if (__builtin_expect(!worker, 0) && !(worker = worker_claim(surrogate))) {
        return PHASM_RUN_LAST;
    }
    int outcome = FAULT_BAD_CALL;
    worker->score = HUGE_VALF;
    if (worker_occupy(worker, (uintptr_t)__builtin_frame_address(0))) {
        enum fault fault = callsite_enter(worker, pointers, count, types);
        outcome = fault ? (int)fault : try_model(surrogate, worker);
        worker_vacate(worker);
    }
    if (__builtin_expect(outcome == TO_AUDIT, 0)) {
        return observe_begin(call, surrogate, pointers, count, types, PHASM_MODE_INFER);
    }
    return conclude(call, worker, pointers, count, types, outcome);
}

__attribute__((noinline)) static int
aim_and_write(struct worker *worker, const void *const *pointers, const float *outputs) {
    enum fault fault = site_aim(&worker->site, pointers);
    return fault ? (int)fault : write_by_row(worker, outputs);
}

static inline int answer_by_pairs(struct worker *worker, const struct predictor *predictor,
                                  const void *const *pointers) {
    if (!pairs_read(predictor->pairs, pointers, worker->features)) {
        return TO_TRY_AGAIN;
    }
    const float *outputs = engine_run(predictor->engine, worker->features, worker->scratch);
    worker->score = engine_score(predictor->engine, worker->scratch);
    if (__builtin_expect(!(worker->score <= 1), 0)) {
        return FAULT_UNCERTAIN;
    }
    worker->audit_wait--;
    return pairs_write(predictor->pairs, pointers, outputs, (two_doubles *)(void *)worker->row)
               ? PHASM_COUNT_ANSWERED
               : aim_and_write(worker, pointers, outputs);
}

/* Takes only a call about which there is nothing to decide. The rest start again in infer. */
__attribute__((noinline)) static int infer_quickly(phasm_call *call, phasm_surrogate *surrogate,
                                                   const void *const *pointers, size_t count,
                                                   const unsigned char *types) {
    struct worker *worker = worker_current(surrogate);
    const struct predictor *predictor =
        atomic_load_explicit(&surrogate->predictor, memory_order_acquire);
    if (__builtin_expect(!worker || !predictor || predictor != worker->predictor ||
                             !predictor->pairs || worker->busy || worker->audit_wait == 0 ||
                             !callsite_is_known(worker, pointers, count, types) ||
                             !pairs_admit(predictor->pairs, pointers),
                         0)) {
        return infer(call, surrogate, pointers, count, types);
    }
    worker_occupy(worker, (uintptr_t)__builtin_frame_address(0));
    float_state saved = float_enter();
    int outcome = answer_by_pairs(worker, predictor, pointers);
    float_restore(saved);
    worker_vacate(worker);
    if (__builtin_expect(outcome != PHASM_COUNT_ANSWERED, 0)) {
        return outcome == TO_TRY_AGAIN ? infer(call, surrogate, pointers, count, NULL)
                                       : conclude(call, worker, pointers, count, NULL, outcome);
    }
    worker_count(worker, PHASM_COUNT_ANSWERED);
    return PHASM_DONE;
}

/* For explore mode, and for any mode while a console watches. */
__attribute__((cold, noinline)) static int turn_aside(phasm_call *call, phasm_surrogate *surrogate,
                                                      const void *const *pointers, size_t count,
                                                      const unsigned char *types) {
    if (surrogate->mode == PHASM_MODE_EXPLORE) {
        return explore_begin(call, surrogate, pointers, count, types);
    }
    bool is_wanted = watch_wants(surrogate);
    /* The console may have changed the mode while the call waited there. It is too late to explore
     * from it, since its caller may have looked at the mode already. */
    phasm_mode mode = surrogate->mode;
    mode = mode == PHASM_MODE_EXPLORE ? PHASM_MODE_ORIGINAL : mode;
    if (is_wanted) {
        return watch_begin(call, surrogate, pointers, count, types, mode);
    }
    return mode == PHASM_MODE_ORIGINAL ? PHASM_RUN_LAST
           : mode_answers(mode)        ? infer_quickly(call, surrogate, pointers, count, types)
                                : observe_begin(call, surrogate, pointers, count, types, mode);
}

int call_begin(phasm_call *call, phasm_surrogate *surrogate, const void *const *pointers,
               size_t count, const unsigned char *types) {
    phasm_mode mode = surrogate ? atomic_load_explicit(&surrogate->route, memory_order_relaxed)
                                : PHASM_MODE_ORIGINAL;
    if (__builtin_expect(mode == PHASM_MODE_ORIGINAL, 1)) {
        return PHASM_RUN_LAST;
    }
    if (__builtin_expect(mode == PHASM_MODE_EXPLORE, 0)) {
        return turn_aside(call, surrogate, pointers, count, types);
    }
    return mode_answers(mode) ? infer_quickly(call, surrogate, pointers, count, types)
                              : observe_begin(call, surrogate, pointers, count, types, mode);
}

__attribute__((flatten)) int phasm_call_begin(phasm_call *call, phasm_surrogate *surrogate,
                                              const void *const *pointers, size_t count,
                                              const unsigned char *types) {
    observe_from(call, 0);
    return call_begin(call, surrogate, pointers, count, types);
}

int phasm_call_next(phasm_call *call) {
    if (explore_is_under_way(call)) {
        return watch_is_under_way(call) ? watch_end(call) : explore_next(call);
    }
    return call->opaque[0] ? observe_end(call) : PHASM_DONE;
}

void phasm_call_abandon(phasm_call *call) {
    if (explore_is_under_way(call) && !watch_is_under_way(call)) {
        explore_abandon(call);
    }
}

double phasm_last_score(const phasm_surrogate *surrogate) {
    AWAY_FROM_HOST;
    const struct worker *worker = surrogate ? worker_current(surrogate) : NULL;
    return worker && !isnan(worker->score) ? (double)worker->score : HUGE_VAL;
}
