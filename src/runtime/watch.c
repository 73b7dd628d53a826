/* Reads a call into a row for the console, around whatever its mode does with it. A thread has one
 * such row, so a call gives it up to any that the original makes in turn, or that follows a
 * longjmp. */
#include "runtime/watch.h"

#include "base/clock.h"
#include "runtime/adapt.h"
#include "runtime/callsite.h"
#include "runtime/control.h"
#include "runtime/host.h"

#include <stdlib.h>

/* The words after those of observe.h keep what observe_begin put in these two. */
enum {
    KEPT_SURROGATE = CALL_DEPTH + 1,
    KEPT_WORKER,
};

struct watched_call {
    const phasm_call *call;
    uint64_t targets;
    uint64_t start;
    char row[];
};

bool watch_wants(const phasm_surrogate *surrogate) {
    const struct watcher *watcher = surrogate->watcher;
    if (!watcher) {
        return false;
    }
    AWAY_FROM_HOST;
    return watcher->wants(surrogate);
}

static bool read_inputs(struct worker *worker, const void *const *pointers, size_t count,
                        const unsigned char *types) {
    if (!worker->watched) {
        worker->watched =
            calloc(1, sizeof *worker->watched + worker->surrogate->binding->row_bytes);
    }
    struct watched_call *own = worker->watched;
    if (!own) {
        return false;
    }
    own->call = NULL;
    own->targets = 0;
    return !callsite_enter(worker, pointers, count, types) &&
           !site_gather(&worker->site, SIDE_IN, own->row) &&
           !(worker->site.plan->sides[SIDE_OUT].step_count &&
             site_check_outputs(&worker->site, own->row, &own->targets));
}

/* Null if the call cannot be read. */
static struct watched_call *take_call(phasm_surrogate *surrogate, const void *const *pointers,
                                      size_t count, const unsigned char *types) {
    AWAY_FROM_HOST;
    struct worker *worker = worker_current(surrogate);
    if ((!worker && !(worker = worker_claim(surrogate))) ||
        !worker_occupy(worker, (uintptr_t)__builtin_frame_address(0))) {
        return NULL;
    }
    bool readable = read_inputs(worker, pointers, count, types);
    worker_vacate(worker);
    return readable ? worker->watched : NULL;
}

int watch_begin(phasm_call *call, phasm_surrogate *surrogate, const void *const *pointers,
                size_t count, const unsigned char *types, phasm_mode mode) {
    struct watched_call *own = take_call(surrogate, pointers, count, types);
    if (!call->opaque[CALL_FRAME]) {
        observe_from(call, (uintptr_t)__builtin_frame_address(0));
    }
    /* Where the model would have answered, the call is an audit. */
    int step = mode == PHASM_MODE_ORIGINAL
                   ? PHASM_RUN_LAST
                   : observe_begin(call, surrogate, pointers, count, types,
                                   mode_answers(mode) ? PHASM_MODE_INFER : mode);
    if (!own) {
        return step;
    }
    call->opaque[KEPT_SURROGATE] = call->opaque[CALL_SURROGATE];
    call->opaque[KEPT_WORKER] = step == PHASM_RUN ? call->opaque[CALL_WORKER] : NULL;
    call->opaque[CALL_SURROGATE] = surrogate;
    call->opaque[CALL_POINTERS] = (void *)pointers;
    call->opaque[CALL_WORKER] = call->opaque[CALL_FRAME] = NULL;
    own->call = call;
    own->start = clock_nanoseconds();
    return PHASM_RUN;
}

static void show(struct worker *worker, const void *const *pointers, uint64_t returned) {
    AWAY_FROM_HOST;
    struct watched_call *own = worker->watched;
    const struct watcher *watcher = worker->surrogate->watcher;
    own->call = NULL;
    worker->busy = 0; /* whatever the original began has ended */
    worker_occupy(worker, (uintptr_t)__builtin_frame_address(0));
    if (!observe_outputs(worker, pointers, own->targets, own->row)) {
        row_mark_unfinished(worker->surrogate->binding, own->row);
    }
    worker_vacate(worker);
    if (watcher) {
        watcher->seen(worker->surrogate, own->row, returned - own->start);
    }
}

int watch_end(phasm_call *call) {
    uint64_t returned = clock_nanoseconds();
    struct worker *worker = worker_current(call->opaque[CALL_SURROGATE]);
    call->opaque[CALL_SURROGATE] = call->opaque[KEPT_SURROGATE];
    call->opaque[CALL_WORKER] = call->opaque[KEPT_WORKER];
    if (call->opaque[CALL_SURROGATE]) {
        observe_end(call);
    }
    if (worker && worker->watched && worker->watched->call == call) {
        show(worker, call->opaque[CALL_POINTERS], returned);
    }
    return PHASM_DONE;
}
