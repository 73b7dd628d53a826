/* Spends processor time in the function that it is written in. */
#include <time.h>

#define WHOLE __attribute__((noipa))

static inline double thread_seconds(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

#define FOR_SECONDS(seconds)                                                                       \
    for (double end = thread_seconds() + (seconds); thread_seconds() < end;)

static inline __attribute__((always_inline)) void work(double seconds) {
    FOR_SECONDS(seconds) {
        for (volatile int i = 0; i < 20000; i++) {
        }
    }
}
