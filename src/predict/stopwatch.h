/* Times short pieces of work. The least of many samples is one that nothing else disturbed. */
#ifndef PHASM_PREDICT_STOPWATCH_H
#define PHASM_PREDICT_STOPWATCH_H

#include "base/clock.h"

#include <math.h>

#define SAMPLE_SECONDS 4e-5 /* long beside a reading of the clock, short beside a time slice */
#define INTERRUPTED 2.5     /* times the best; to share a core with another thread costs less */

/* Start from {.work, .context}. */
struct stopwatch {
    void (*work)(void *context, size_t repeats);
    void *context;
    double best; /* seconds for one repeat; 0 before the first sample */
    double sum;  /* of the samples that were not interrupted */
    double count;
};

/* The work is done twice, the first time to fill the caches. */
static inline void stopwatch_sample(struct stopwatch *watch) {
    size_t repeats = watch->best > 0 ? (size_t)(SAMPLE_SECONDS / watch->best) + 1 : 1;
    watch->work(watch->context, repeats);
    uint64_t start = clock_nanoseconds();
    watch->work(watch->context, repeats);
    double seconds = 1e-9 * (double)(clock_nanoseconds() - start + 1) / (double)repeats;
    watch->best = watch->best > 0 ? fmin(watch->best, seconds) : seconds;
    if (watch->sum > INTERRUPTED * watch->best * watch->count) { /* so the earlier ones were */
        watch->sum = watch->count = 0;
    }
    if (seconds <= INTERRUPTED * watch->best) {
        watch->sum += seconds;
        watch->count++;
    }
}

/* What a long run of the work would take for each repeat, as the machine is now. */
static inline double stopwatch_mean(const struct stopwatch *watch) {
    return watch->sum / watch->count;
}

#endif
