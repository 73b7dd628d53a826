/* One thread's timings of the original and, in summary mode, the ranges of its variables. Only that
 * thread writes them; any may read. */
#ifndef PHASM_RUNTIME_TALLY_H
#define PHASM_RUNTIME_TALLY_H

#include "runtime/surrogate.h"
#include "store/summary.h"

struct tally {
    _Atomic uint64_t calls;
    _Atomic uint64_t timed_calls;
    _Atomic uint64_t nanoseconds;
    _Atomic uint64_t fastest;
    _Atomic uint64_t slowest;
    _Atomic uint64_t watching; /* nanoseconds of phasm's own, not yet in the process's total */
    uint64_t least_reading;    /* nanoseconds, of the clock; 0 until it is known */
    bool is_warm;              /* a call has ended, which may have paid for the original's set-up */
    bool is_slow;
    _Atomic bool is_indirect;           /* as for summary_runs; those callers name no types */
    struct tally_range *_Atomic ranges; /* by variable and then side */
};

#define TALLY_LOAD(member) atomic_load_explicit(&(member), memory_order_relaxed)
#define TALLY_STORE(member, value) atomic_store_explicit(&(member), value, memory_order_relaxed)

enum {
    TALLY_ALWAYS_TIMED = 64, /* calls at the start */
    TALLY_SAMPLE_BITS = 4,
    /* Beside such a call, the five readings of the clock cost a few percent. */
    TALLY_SLOW_NANOSECONDS = 4000,
};

/* Counts a call. Returns 0 if it is not to be timed, or else how many calls it stands for. Reading
 * the clock costs as much as a capture, so of quick calls only a share is timed, which fits no
 * loop's period. Slow ones all are: what the rest of the program takes is a small difference then.
 * Inner calls never all are, since that would lengthen the outer one. */
static inline uint32_t tally_count(struct tally *tally, bool times_all, bool is_inner) {
    uint64_t calls = TALLY_LOAD(tally->calls);
    TALLY_STORE(tally->calls, calls + 1);
    if (calls < TALLY_ALWAYS_TIMED || ((times_all || tally->is_slow) && !is_inner)) {
        return 1;
    }
    bool is_sampled = calls * UINT64_C(0x9e3779b97f4a7c15) >> (64 - TALLY_SAMPLE_BITS) == 0;
    return is_sampled ? 1 << TALLY_SAMPLE_BITS : 0;
}

/* Readings of clock_nanoseconds around one call. */
struct timed_call {
    uint32_t weight; /* from tally_count */
    bool is_inner;   /* it seems to be within the original of another */
    uint64_t entered;
    uint64_t started; /* the original */
    uint64_t returned;
};

/* For a call that phasm is about to leave. */
void tally_add_time(struct tally *tally, const struct timed_call *call);

/* The counts and timings as they were at some moment. */
struct tally_mark {
    uint64_t calls, timed_calls, nanoseconds, fastest, slowest;
    bool is_warm, is_slow;
};

struct tally_mark tally_mark(const struct tally *tally);
void tally_take_back(struct tally *tally, const struct tally_mark *mark);

/* False when out of memory. */
bool tally_add_ranges(struct worker *worker, const char *row);

/* Starts again from nothing, and frees the ranges. */
void tally_clear(struct tally *tally);

/* In the child of a fork, whose run begins there. */
void tallies_restart_run(void);

/* Over all threads. The caller frees the ranges. */
struct summary tallies_add_up(phasm_surrogate *surrogate);

/* The mean time of the original so far, or 0. */
double tallies_seconds_per_call(phasm_surrogate *surrogate);

/* Writes this process's summary, if it has watched the original, and reports a failure. */
void tallies_write(phasm_surrogate *surrogate);

/* Logs the timings and ranges, if there are ranges. */
void tallies_report(phasm_surrogate *surrogate);

#endif
