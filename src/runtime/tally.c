/* Keeps each thread's timings and ranges, and adds them up into the process's summary. */
#include "runtime/tally.h"

#include "base/clock.h"
#include "base/log.h"
#include "runtime/host.h"
#include "runtime/worker.h"
#include "store/folder.h"
#include "store/summary.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#define IDLE_SHARE 0.1 /* of the mean thread's calls */

enum {
    MOST_RANGES_LOGGED = 24,
    INTERRUPTED_READING = 4,
    /* A thread adds to the process's total in such lumps, so that threads seldom meet there. */
    WATCHING_LUMP_NANOSECONDS = 50000,
};

struct tally_range {
    _Atomic double low;
    _Atomic double high;
    _Atomic uint64_t not_finite;
};

static uint64_t run_start;            /* by clock_nanoseconds */
static _Atomic uint64_t run_watching; /* nanoseconds, of all threads and surrogates */

/* What the thread computed before phasm was loaded is part of the run. */
__attribute__((constructor(102))) void tallies_restart_run(void) {
    run_start = clock_nanoseconds() - clock_nanoseconds_of(CLOCK_THREAD_CPUTIME_ID);
    run_watching = 0;
}

/* What a reading of the clock costs goes up and down with the core's other thread, so each timed
 * call brings one afresh. One that took far longer than the least was interrupted. */
static uint64_t reading_cost(struct tally *tally, uint64_t latest) {
    if (latest > 0 && (tally->least_reading == 0 || latest < tally->least_reading)) {
        tally->least_reading = latest;
    }
    return latest <= INTERRUPTED_READING * tally->least_reading ? latest : tally->least_reading;
}

static uint64_t less_readings(uint64_t nanoseconds, uint64_t readings) {
    return nanoseconds > readings ? nanoseconds - readings : 1;
}

static void add_original(struct tally *tally, uint64_t nanoseconds) {
    uint64_t timed = TALLY_LOAD(tally->timed_calls);
    if (timed == 0 || nanoseconds < TALLY_LOAD(tally->fastest)) {
        TALLY_STORE(tally->fastest, nanoseconds);
    }
    if (nanoseconds > TALLY_LOAD(tally->slowest)) {
        TALLY_STORE(tally->slowest, nanoseconds);
    }
    TALLY_STORE(tally->nanoseconds, TALLY_LOAD(tally->nanoseconds) + nanoseconds);
    TALLY_STORE(tally->timed_calls, timed + 1);
    tally->is_slow = TALLY_LOAD(tally->nanoseconds) >= (timed + 1) * TALLY_SLOW_NANOSECONDS;
}

/* Each of the five readings lengthens one stretch: two of phasm's, the original's, the empty one
 * that tells their cost, and the next of the program's. */
void tally_add_time(struct tally *tally, const struct timed_call *call) {
    uint64_t left = clock_nanoseconds();
    uint64_t reading = reading_cost(tally, clock_nanoseconds() - left);
    if (tally->is_warm) {
        add_original(tally, less_readings(call->returned - call->started, reading));
    }
    tally->is_warm = true;
    if (call->is_inner) {
        return; /* watching it is part of the outer call's time */
    }
    uint64_t own = call->started - call->entered + left - call->returned;
    uint64_t watching =
        TALLY_LOAD(tally->watching) + call->weight * less_readings(own, 2 * reading) + 5 * reading;
    if (watching >= WATCHING_LUMP_NANOSECONDS) {
        atomic_fetch_add_explicit(&run_watching, watching, memory_order_relaxed);
        watching = 0;
    }
    TALLY_STORE(tally->watching, watching);
}

struct tally_mark tally_mark(const struct tally *tally) {
    return (struct tally_mark){tally->calls,   tally->timed_calls, tally->nanoseconds,
                               tally->fastest, tally->slowest,     tally->is_warm,
                               tally->is_slow};
}

void tally_take_back(struct tally *tally, const struct tally_mark *mark) {
    TALLY_STORE(tally->calls, mark->calls);
    TALLY_STORE(tally->timed_calls, mark->timed_calls);
    TALLY_STORE(tally->nanoseconds, mark->nanoseconds);
    TALLY_STORE(tally->fastest, mark->fastest);
    TALLY_STORE(tally->slowest, mark->slowest);
    tally->is_warm = mark->is_warm;
    tally->is_slow = mark->is_slow;
}

static void widen(struct tally_range *range, const char *row, const phasm_variable *variable,
                  enum side side) {
    size_t parts = type_parts(variable->type);
    for (size_t i = 0; i < variable->count * parts; i++) {
        if (!row_has(row, variable, side, i / parts)) {
            continue;
        }
        double value = row_value(row, variable, side, i / parts, i % parts);
        if (isfinite(value)) {
            TALLY_STORE(range->low, fmin(TALLY_LOAD(range->low), value));
            TALLY_STORE(range->high, fmax(TALLY_LOAD(range->high), value));
        } else {
            TALLY_STORE(range->not_finite, TALLY_LOAD(range->not_finite) + 1);
        }
    }
}

/* Long doubles go through the x87 unit, whose state takes most of a call's time to keep. */
__attribute__((noinline)) static void widen_long(struct tally_range *range, const char *row,
                                                 const phasm_variable *variable, enum side side) {
    AWAY_FROM_HOST;
    widen(range, row, variable, side);
}

__attribute__((cold, noinline)) static struct tally_range *start_ranges(struct worker *worker,
                                                                        size_t count) {
    AWAY_FROM_HOST;
    struct tally_range *ranges = calloc(count, sizeof *ranges);
    for (size_t i = 0; ranges && i < count; i++) {
        ranges[i].low = HUGE_VAL;
        ranges[i].high = -HUGE_VAL;
    }
    if (!ranges) {
        surrogate_out_of_memory(worker->surrogate);
    }
    worker->tally.ranges = ranges;
    return ranges;
}

bool tally_add_ranges(struct worker *worker, const char *row) {
    const struct binding *binding = worker->surrogate->binding;
    size_t count = SIDE_COUNT * binding->variable_count;
    struct tally_range *ranges = worker->tally.ranges;
    if (!ranges && !(ranges = start_ranges(worker, count))) {
        return false;
    }
    float_state saved = float_enter_default();
    for (size_t i = 0; i < count; i++) {
        const phasm_variable *variable = binding->variables[i / SIDE_COUNT];
        enum side side = (enum side)(i % SIDE_COUNT);
        bool is_long = type_of_part(variable->type) == PHASM_LONG_DOUBLE;
        if (variable_has(variable, side)) {
            (is_long ? widen_long : widen)(&ranges[i], row, variable, side);
        }
    }
    float_restore(saved);
    return true;
}

void tally_clear(struct tally *tally) {
    free(tally->ranges);
    tally->ranges = NULL;
    tally->calls = tally->timed_calls = tally->nanoseconds = tally->slowest = tally->watching = 0;
    tally->is_warm = tally->is_slow = false;
}

/* The caller holds the surrogate's lock, and frees the ranges. Short of memory, it leaves some out.
 */
static struct summary add_up(const phasm_surrogate *surrogate) {
    size_t count = SIDE_COUNT * surrogate->binding->variable_count;
    struct summary_range *copies = calloc(count, sizeof *copies);
    struct summary total = {0};
    for (const struct worker *worker = surrogate->workers; worker; worker = worker->next) {
        const struct tally *tally = &worker->tally;
        const struct tally_range *ranges = copies ? tally->ranges : NULL;
        for (size_t i = 0; ranges && i < count; i++) {
            copies[i] = (struct summary_range){ranges[i].low, ranges[i].high, ranges[i].not_finite};
        }
        struct summary own = {.calls = tally->calls,
                              .timed_calls = tally->timed_calls,
                              .seconds = 1e-9 * (double)tally->nanoseconds,
                              .fastest = 1e-9 * (double)tally->fastest,
                              .slowest = 1e-9 * (double)tally->slowest,
                              .ranges = ranges ? copies : NULL};
        summary_merge(&total, &own, surrogate->binding);
    }
    free(copies);
    return total;
}

/* How long this thread has queued for a processor, for each second that it had one. 0 if the kernel
 * does not tell. */
static double delay_per_second(void) {
    char line[80] = "";
    int descriptor = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return 0;
    }
    ssize_t length = read(descriptor, line, sizeof line - 1);
    close(descriptor);
    const char *delay = length > 0 ? strchr(line, ' ') : NULL;
    return delay ? 1e-9 * (double)strtoull(delay, NULL, 10) / clock_thread_seconds() : 0;
}

/* A thread that made hardly any calls, as the main one may in setting up, does not share the work.
 * The caller holds the lock. */
static uint64_t working_threads(const phasm_surrogate *surrogate, uint64_t all_calls) {
    uint64_t callers = 0;
    for (const struct worker *worker = surrogate->workers; worker; worker = worker->next) {
        callers += worker->tally.calls > 0;
    }
    uint64_t working = 0;
    for (const struct worker *worker = surrogate->workers; worker; worker = worker->next) {
        working += (double)worker->tally.calls * (double)callers > IDLE_SHARE * (double)all_calls;
    }
    return working;
}

/* The run so far, unless a model or exploring has had a part in it. The caller holds the lock. */
static struct summary_runs this_run(const phasm_surrogate *surrogate,
                                    const struct summary *summary) {
    struct summary_runs run = {.count = 1, .calls = summary->calls};
    uint64_t watching = run_watching;
    bool is_plain = summary->timed_calls > 0 && !surrogate->predictor &&
                    surrogate->explorations == 0 && !surrogate->steered;
    for (const struct worker *worker = surrogate->workers; worker; worker = worker->next) {
        run.is_indirect |= worker->tally.is_indirect;
        watching += worker->tally.watching;
    }
    if (!is_plain) {
        return (struct summary_runs){0};
    }
    run.threads = working_threads(surrogate, summary->calls);
    double threads = (double)run.threads;
    double elapsed = 1e-9 * (double)(clock_nanoseconds() - run_start);
    double computing = 1e-9 * (double)clock_nanoseconds_of(CLOCK_PROCESS_CPUTIME_ID);
    run.seconds = fmax(0, elapsed - 1e-9 * (double)watching / threads);
    run.original_seconds = summary_seconds_per_call(summary) * (double)summary->calls / threads;
    double waiting = fmax(0, elapsed - computing / threads);
    double delayed = fmin(waiting, delay_per_second() * computing / threads);
    /* Delays fell on phasm's own work too, which is no part of the run. */
    double busy = elapsed - (waiting - delayed);
    double own = elapsed - run.seconds;
    run.delayed_seconds = busy > own ? delayed * (1 - own / busy) : 0;
    run.waiting_seconds = waiting - delayed + run.delayed_seconds;
    return run;
}

struct summary tallies_add_up(phasm_surrogate *surrogate) {
    WITHOUT_SIGNALS;
    pthread_mutex_lock(&surrogate->lock);
    struct summary summary = add_up(surrogate);
    pthread_mutex_unlock(&surrogate->lock);
    return summary;
}

double tallies_seconds_per_call(phasm_surrogate *surrogate) {
    struct summary summary = tallies_add_up(surrogate);
    free(summary.ranges);
    return summary_seconds_per_call(&summary);
}

void tallies_write(phasm_surrogate *surrogate) {
    WITHOUT_SIGNALS;
    pthread_mutex_lock(&surrogate->lock);
    struct summary summary = add_up(surrogate);
    summary.runs = this_run(surrogate, &summary);
    struct error error;
    bool wanted =
        summary.ranges || (summary.calls > 0 && surrogate->capture_state == CAPTURE_READY);
    /* Ranges alone must not set captures aside, so only a folder without a binding gets this one.
     */
    if (wanted &&
        !(surrogate_settle(surrogate, &error) &&
          folder_introduce(surrogate->folder, surrogate->binding, &error) &&
          summary_write(surrogate->folder, surrogate->binding, &summary, &surrogate->summary_path,
                        &error)) &&
        surrogate_notice(surrogate, NOTICE_WRITE)) {
        log_fault(surrogate->binding->name, &error, "Keeping no summary");
    }
    pthread_mutex_unlock(&surrogate->lock);
    free(summary.ranges);
}

void tallies_report(phasm_surrogate *surrogate) {
    WITHOUT_SIGNALS;
    const struct binding *binding = surrogate->binding;
    pthread_mutex_lock(&surrogate->lock);
    struct summary summary = add_up(surrogate);
    pthread_mutex_unlock(&surrogate->lock);
    if (summary.ranges && summary.timed_calls > 0) {
        log_message(PHASM_LOG_INFO,
                    "%s: the original took %.3g us per call (%.3g to %.3g), about %.3g s in all",
                    binding->name, 1e6 * summary_seconds_per_call(&summary), 1e6 * summary.fastest,
                    1e6 * summary.slowest,
                    summary_seconds_per_call(&summary) * (double)summary.calls);
    }
    for (size_t i = 0, logged = 0; summary.ranges && i < SIDE_COUNT * binding->variable_count;
         i++) {
        const struct summary_range *range = &summary.ranges[i];
        if ((range->low <= range->high || range->not_finite) && logged++ < MOST_RANGES_LOGGED) {
            log_message(PHASM_LOG_INFO, "%s: %s \"%s\" from %.6g to %.6g%s", binding->name,
                        direction_names[1 + i % SIDE_COUNT],
                        binding->variables[i / SIDE_COUNT]->name, range->low, range->high,
                        range->not_finite ? ", and not always finite" : "");
        }
    }
    free(summary.ranges);
}
