/* Times rival pieces of code on a machine that may be busy. They take turns in short rounds, so
 * that each meets the same conditions, and each keeps its best round, since noise only adds time.
 * For C and C++. */
#ifndef PHASM_BENCH_TIMING_H
#define PHASM_BENCH_TIMING_H

#include <math.h>
#include <stddef.h>
#include <time.h>

/* Far above the cost of reading the clock, and short enough to fit between two interruptions. */
#define TIMING_ROUND_SECONDS 5e-4

struct timing_entry {
    const char *name;
    void (*run)(void *context, size_t calls); /* makes that many calls */
    void *context;
    size_t calls;       /* per round; 0 to have it chosen */
    double nanoseconds; /* the result: per call, in the best round */
};

static inline double timing_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline double timing_round(const struct timing_entry *entry, size_t calls) {
    double start = timing_now();
    entry->run(entry->context, calls);
    return timing_now() - start;
}

/* Takes the better of two tries, lest one interruption end the search early. */
static inline size_t timing_choose_calls(const struct timing_entry *entry) {
    size_t calls = 1;
    while (fmin(timing_round(entry, calls), timing_round(entry, calls)) < TIMING_ROUND_SECONDS) {
        calls *= 2;
    }
    return calls;
}

/* Fills in every entry's `nanoseconds`, in about `seconds` altogether. */
static inline void timing_compare(struct timing_entry *entries, size_t count, double seconds) {
    for (size_t i = 0; i < count; i++) {
        entries[i].calls = entries[i].calls ? entries[i].calls : timing_choose_calls(&entries[i]);
        entries[i].nanoseconds = HUGE_VAL;
    }
    double end = timing_now() + seconds;
    do {
        for (size_t i = 0; i < count; i++) {
            struct timing_entry *entry = &entries[i];
            /* An untimed start wins back the caches from the previous rival. */
            entry->run(entry->context, (entry->calls + 3) / 4);
            double elapsed = timing_round(entry, entry->calls);
            entry->nanoseconds = fmin(entry->nanoseconds, 1e9 * elapsed / (double)entry->calls);
        }
    } while (timing_now() < end);
}

#endif
