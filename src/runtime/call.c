/* The entry of every call, and the path of one that the model answers. */
#include "engine/engine.h"
#include "optics/codec.h"
#include "runtime/callsite.h"
#include "runtime/capture.h"
#include "runtime/host.h"
#include "runtime/predictor.h"

static inline __attribute__((always_inline)) enum fault answer(struct worker *worker, bool plain) {
    const struct predictor *predictor = worker->predictor;
    enum fault fault = site_gather(&worker->site, SIDE_IN, worker->row);
    if (fault || (fault = codec_encode(predictor->codec, worker->row, worker->features))) {
        return fault;
    }
    const float *outputs = plain ? engine_run(predictor->engine, worker->features, worker->scratch)
                                 : predictor_run_slowly(worker);
    if (!plain && !outputs) {
        return FAULT_NO_MODEL;
    }
    fault = codec_decode(predictor->codec, outputs, worker->row);
    return fault ? fault : site_scatter(&worker->site, worker->row);
}

__attribute__((noinline)) static enum fault answer_away_from_host(struct worker *worker) {
    AWAY_FROM_HOST;
    return answer(worker, false);
}

static inline enum fault try_model(phasm_surrogate *surrogate, struct worker *worker) {
    const struct predictor *predictor =
        atomic_load_explicit(&surrogate->predictor, memory_order_acquire);
    if (__builtin_expect(!predictor || predictor != worker->predictor, 0) &&
        !predictor_prepare(worker)) {
        return FAULT_NO_MODEL;
    }
    if (!worker->predictor->plain) {
        return answer_away_from_host(worker);
    }
    int saved_errno = *worker->errno_address;
    float_state saved = float_enter();
    enum fault fault = answer(worker, true);
    float_restore(saved);
    *worker->errno_address = saved_errno;
    return fault;
}

__attribute__((noinline)) static int infer(phasm_surrogate *surrogate, const void *const *pointers,
                                           size_t count, const unsigned char *types) {
    struct worker *worker = worker_current(surrogate);
    if (__builtin_expect(!worker, 0) && !(worker = worker_claim(surrogate))) {
        return PHASM_RUN_LAST;
    }
    enum fault fault = FAULT_BAD_CALL;
    if (worker_occupy(worker, (uintptr_t)__builtin_frame_address(0))) {
        fault = callsite_enter(worker, pointers, count, types);
        fault = fault ? fault : try_model(surrogate, worker);
        worker_vacate(worker);
    }
    worker_count(worker, fault ? (int)fault : PHASM_COUNT_ANSWERED);
    return fault ? PHASM_RUN_LAST : PHASM_DONE;
}

int phasm_call_begin(phasm_call *call, phasm_surrogate *surrogate, const void *const *pointers,
                     size_t count, const unsigned char *types) {
    call->opaque[0] = NULL;
    phasm_mode mode = surrogate ? atomic_load_explicit(&surrogate->mode, memory_order_relaxed)
                                : PHASM_MODE_ORIGINAL;
    if (__builtin_expect(mode == PHASM_MODE_ORIGINAL, 1)) {
        return PHASM_RUN_LAST;
    }
    return mode == PHASM_MODE_INFER ? infer(surrogate, pointers, count, types)
                                    : capture_begin(call, surrogate, pointers, count, types);
}

int phasm_call_next(phasm_call *call) {
    return call->opaque[0] ? capture_end(call) : PHASM_DONE;
}
