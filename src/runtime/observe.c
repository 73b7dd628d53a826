/* Reads a call's inputs and outputs into a row. The original may call the surrogate again, or never
 * return, so each call under way has its own row on a stack. */
#include "runtime/observe.h"

#include "base/clock.h"
#include "base/log.h"
#include "runtime/adapt.h"
#include "runtime/audit.h"
#include "runtime/callsite.h"
#include "runtime/host.h"
#include "runtime/recorder.h"

#include <math.h>
#include <stdlib.h>

/* Far more than a stack of calls needs, unless the rows are huge. */
#define MAX_PENDING_BYTES ((size_t)256 << 20)

enum {
    GOES_ON = PHASM_COUNT_CALLS
}; /* in place of the counter that a call ends in */

struct pending {
    const phasm_call *call;
    uintptr_t frame;
    phasm_mode mode;
    uint64_t targets; /* a hash of the pointers to its outputs */
    struct timed_call time;
    bool has_inner_calls;
    struct tally_mark before_them;
};

static char *pending_row(const struct worker *worker, size_t depth) {
    return worker->pending_rows + depth * worker->surrogate->binding->row_bytes;
}

static bool grow_pending(struct worker *worker) {
    AWAY_FROM_HOST;
    WITHOUT_SIGNALS;
    size_t capacity = 2 * worker->pending_capacity + 1;
    size_t bytes = capacity * worker->surrogate->binding->row_bytes;
    if (bytes > MAX_PENDING_BYTES && worker->pending_capacity > 0) {
        return false;
    }
    struct pending *pending = realloc(worker->pending, capacity * sizeof *pending);
    worker->pending = pending ? pending : worker->pending;
    char *rows = pending ? realloc(worker->pending_rows, bytes) : NULL;
    if (!rows) {
        surrogate_out_of_memory(worker->surrogate);
        return false;
    }
    worker->pending_rows = rows;
    worker->pending_capacity = capacity;
    return true;
}

static bool is_judged(phasm_mode mode) {
    return mode == PHASM_MODE_INFER || mode == PHASM_MODE_VALIDATE;
}

/* A call that adapt mode watches has been counted already, as a fallback. */
static void count_end(struct worker *worker, phasm_mode mode, int counter) {
    if (mode != PHASM_MODE_ADAPT) {
        worker_count(worker, counter);
    }
}

/* For a call whose outcome no model can give. Its inputs are kept, so that training learns to
 * refuse such calls. Returns the counter that it ends in. */
__attribute__((cold, noinline)) static int deliver_unfinished(struct worker *worker,
                                                              phasm_mode mode, char *row) {
    row_mark_unfinished(worker->surrogate->binding, row);
    if (is_judged(mode)) {
        return audit_call(worker, mode, row);
    }
    if (mode == PHASM_MODE_ADAPT) {
        adapt_record(worker, row);
    } else if (mode != PHASM_MODE_SUMMARY) {
        recorder_capture(worker->recorder, row);
    }
    return PHASM_COUNT_UNRECORDED;
}

void observe_abandon(struct worker *worker, size_t depth) {
    while (worker->depth > depth) {
        size_t left = --worker->depth;
        phasm_mode mode = worker->pending[left].mode;
        count_end(worker, mode, deliver_unfinished(worker, mode, pending_row(worker, left)));
    }
}

/* A call that began further down the stack than this one, or in the same place, has been left. */
static size_t living_depth(const struct worker *worker, const struct pending *now) {
    size_t depth = worker->depth;
    while (depth > 0 && (worker->pending[depth - 1].frame < now->frame ||
                         worker->pending[depth - 1].call == now->call)) {
        depth--;
    }
    return depth;
}

/* The outer call's time has that of an inner one in it, and a model would spare both. But it may
 * have been left by longjmp, so inner calls are tallied, and taken back if it ends. */
__attribute__((noinline)) static bool note_if_inner(struct worker *worker,
                                                    const struct pending *now) {
    size_t depth = worker->busy ? 0 : living_depth(worker, now);
    struct pending *outer = depth > 0 ? &worker->pending[depth - 1] : NULL;
    if (outer && !outer->has_inner_calls) {
        outer->before_them = tally_mark(&worker->tally);
        outer->has_inner_calls = true;
    }
    return outer != NULL;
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

static int counter_of(enum fault fault, phasm_mode mode) {
    return is_judged(mode) ? (int)fault : PHASM_COUNT_UNRECORDED;
}

static inline int read_inputs(phasm_call *call, struct worker *worker, struct pending now) {
    if (now.mode == PHASM_MODE_CAPTURE || now.mode == PHASM_MODE_TRAIN) {
        struct recorder *recorder = recorder_of(worker);
        if (!recorder || recorder_thins(recorder)) {
            return recorder ? PHASM_COUNT_THINNED : PHASM_COUNT_UNRECORDED;
        }
    }
    size_t depth = living_depth(worker, &now);
    observe_abandon(worker, depth);
    if (depth == worker->pending_capacity && !grow_pending(worker)) {
        return PHASM_COUNT_UNRECORDED;
    }
    enum fault fault = gather(worker, SIDE_IN, pending_row(worker, depth));
    if (fault ||
        (worker->site.plan->sides[SIDE_OUT].step_count &&
         (fault = site_check_outputs(&worker->site, pending_row(worker, depth), &now.targets)))) {
        return counter_of(fault, now.mode);
    }
    call->opaque[CALL_SURROGATE] = worker->surrogate;
    call->opaque[CALL_WORKER] = worker;
    call->opaque[CALL_DEPTH] = (void *)depth;
    now.time.started = now.time.weight ? clock_nanoseconds() : 0;
    worker->pending[worker->depth++] = now;
    return GOES_ON;
}

int observe_begin(phasm_call *call, phasm_surrogate *surrogate, const void *const *pointers,
                  size_t count, const unsigned char *types, phasm_mode mode) {
    struct worker *worker = worker_current(surrogate);
    if (__builtin_expect(!worker, 0) && !(worker = worker_claim(surrogate))) {
        return PHASM_RUN_LAST;
    }
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    uintptr_t entry = (uintptr_t)call->opaque[CALL_FRAME];
    struct pending now = {.call = call, .frame = entry ? entry : frame, .mode = mode};
    now.time.is_inner = __builtin_expect(worker->depth > 0, 0) && note_if_inner(worker, &now);
    if (mode != PHASM_MODE_INFER) {
        now.time.weight =
            tally_count(&worker->tally, mode == PHASM_MODE_SUMMARY, now.time.is_inner);
        TALLY_STORE(worker->tally.is_indirect, !types);
        now.time.entered = now.time.weight ? clock_nanoseconds() : 0;
    }
    int outcome = counter_of(FAULT_BAD_CALL, mode);
    worker->score = mode == PHASM_MODE_ADAPT ? worker->score : HUGE_VALF;
    if (worker_occupy(worker, frame)) {
        enum fault fault = callsite_enter(worker, pointers, count, types);
        call->opaque[CALL_POINTERS] = (void *)pointers;
        outcome = fault ? counter_of(fault, mode) : read_inputs(call, worker, now);
        worker_vacate(worker);
    }
    if (outcome == GOES_ON) {
        return PHASM_RUN;
    }
    count_end(worker, mode, outcome);
    return PHASM_RUN_LAST;
}

__attribute__((cold, noinline)) static void note_unreadable_outputs(phasm_surrogate *surrogate) {
    if (surrogate_notice(surrogate, NOTICE_UNREADABLE)) {
        AWAY_FROM_HOST;
        log_message(PHASM_LOG_ERROR,
                    "%s: a call left a bad length, changed a list or moved a pointer, which a "
                    "model cannot do; any answer to such a call counts as wrong",
                    surrogate->binding->name);
    }
}

static void set_statuses(const struct binding *binding, char *row) {
    for (size_t i = 0; i < binding->variable_count; i++) {
        const phasm_variable *variable = binding->variables[i];
        for (size_t element = 0; variable->is_status && element < variable->count; element++) {
            type_store_integer(variable->type,
                               row + variable->offset[SIDE_OUT] +
                                   element * type_size(variable->type),
                               variable->success);
        }
    }
}

/* A call that fails often leaves a length unset. Its row is worth keeping for the status alone. */
__attribute__((cold, noinline)) static bool read_failure(struct worker *worker, char *row) {
    const struct binding *binding = worker->surrogate->binding;
    set_statuses(binding, row); /* for those that the gather does not reach */
    gather(worker, SIDE_OUT, row);
    bool failed = false;
    for (size_t i = 0; i < binding->variable_count; i++) {
        const phasm_variable *variable = binding->variables[i];
        char *place = row + variable->offset[SIDE_OUT];
        if (variable->is_status && !variable->conditional) {
            failed |= type_load_integer(variable->type, place) != variable->success;
        } else if (variable_has(variable, SIDE_OUT)) {
            memset(place, 0, variable_bytes(variable));
        }
    }
    return failed;
}

/* Returns the counter that the call ends in. */
static inline int deliver(struct worker *worker, phasm_mode mode, char *row, bool complete) {
    if (!complete) {
        note_unreadable_outputs(worker->surrogate);
        return deliver_unfinished(worker, mode, row);
    }
    if (is_judged(mode)) {
        return audit_call(worker, mode, row);
    }
    if (mode == PHASM_MODE_ADAPT) {
        adapt_record(worker, row);
        return PHASM_COUNT_CAPTURED;
    }
    if (mode == PHASM_MODE_SUMMARY) {
        return tally_add_ranges(worker, row) ? PHASM_COUNT_OBSERVED : PHASM_COUNT_UNRECORDED;
    }
    struct recorder *recorder = atomic_load_explicit(&worker->recorder, memory_order_relaxed);
    return recorder_capture(recorder, row) ? PHASM_COUNT_CAPTURED : PHASM_COUNT_UNRECORDED;
}

/* The model would write to the old target of a pointer that the original moves. */
static inline bool kept_its_targets(struct worker *worker, uint64_t before, char *row) {
    uint64_t targets = 0;
    return worker->site.plan->sides[SIDE_OUT].step_count == 0 ||
           (!site_check_outputs(&worker->site, row, &targets) && targets == before);
}

bool observe_outputs(struct worker *worker, const void *const *pointers, uint64_t targets,
                     char *row) {
    return !site_aim(&worker->site, pointers) &&
           (!gather(worker, SIDE_OUT, row) || read_failure(worker, row)) &&
           kept_its_targets(worker, targets, row);
}

int observe_end(phasm_call *call) {
    struct worker *worker = worker_current(call->opaque[CALL_SURROGATE]);
    size_t depth = (size_t)call->opaque[CALL_DEPTH];
    call->opaque[CALL_SURROGATE] = NULL;
    /* A coroutine may have moved to another thread, or have been taken for abandoned. */
    if (!worker || worker != call->opaque[CALL_WORKER] || depth >= worker->depth ||
        worker->pending[depth].call != call) {
        return PHASM_DONE;
    }
    const struct pending *pending = &worker->pending[depth];
    struct timed_call time = pending->time;
    time.returned = time.weight ? clock_nanoseconds() : 0;
    worker->busy = 0; /* whatever the original began has ended */
    worker_occupy(worker, (uintptr_t)__builtin_frame_address(0));
    observe_abandon(worker, depth + 1);
    worker->depth = depth;
    if (__builtin_expect(pending->has_inner_calls, 0)) {
        tally_take_back(&worker->tally, &pending->before_them);
    }
    char *row = pending_row(worker, depth);
    bool complete = observe_outputs(worker, call->opaque[CALL_POINTERS], pending->targets, row);
    phasm_mode mode = pending->mode;
    count_end(worker, mode, deliver(worker, mode, row, complete));
    if (time.weight) {
        tally_add_time(&worker->tally, &time);
    }
    worker_vacate(worker);
    return PHASM_DONE;
}
