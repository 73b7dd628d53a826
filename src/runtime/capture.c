/* Reads a call's inputs and outputs into a row. The original may call the surrogate again, or never
 * return, so each call under way has its own row on a stack. */
#include "runtime/capture.h"

#include "base/random.h"
#include "runtime/callsite.h"
#include "runtime/host.h"

#include <stdlib.h>

/* Far more than a stack of calls needs, unless the rows are huge. */
#define MAX_PENDING_BYTES ((size_t)256 << 20)

/* What the words of a phasm_call hold. */
enum {
    CALL_SURROGATE,
    CALL_POINTERS,
    CALL_RECORDER,
    CALL_DEPTH,
};

struct pending {
    const phasm_call *call;
    uintptr_t frame;
};

static bool grow_pending(struct recorder *recorder, phasm_surrogate *surrogate) {
    AWAY_FROM_HOST;
    size_t capacity = 2 * recorder->pending_capacity + 1;
    size_t bytes = capacity * surrogate->binding->row_bytes;
    if (bytes > MAX_PENDING_BYTES && recorder->pending_capacity > 0) {
        return false;
    }
    struct pending *pending = realloc(recorder->pending, capacity * sizeof *pending);
    recorder->pending = pending ? pending : recorder->pending;
    char *rows = pending ? realloc(recorder->pending_rows, bytes) : NULL;
    if (!rows) {
        surrogate_out_of_memory(surrogate);
        return false;
    }
    recorder->pending_rows = rows;
    recorder->pending_capacity = capacity;
    return true;
}

/* A call that began further down the stack than this one, or in the same place, has been left. */
static void drop_abandoned(struct worker *worker, struct recorder *recorder, struct pending now) {
    for (; recorder->depth > 0; recorder->depth--) {
        const struct pending *top = &recorder->pending[recorder->depth - 1];
        if (top->frame >= now.frame && top->call != now.call) {
            break;
        }
        worker_count(worker, PHASM_COUNT_UNRECORDED);
    }
}

/* By a hash, since a fixed period could fall in step with the program's loops. */
static bool is_thinned(const phasm_surrogate *surrogate, struct recorder *recorder) {
    unsigned thinning = atomic_load_explicit(&surrogate->thinning, memory_order_relaxed);
    return thinning > 0 && random_next(&recorder->random) >> (64 - thinning) != 0;
}

__attribute__((noinline)) static enum fault gather_with_functions(struct worker *worker,
                                                                  enum side side, char *row) {
    int saved_errno = errno;
    float_state saved = float_enter();
    enum fault fault = site_gather(&worker->site, side, row);
    float_restore(saved);
    errno = saved_errno;
    return fault;
}

static inline enum fault gather(struct worker *worker, enum side side, char *row) {
    return worker->site.plan->calls_functions ? gather_with_functions(worker, side, row)
                                              : site_gather(&worker->site, side, row);
}

/* A model trained without these calls could answer one of them wrongly. */
__attribute__((cold, noinline)) static void note_unreadable_outputs(phasm_surrogate *surrogate) {
    static const struct error error = {
        PHASM_ERROR_BINDING, "a call left a bad length or a null pointer, or changed a list or an "
                             "optional pointer, which "
                             "a model cannot do; keep such calls away from the surrogate"};
    surrogate_fault(surrogate, NOTICE_UNREADABLE, &error);
}

/* Returns the counter that the call ends in, or PHASM_COUNT_CALLS if it goes on. */
static inline int read_inputs(phasm_call *call, struct worker *worker, uintptr_t frame) {
    phasm_surrogate *surrogate = worker->surrogate;
    struct recorder *recorder = recorder_of(worker);
    if (!recorder) {
        return PHASM_COUNT_UNRECORDED;
    }
    if (is_thinned(surrogate, recorder)) {
        return PHASM_COUNT_THINNED;
    }
    struct pending now = {call, frame};
    drop_abandoned(worker, recorder, now);
    size_t depth = recorder->depth;
    if ((depth == recorder->pending_capacity && !grow_pending(recorder, surrogate)) ||
        gather(worker, SIDE_IN, recorder->pending_rows + depth * surrogate->binding->row_bytes)) {
        return PHASM_COUNT_UNRECORDED;
    }
    recorder->pending[recorder->depth++] = now;
    call->opaque[CALL_SURROGATE] = surrogate;
    call->opaque[CALL_RECORDER] = recorder;
    call->opaque[CALL_DEPTH] = (void *)depth;
    return PHASM_COUNT_CALLS;
}

int capture_begin(phasm_call *call, phasm_surrogate *surrogate, const void *const *pointers,
                  size_t count, const unsigned char *types) {
    struct worker *worker = worker_current(surrogate);
    if (__builtin_expect(!worker, 0) && !(worker = worker_claim(surrogate))) {
        return PHASM_RUN_LAST;
    }
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    int outcome = PHASM_COUNT_UNRECORDED;
    if (worker_occupy(worker, frame)) {
        if (!callsite_enter(worker, pointers, count, types)) {
            call->opaque[CALL_POINTERS] = (void *)pointers;
            outcome = read_inputs(call, worker, frame);
        }
        worker_vacate(worker);
    }
    if (outcome == PHASM_COUNT_CALLS) {
        return PHASM_RUN;
    }
    worker_count(worker, outcome);
    return PHASM_RUN_LAST;
}

int capture_end(phasm_call *call) {
    phasm_surrogate *surrogate = call->opaque[CALL_SURROGATE];
    struct recorder *recorder = call->opaque[CALL_RECORDER];
    size_t depth = (size_t)call->opaque[CALL_DEPTH];
    call->opaque[CALL_SURROGATE] = NULL;
    /* A coroutine may have moved to another thread, or have been taken for abandoned. */
    struct worker *worker = worker_current(surrogate);
    if (!worker || atomic_load_explicit(&worker->recorder, memory_order_relaxed) != recorder ||
        depth >= recorder->depth || recorder->pending[depth].call != call) {
        return PHASM_DONE;
    }
    worker->busy = 0; /* whatever the original began has ended */
    worker_occupy(worker, (uintptr_t)__builtin_frame_address(0));
    for (; recorder->depth > depth + 1; recorder->depth--) {
        worker_count(worker, PHASM_COUNT_UNRECORDED);
    }
    recorder->depth = depth;
    char *row = recorder->pending_rows + depth * surrogate->binding->row_bytes;
    bool read =
        !site_aim(&worker->site, call->opaque[CALL_POINTERS]) && !gather(worker, SIDE_OUT, row);
    if (!read) {
        note_unreadable_outputs(surrogate);
    }
    bool recorded = read && recorder_add(recorder, row);
    worker_count(worker, recorded ? PHASM_COUNT_CAPTURED : PHASM_COUNT_UNRECORDED);
    worker_vacate(worker);
    return PHASM_DONE;
}
