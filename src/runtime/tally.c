/* Keeps each thread's timings and ranges, and adds them up into the process's summary. */
#include "runtime/tally.h"

#include "base/log.h"
#include "runtime/host.h"
#include "runtime/worker.h"
#include "store/folder.h"
#include "store/summary.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_RANGES_LOGGED = 24
};

struct tally_range {
    _Atomic double low;
    _Atomic double high;
    _Atomic uint64_t not_finite;
};

void tally_add_time(struct tally *tally, uint64_t nanoseconds) {
    uint64_t timed = TALLY_LOAD(tally->timed_calls);
    if (timed == 0 || nanoseconds < TALLY_LOAD(tally->fastest)) {
        TALLY_STORE(tally->fastest, nanoseconds);
    }
    if (nanoseconds > TALLY_LOAD(tally->slowest)) {
        TALLY_STORE(tally->slowest, nanoseconds);
    }
    TALLY_STORE(tally->nanoseconds, TALLY_LOAD(tally->nanoseconds) + nanoseconds);
    TALLY_STORE(tally->timed_calls, timed + 1);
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

bool tally_add_ranges(struct worker *worker, const char *row) {
    AWAY_FROM_HOST;
    const struct binding *binding = worker->surrogate->binding;
    size_t count = SIDE_COUNT * binding->variable_count;
    struct tally_range *ranges = worker->tally.ranges;
    if (!ranges && (ranges = calloc(count, sizeof *ranges))) {
        for (size_t i = 0; i < count; i++) {
            ranges[i].low = HUGE_VAL;
            ranges[i].high = -HUGE_VAL;
        }
        worker->tally.ranges = ranges;
    }
    for (size_t i = 0; ranges && i < count; i++) {
        if (variable_has(binding->variables[i / SIDE_COUNT], (enum side)(i % SIDE_COUNT))) {
            widen(&ranges[i], row, binding->variables[i / SIDE_COUNT], (enum side)(i % SIDE_COUNT));
        }
    }
    return ranges != NULL;
}

void tally_clear(struct tally *tally) {
    free(tally->ranges);
    tally->ranges = NULL;
    tally->calls = tally->timed_calls = tally->nanoseconds = tally->slowest = 0;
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
        struct summary own = {tally->calls,
                              tally->timed_calls,
                              1e-9 * (double)tally->nanoseconds,
                              1e-9 * (double)tally->fastest,
                              1e-9 * (double)tally->slowest,
                              ranges ? copies : NULL};
        summary_merge(&total, &own, surrogate->binding);
    }
    free(copies);
    return total;
}

double tallies_seconds_per_call(phasm_surrogate *surrogate) {
    WITHOUT_SIGNALS;
    pthread_mutex_lock(&surrogate->lock);
    struct summary summary = add_up(surrogate);
    pthread_mutex_unlock(&surrogate->lock);
    free(summary.ranges);
    return summary_seconds_per_call(&summary);
}

void tallies_write(phasm_surrogate *surrogate) {
    WITHOUT_SIGNALS;
    pthread_mutex_lock(&surrogate->lock);
    struct summary summary = add_up(surrogate);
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
