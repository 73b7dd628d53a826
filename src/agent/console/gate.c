/* The program's threads take the lock with signals blocked, and wait without it and with their
 * signals as they were. So a paused program can be interrupted, and may exit from a handler. */
#include "agent/console/gate.h"

#include "agent/console/line.h"
#include "base/log.h"
#include "runtime/host.h"

#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Between a paused thread's own looks at the line. */
#define LOOK_NANOSECONDS 100000000L

static const struct control *control;
static _Thread_local bool is_exempt __attribute__((tls_model("initial-exec")));

/* Guarded by the process's lock. */
static bool is_watching;

/* The process's lock comes before this one. Both guard `subject`, so either serves to read it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char subject[BINDING_MAX_NAME + 1];
static struct order order;
static struct samples samples;
static _Atomic enum gate_state state;
static _Atomic uint64_t passes_left;
static atomic_uint releases; /* what paused threads wait on */

static bool is_subject(const phasm_surrogate *surrogate) {
    return !subject[0] || strcmp(subject, surrogate->binding->name) == 0;
}

/* Under the lock, so that it cannot wake the next call to pause. */
static void wake_all(void) {
    releases++;
    syscall(SYS_futex, &releases, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

void gate_release(void) {
    pthread_mutex_lock(&lock);
    state = GATE_OPEN;
    passes_left = 0;
    wake_all();
    pthread_mutex_unlock(&lock);
}

/* The server may itself be waiting for a lock of the loader's that a paused thread holds. */
static void release_if_deserted(void) {
    WITHOUT_SIGNALS;
    pthread_mutex_lock(&lock);
    if (state == GATE_PAUSED && !order.unattended && line_is_dead()) {
        state = GATE_OPEN;
        wake_all();
    }
    pthread_mutex_unlock(&lock);
}

static void await_release(unsigned earlier) {
    while (releases == earlier) {
        syscall(SYS_futex, &releases, FUTEX_WAIT_PRIVATE, earlier,
                &(struct timespec){0, LOOK_NANOSECONDS}, NULL, 0);
        release_if_deserted();
    }
}

static void await_no_pause(const phasm_surrogate *surrogate) {
    unsigned earlier = releases;
    while (state == GATE_PAUSED && surrogate->watcher) {
        await_release(earlier);
        earlier = releases;
    }
}

static bool take_pass(void) {
    uint64_t left = passes_left;
    while (left > 0 && !atomic_compare_exchange_weak(&passes_left, &left, left - 1)) {
    }
    return left > 0;
}

/* More calls may be wanted than are sampled, since one may never return. */
static bool wants(const phasm_surrogate *surrogate) {
    if (is_exempt) {
        return false;
    }
    await_no_pause(surrogate);
    return surrogate->watcher && state != GATE_OPEN && !take_pass();
}

/* The caller holds the lock, here and for the next. */
static bool make_room(const struct binding *binding) {
    snprintf(samples.surrogate, sizeof samples.surrogate, "%s", binding->name);
    samples.fingerprint = binding->fingerprint;
    samples.row_bytes = binding->row_bytes;
    samples.rows = calloc(order.sampled, binding->row_bytes);
    samples.nanoseconds = calloc(order.sampled, sizeof *samples.nanoseconds);
    return samples.rows && samples.nanoseconds;
}

static void add_sample(const struct binding *binding, const char *row, uint64_t nanoseconds) {
    if (samples.count == 0 && !make_room(binding)) {
        state = GATE_FAILED;
    } else if (samples.fingerprint == binding->fingerprint) {
        memcpy(samples.rows + samples.count * samples.row_bytes, row, samples.row_bytes);
        samples.nanoseconds[samples.count++] = nanoseconds;
        samples.thread = (pid_t)syscall(SYS_gettid);
        if (samples.count == order.sampled) {
            state = order.pauses ? GATE_PAUSED : GATE_OPEN;
        }
    }
}

enum offer {
    OFFER_DONE,
    OFFER_PAUSES,
    OFFER_PAUSES_UNATTENDED,
    OFFER_AGAIN, /* another call has paused first */
};

static enum offer offer(const phasm_surrogate *surrogate, const char *row, uint64_t nanoseconds,
                        unsigned *earlier) {
    WITHOUT_SIGNALS;
    pthread_mutex_lock(&lock);
    *earlier = releases;
    enum offer outcome = state == GATE_PAUSED && is_subject(surrogate) ? OFFER_AGAIN : OFFER_DONE;
    if (state == GATE_WAITING && is_subject(surrogate) && !take_pass() && order.sampled > 0) {
        add_sample(surrogate->binding, row, nanoseconds);
        outcome = state != GATE_PAUSED ? OFFER_DONE
                  : order.unattended   ? OFFER_PAUSES_UNATTENDED
                                       : OFFER_PAUSES;
    }
    pthread_mutex_unlock(&lock);
    return outcome;
}

static void seen(const phasm_surrogate *surrogate, const char *row, uint64_t nanoseconds) {
    for (enum offer outcome = OFFER_AGAIN; outcome == OFFER_AGAIN;) {
        unsigned earlier = 0;
        outcome = offer(surrogate, row, nanoseconds, &earlier);
        if (outcome == OFFER_PAUSES_UNATTENDED) {
            log_message(PHASM_LOG_INFO, "%s: paused at its first call, for `phasm console %d`",
                        surrogate->binding->name, getpid());
        }
        if (outcome != OFFER_DONE) {
            await_release(earlier);
        }
    }
}

static void added(phasm_surrogate *surrogate) {
    if (is_watching && is_subject(surrogate)) {
        control->watch(surrogate, &gate_watcher);
    }
}

const struct watcher gate_watcher = {added, wants, seen};

void gate_start(const struct control *given) {
    control = given;
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    is_watching = false;
    state = GATE_OPEN;
    samples = (struct samples){.count = 0}; /* another thread may have been changing them */
    releases++;
}

void gate_exempt_thread(void) {
    is_exempt = true;
}

static void watch_subjects(phasm_surrogate *first, bool watches) {
    is_watching = watches;
    for (phasm_surrogate *surrogate = first; surrogate; surrogate = surrogate->next) {
        control->watch(surrogate, watches && is_subject(surrogate) ? &gate_watcher : NULL);
    }
}

void gate_order(const struct order *given) {
    phasm_surrogate *first = control->lock();
    pthread_mutex_lock(&lock);
    snprintf(subject, sizeof subject, "%s", given->surrogate ? given->surrogate : "");
    order = *given;
    order.surrogate = NULL;
    free(samples.rows);
    free(samples.nanoseconds);
    samples = (struct samples){.count = 0};
    watch_subjects(first, true);
    passes_left = order.passed;
    state = GATE_WAITING;
    wake_all();
    pthread_mutex_unlock(&lock);
    control->unlock();
}

void gate_open(void) {
    gate_release();
    watch_subjects(control->lock(), false);
    control->unlock();
}

enum gate_state gate_state(void) {
    pthread_mutex_lock(&lock);
    if (state == GATE_WAITING && order.sampled == 0 && passes_left == 0) {
        state = GATE_OPEN;
    }
    enum gate_state now = state;
    pthread_mutex_unlock(&lock);
    return now;
}

const struct samples *gate_samples(void) {
    return &samples;
}

void gate_attend(void) {
    pthread_mutex_lock(&lock);
    order.unattended = false;
    pthread_mutex_unlock(&lock);
}
