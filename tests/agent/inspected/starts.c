/* Calls each function of starts.S that can be moved, and prints what it returns. */
#include <execinfo.h>
#include <stdio.h>

#define MOVABLE(X)                                                                                 \
    X(marked)                                                                                      \
    X(loads)                                                                                       \
    X(compares)                                                                                    \
    X(takes_short_branch)                                                                          \
    X(passes_long_branch) X(jumps_short) X(jumps_away) X(calls) X(calls_pointer) X(seems_to_loop)
#define DECLARE(name) long name(long x);
#define PRINT(name) printf(#name " %ld\n", name(++x));

MOVABLE(DECLARE)

static int outermost;

/* A stack that cannot be unwound, as an exception would, gives a wrong answer. */
long through_c(long x) {
    void *frames[64];
    return backtrace(frames, 64) > outermost ? 3 * x + 1 : -1;
}

int main(void) {
    void *frames[64];
    outermost = backtrace(frames, 64);
    long x = 0;
    MOVABLE(PRINT)
    return 0;
}
