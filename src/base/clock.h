/* Monotonic time. */
#ifndef PHASM_BASE_CLOCK_H
#define PHASM_BASE_CLOCK_H

#include <time.h>

static inline double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Cheap enough for every captured call, and leaves the floating-point flags alone. */
static inline time_t clock_whole_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec;
}

#endif
