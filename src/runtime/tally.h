/* One thread's timings of the original and, in summary mode, the ranges of its variables. Only that
 * thread writes them; any may read. */
#ifndef PHASM_RUNTIME_TALLY_H
#define PHASM_RUNTIME_TALLY_H

#include "runtime/surrogate.h"

struct tally {
    _Atomic uint64_t calls;
    _Atomic uint64_t timed_calls;
    _Atomic uint64_t nanoseconds;
    _Atomic uint64_t fastest;
    _Atomic uint64_t slowest;
    struct tally_range *_Atomic ranges; /* by variable and then side */
};

#define TALLY_LOAD(member) atomic_load_explicit(&(member), memory_order_relaxed)
#define TALLY_STORE(member, value) atomic_store_explicit(&(member), value, memory_order_relaxed)

/* Counts a call. Reading the clock costs as much as a capture, so only some calls are timed: never
 * the first, which may pay for the original's set-up, and then a share that fits no loop's period.
 */
static inline bool tally_wants_time(struct tally *tally) {
    enum {
        ALWAYS_TIMED = 64
    };
    uint64_t calls = TALLY_LOAD(tally->calls);
    TALLY_STORE(tally->calls, calls + 1);
    return calls > 0 && (calls < ALWAYS_TIMED || calls * UINT64_C(0x9e3779b97f4a7c15) >> 60 == 0);
}

void tally_add_time(struct tally *tally, uint64_t nanoseconds);

/* False when out of memory. */
bool tally_add_ranges(struct worker *worker, const char *row);

/* Starts again from nothing, and frees the ranges. */
void tally_clear(struct tally *tally);

/* The mean time of the original so far, or 0. */
double tallies_seconds_per_call(phasm_surrogate *surrogate);

/* Writes this process's summary, if it has watched the original, and reports a failure. */
void tallies_write(phasm_surrogate *surrogate);

/* Logs the timings and ranges, if there are ranges. */
void tallies_report(phasm_surrogate *surrogate);

#endif
