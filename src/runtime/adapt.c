/* The callers' half of adapt mode, and the life of the steward's thread. That exists only while
 * calls are refused or audited, or a program whose last thread calls pthread_exit would never end.
 */
#include "runtime/adapt.h"

#include "base/clock.h"
#include "base/environment.h"
#include "base/log.h"
#include "runtime/adaptation.h"
#include "runtime/host.h"
#include "runtime/recorder.h"

#include <math.h>
#include <stdlib.h>

/* Of the calls, while there are extra audits to make. */
#define EXTRA_AUDIT_SHARE 0.125

enum {
    TICK_NANOSECONDS = 100 * 1000 * 1000,
    IDLE_TICKS = 10,
    LONGEST_WAIT_SECONDS = 10, /* for a tick at exit, which may come from the logger within it */
    UNTHINNED_QUOTAS = 2,
    LAST_THINNING = 63,
};

bool adapt_init(phasm_surrogate *surrogate) {
    struct adaptation *adaptation = surrogate->adaptation = calloc(1, sizeof *adaptation);
    if (adaptation) {
        sem_init(&adaptation->alarm, 0, 0);
        pthread_mutex_init(&adaptation->lock, NULL);
    }
    return adaptation != NULL;
}

const char *adapt_obstacle(const phasm_surrogate *surrogate) {
    struct settings settings = runtime_settings();
    struct error reported_at_load;
    unsigned pin = 0;
    if (!settings_pin(&settings, surrogate->binding->name, &pin, &reported_at_load) || pin > 0) {
        return "PHASM_MODEL_VERSION pins its model";
    }
    return surrogate->binding->own.functions.run ? "a phasm_model cannot be trained" : NULL;
}

/* ---- The steward's thread ------------------------------------------------------------------- */

struct duty {
    phasm_surrogate *surrogate;
    char **environment;
};

static struct timespec date_after(long seconds, long nanoseconds) {
    struct timespec date;
    clock_gettime(CLOCK_REALTIME, &date);
    nanoseconds += date.tv_nsec;
    return (struct timespec){date.tv_sec + seconds + nanoseconds / 1000000000,
                             nanoseconds % 1000000000};
}

/* Returns whether there is to be another. */
static bool tick(phasm_surrogate *surrogate, int *idle_ticks) {
    struct adaptation *adaptation = surrogate->adaptation;
    struct trainer *trainer = &adaptation->steward.trainer;
    pthread_mutex_lock(&adaptation->lock);
    bool adapts = !adaptation->disabled && adapt_is_on(surrogate);
    if (adapts) {
        steward_tick(surrogate);
    } else {
        trainer_stop(trainer, surrogate->binding->name);
    }
    *idle_ticks =
        atomic_exchange(&adaptation->wanted, false) || trainer->running ? 0 : *idle_ticks + 1;
    pthread_mutex_unlock(&adaptation->lock);
    return adapts && *idle_ticks < IDLE_TICKS;
}

static void *serve(void *context) {
    struct duty duty = *(struct duty *)context;
    free(context);
    environment_use(duty.environment);
    struct adaptation *adaptation = duty.surrogate->adaptation;
    for (int idle_ticks = 0; tick(duty.surrogate, &idle_ticks);) {
        struct timespec next = date_after(0, TICK_NANOSECONDS);
        sem_timedwait(&adaptation->alarm, &next);
    }
    environment_use(NULL);
    free(duty.environment);
    adaptation->on_duty = false; /* the surrogate may be freed from here on */
    return NULL;
}

/* The thread inherits the signal mask and floating-point environment. It gets a copy of the
 * environment variables, which a program that believes it has one thread may change at any time. */
static bool start_thread(phasm_surrogate *surrogate) {
    struct duty *duty = malloc(sizeof *duty);
    char **environment = environment_copy();
    pthread_t thread;
    if (duty && environment) {
        *duty = (struct duty){surrogate, environment};
        if (pthread_create(&thread, NULL, serve, duty) == 0) {
            pthread_detach(thread);
            return true;
        }
    }
    free(environment);
    free(duty);
    return false;
}

__attribute__((cold, noinline)) static void call_steward(phasm_surrogate *surrogate) {
    AWAY_FROM_HOST;
    WITHOUT_SIGNALS;
    struct adaptation *adaptation = surrogate->adaptation;
    if (atomic_exchange(&adaptation->on_duty, true)) {
        return;
    }
    const char *obstacle = adapt_obstacle(surrogate);
    if (obstacle || !start_thread(surrogate)) {
        log_message(
            obstacle ? PHASM_LOG_INFO : PHASM_LOG_ERROR,
            "%s: not adapting, since %s; going on as in infer mode", surrogate->binding->name,
            obstacle ? obstacle
                     : "no thread could be started within the limits on memory and processes");
        adaptation->disabled = true;
        adaptation->on_duty = false;
    }
}

/* False if there is none to be had. */
static bool want_steward(phasm_surrogate *surrogate) {
    struct adaptation *adaptation = surrogate->adaptation;
    if (!adaptation->wanted) {
        adaptation->wanted = true;
    }
    if (!adaptation->on_duty && !adaptation->disabled) {
        call_steward(surrogate);
    }
    return !adaptation->disabled;
}

void adapt_end(phasm_surrogate *surrogate) {
    WITHOUT_SIGNALS;
    struct adaptation *adaptation = surrogate->adaptation;
    adaptation->disabled = true;
    struct timespec latest = date_after(LONGEST_WAIT_SECONDS, 0);
    if (pthread_mutex_timedlock(&adaptation->lock, &latest) == 0) {
        trainer_stop(&adaptation->steward.trainer, surrogate->binding->name);
        pthread_mutex_unlock(&adaptation->lock);
    }
    sem_post(&adaptation->alarm);
}

void adapt_free(phasm_surrogate *surrogate) {
    struct adaptation *adaptation = surrogate->adaptation;
    if (!adaptation) {
        return;
    }
    while (adaptation->on_duty) {
        nanosleep(&(struct timespec){.tv_nsec = TICK_NANOSECONDS / 100}, NULL);
    }
    pthread_mutex_destroy(&adaptation->lock);
    sem_destroy(&adaptation->alarm);
    free(adaptation);
}

void adapt_before_fork(phasm_surrogate *surrogate) {
    pthread_mutex_lock(&surrogate->adaptation->lock);
}

/* The child is a job like any other, and starts its own steward if it needs one. */
void adapt_after_fork(phasm_surrogate *surrogate, bool in_child) {
    struct adaptation *adaptation = surrogate->adaptation;
    if (in_child) {
        trainer_disown(&adaptation->steward.trainer);
        adaptation->steward.counted = (struct refusals){0};
        adaptation->on_duty = false;
        sem_init(&adaptation->alarm, 0, 0);
    }
    pthread_mutex_unlock(&adaptation->lock);
}

/* ---- Recording ------------------------------------------------------------------------------ */

/* Past what the next round needs, each further quota of rows takes twice as many calls. Until the
 * steward has set the quota, any is fair. */
static bool has_room(struct worker *worker) {
    const struct adaptation *adaptation = worker->surrogate->adaptation;
    struct recorder *recorder = recorder_of(worker);
    size_t quota = adaptation->quota;
    size_t quotas = adaptation->recorded / (quota > 0 ? quota : LEDGER_FEWEST_ROWS);
    size_t thinning = quotas < UNTHINNED_QUOTAS ? 0 : quotas + 1 - UNTHINNED_QUOTAS;
    return recorder && !recorder_thins_by(recorder, thinning < LAST_THINNING ? (unsigned)thinning
                                                                             : LAST_THINNING);
}

bool adapt_wants_row(struct worker *worker, int counter) {
    return adaptation_could_cure(counter) && want_steward(worker->surrogate) &&
           !worker->surrogate->adaptation->content && has_room(worker);
}

void adapt_record(struct worker *worker, const char *row) {
    struct recorder *recorder = recorder_of(worker);
    if (recorder && recorder_capture_expendable(recorder, row)) {
        worker->surrogate->adaptation->recorded++;
    }
}

void adapt_note_audit(struct worker *worker, const char *row, bool failed) {
    struct adaptation *adaptation = worker->surrogate->adaptation;
    if (!want_steward(worker->surrogate)) {
        return;
    }
    struct recorder *recorder = adaptation->extra_audits > 0 ? recorder_of(worker) : NULL;
    if (adaptation->extra_audits > 0) {
        adaptation->extra_audits--;
    }
    if (recorder) {
        recorder_capture_expendable(recorder, row); /* as an old row, which calls for no round */
    } else if ((failed || !adaptation->content) && has_room(worker)) {
        adapt_record(worker, row);
    }
}

double adapt_audit_share(const phasm_surrogate *surrogate, double share) {
    return share > 0 && surrogate->adaptation->extra_audits > 0 && adapt_is_on(surrogate)
               ? fmax(share, EXTRA_AUDIT_SHARE)
               : share;
}
