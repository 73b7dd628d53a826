/* Joins a campaign to the call's loop.
 *
 * With workers, the program only waits. A copy of it directs the campaign, and each worker that the
 * copy forks returns from here into the loop, which it never leaves. Without workers, the program's
 * own loop runs every sample. Either way the loop's last turn is the live call. */
#include "runtime/explore.h"

#include "base/clock.h"
#include "base/log.h"
#include "explore/confine.h"
#include "explore/crew.h"
#include "runtime/callsite.h"
#include "runtime/child.h"
#include "runtime/explore_relay.h"
#include "runtime/explore_stage.h"
#include "runtime/host.h"
#include "runtime/last_error.h"
#include "runtime/predictor.h"
#include "runtime/process.h"
#include "runtime/recorder.h"

#include <stdlib.h>
#include <unistd.h>

/* glibc's longjmp runs such a handler if its buffer lies in a frame that is being left. */
void on_unwinding(struct _pthread_cleanup_buffer *buffer, void (*handler)(void *),
                  void *argument) __asm__("_pthread_cleanup_push") __attribute__((weak));

enum {
    CALL_EXPLORATION = CALL_FRAME,
    CALL_UNWINDING = CALL_DEPTH /* and the words after it */
};

_Static_assert(CALL_UNWINDING * sizeof(void *) + sizeof(struct _pthread_cleanup_buffer) <=
                   sizeof(phasm_call),
               "the buffer lies in the call");

/* Of the calls after an exploration, so many are checked against its model. */
#define TRIAL_CALLS 1000

struct exploration {
    phasm_surrogate *surrogate;
    struct settings settings;
    unsigned number;
    struct stage stage;
    struct space space;
    struct campaign *campaign;
    struct exploration_outcome outcome;

    struct crew *crew; /* null but in a copy of the program */
    const phasm_call *call;
    uintptr_t frame; /* at which it began */

    /* Without workers. */
    struct host_state host; /* as the live call found it */
    struct samples batch;
    size_t next;
    char *row;
    uint64_t start;
};

/* Null in the program, and in any thread that a worker starts. */
static _Thread_local struct exploration *in_worker;

static unsigned train_lesson(void *surrogate, const struct lesson *lesson, struct error *error) {
    return child_train_lesson(surrogate, lesson, error);
}

static bool start_campaign(struct exploration *own) {
    struct error *error = &own->outcome.error;
    phasm_surrogate *surrogate = own->surrogate;
    struct space_source source = {surrogate_terms(surrogate), own->stage.live, surrogate->folder,
                                  own->settings.explore.workers == 0};
    struct campaign_brief brief = {&own->space, surrogate->folder, own->stage.live, own->settings,
                                   own->number, train_lesson,      surrogate};
    return space_find(&own->space, &source, error) &&
           stage_check(&own->stage, &own->space, error) &&
           (own->campaign = campaign_new(&brief, error));
}

/* In the program. Returns the step of the live call. */
static int conclude(struct exploration *own) {
    phasm_surrogate *surrogate = own->surrogate;
    struct exploration_outcome outcome = own->outcome;
    worker_count_many(own->stage.worker, PHASM_COUNT_SAMPLES, outcome.totals.samples);
    worker_count_many(own->stage.worker, PHASM_COUNT_SAMPLES_LOST, outcome.totals.lost);
    if (own->settings.job.ranks > 1 && own->settings.explore.rounds > 0 &&
        outcome.totals.samples > 0) {
        surrogate->trains_at_end = true;
    }
    space_release(&own->space);
    free(own->stage.live);
    free(own->row);
    free(own);
    if (outcome.totals.trained &&
        (!surrogate->predictor || predictor_reload(surrogate, &outcome.error))) {
        surrogate->trials = TRIAL_CALLS;
    }
    if (outcome.error.result != PHASM_OK) {
        error_publish(&outcome.error);
        log_fault(surrogate->binding->name, &outcome.error, "Calling the original");
    }
    return PHASM_RUN_LAST;
}

/* ---- With workers --------------------------------------------------------------------------- */

static void escape(void *exploration) {
    crew_report(((struct exploration *)exploration)->crew, FATE_ESCAPED);
}

static int start_in_worker(struct exploration *own) {
    if (!stage_set(&own->stage, crew_inputs(own->crew), crew_row(own->crew))) {
        crew_report(own->crew, FATE_REFUSED);
    }
    crew_report_start(own->crew);
    return PHASM_RUN;
}

/* CREW_RESULT stands for the campaign's end. */
static enum crew_event direct(struct exploration *own) {
    struct error *error = &own->outcome.error;
    while (campaign_plan(own->campaign, &own->batch, error)) {
        if (own->batch.count == 0) {
            return CREW_RESULT;
        }
        crew_begin(own->crew, own->batch);
        for (size_t i = 0; i < own->batch.count; i++) {
            struct result result;
            enum crew_event event = crew_wait(own->crew, &result, error);
            if (event != CREW_RESULT || !campaign_take(own->campaign, &result, error)) {
                return event == CREW_RESULT ? CREW_FAILED : event;
            }
        }
    }
    return CREW_FAILED;
}

static int explore_with_workers(struct exploration *own, phasm_call *call) {
    sigset_t host_signals;
    pthread_sigmask(SIG_SETMASK, NULL, &host_signals);
    if (relay_detach(&own->outcome) != DETACH_IN_COPY) {
        call->opaque[CALL_SURROGATE] = NULL;
        return conclude(own);
    }
    confine_director();
    sigset_t own_signals = host_signals;
    sigaddset(&own_signals, SIGCHLD);
    pthread_sigmask(SIG_SETMASK, &own_signals, NULL);
    process_begin_sampling(own->surrogate);
    if (start_campaign(own)) {
        own->crew = crew_new(own->surrogate->binding, &own->settings,
                             campaign_capacity(own->campaign), &own->outcome.error);
    }
    if (own->crew && direct(own) == CREW_IN_WORKER) {
        pthread_sigmask(SIG_SETMASK, &host_signals, NULL);
        in_worker = own;
        if (on_unwinding) {
            on_unwinding((struct _pthread_cleanup_buffer *)(void *)&call->opaque[CALL_UNWINDING],
                         escape, own);
        }
        return start_in_worker(own);
    }
    if (own->crew) {
        crew_stop(own->crew);
    }
    own->outcome.totals = campaign_close(own->campaign);
    relay_finish(&own->outcome);
}

/* ---- Without -------------------------------------------------------------------------------- */

static int end_in_place(struct exploration *own, phasm_call *call, struct host_state *host) {
    call->opaque[CALL_SURROGATE] = NULL;
    if (own->campaign && !stage_restore(&own->stage)) {
        error_set(
            &own->outcome.error, PHASM_ERROR_BINDING,
            "a sample changed a list or a pointer, so the call's inputs cannot be put back and "
            "this run's results are not to be trusted; explore with PHASM_WORKERS above 0");
    }
    own->outcome.totals = campaign_close(own->campaign);
    *host = own->host;
    return conclude(own);
}

/* False at the end, and on failure. */
static bool start_in_place(struct exploration *own) {
    struct error *error = &own->outcome.error;
    for (;;) {
        if (own->next == own->batch.count) {
            own->next = 0;
            stage_restore(
                &own->stage); /* training may take long, and the program may be ended meanwhile */
            if (!campaign_plan(own->campaign, &own->batch, error) || own->batch.count == 0) {
                return false;
            }
        }
        const char *inputs = own->batch.rows + own->next++ * own->surrogate->binding->row_bytes;
        if (stage_set(&own->stage, inputs, own->row)) {
            own->start = clock_nanoseconds();
            return true;
        }
        if (!campaign_take(own->campaign, &(struct result){FATE_REFUSED, own->row, 0}, error)) {
            return false;
        }
    }
}

static bool take_in_place(struct exploration *own, bool returned) {
    double seconds = 1e-9 * (double)(clock_nanoseconds() - own->start);
    struct result result = {returned ? stage_read(&own->stage, own->row) : FATE_ESCAPED, own->row,
                            seconds};
    if (result.fate != FATE_FINISHED) {
        row_mark_unfinished(own->surrogate->binding, own->row);
    }
    return campaign_take(own->campaign, &result, &own->outcome.error) &&
           (result.fate == FATE_FINISHED ||
            FAIL(
                &own->outcome.error, PHASM_ERROR_BINDING,
                "on a sample the original %s, which only a forked worker can contain; explore with "
                "PHASM_WORKERS above 0",
                fate_name(result.fate)));
}

static int explore_in_place(struct exploration *own, phasm_call *call, struct host_state *host) {
    own->host = *host;
    own->row = malloc(own->surrogate->binding->row_bytes);
    return (own->row || FAIL_MEMORY(&own->outcome.error)) && start_campaign(own) &&
                   start_in_place(own)
               ? PHASM_RUN
               : end_in_place(own, call, host);
}

/* ---- The loop ------------------------------------------------------------------------------- */

static int explore(phasm_call *call, struct worker *worker, const void *const *pointers,
                   uintptr_t frame) {
    AWAY_FROM_HOST;
    phasm_surrogate *surrogate = worker->surrogate;
    if (!recorder_of(worker)) {
        return PHASM_RUN_LAST;
    }
    struct exploration *own = calloc(1, sizeof *own);
    if (!own) {
        surrogate_out_of_memory(surrogate);
        return PHASM_RUN_LAST;
    }
    *own = (struct exploration){
        surrogate,    runtime_settings(), surrogate->explorations++, {worker, .pointers = pointers},
        .call = call, .frame = frame};
    surrogate->trials = 0;
    if (!stage_open(&own->stage, &own->outcome.error)) {
        return conclude(own);
    }
    struct error reported_already;
    recorders_flush(surrogate, &reported_already); /* for their ranges */
    call->opaque[CALL_SURROGATE] = surrogate;
    call->opaque[CALL_WORKER] = NULL;
    call->opaque[CALL_EXPLORATION] = own;
    return own->settings.explore.workers == 0 ? explore_in_place(own, call, &host)
                                              : explore_with_workers(own, call);
}

/* Samples miss whatever the program works out from an input before the call, or changes between
 * calls. Only its own calls can show that, and they run the original anyway. */
static bool is_trial(phasm_surrogate *surrogate) {
    return atomic_load_explicit(&surrogate->trials, memory_order_relaxed) > 0 &&
           surrogate->explored && !process_is_sampling() && surrogate->trials-- > 0;
}

int explore_begin(phasm_call *call, phasm_surrogate *surrogate, const void *const *pointers,
                  size_t count, const unsigned char *types) {
    uintptr_t entry = (uintptr_t)call->opaque[CALL_FRAME];
    uintptr_t frame = entry ? entry : (uintptr_t)__builtin_frame_address(0);
    if (in_worker && (frame > in_worker->frame || call == in_worker->call)) {
        escape(in_worker); /* this is no call within the original */
    }
    if (is_trial(surrogate)) {
        return observe_begin(call, surrogate, pointers, count, types, PHASM_MODE_INFER);
    }
    struct worker *worker = worker_current(surrogate);
    if (!worker && !(worker = worker_claim(surrogate))) {
        return PHASM_RUN_LAST;
    }
    worker_count(worker, PHASM_COUNT_OBSERVED);
    if (atomic_load_explicit(&surrogate->explored, memory_order_relaxed) || process_is_sampling() ||
        !worker_occupy(worker, frame)) {
        return PHASM_RUN_LAST;
    }
    bool is_template = !callsite_enter(worker, pointers, count, types) &&
                       !atomic_exchange(&surrogate->explored, true);
    worker_vacate(worker);
    return is_template ? explore(call, worker, pointers, frame) : PHASM_RUN_LAST;
}

int explore_next(phasm_call *call) {
    AWAY_FROM_HOST;
    struct exploration *own = call->opaque[CALL_EXPLORATION];
    if (own->crew) {
        crew_report(own->crew, stage_read(&own->stage, crew_row(own->crew)));
        return start_in_worker(own);
    }
    return take_in_place(own, true) && start_in_place(own) ? PHASM_RUN
                                                           : end_in_place(own, call, &host);
}

void explore_abandon(phasm_call *call) {
    AWAY_FROM_HOST;
    struct exploration *own = call->opaque[CALL_EXPLORATION];
    if (own->crew) {
        escape(own);
    }
    take_in_place(own, false);
    end_in_place(own, call, &host);
}
