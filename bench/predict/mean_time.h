/* The mean time of an answered call, which is what a prediction is of. */
#ifndef PHASM_BENCH_PREDICT_MEAN_TIME_H
#define PHASM_BENCH_PREDICT_MEAN_TIME_H

#include <stdio.h>
#include <time.h>

enum {
    TIMED_ROWS = 1024
};

/* In the words of the examples. */
static inline void print_mean_time(void (*call_every_row)(void *context), void *context) {
    call_every_row(context);
    clock_t start = clock();
    double calls = 0;
    for (; clock() - start < CLOCKS_PER_SEC / 20; calls += TIMED_ROWS) {
        call_every_row(context);
    }
    printf("  model: %.1f ns per call\n", 1e9 * (double)(clock() - start) / CLOCKS_PER_SEC / calls);
}

#endif
