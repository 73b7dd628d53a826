/* `program DEPTH` does a fixed sum under so many frames, and prints the seconds that it took. */
#include "base/clock.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    STEPS = 300000000
};

static volatile uint64_t state = 1;

__attribute__((noinline)) static void descend(long depth) {
    if (depth > 0) {
        descend(depth - 1);
    }
    uint64_t value = state;
    for (long i = 0; depth == 0 && i < STEPS; i++) {
        value = (value ^ value >> 29) * 6364136223846793005U;
    }
    state = value;
}

int main(int argc, char **argv) {
    double start = clock_seconds();
    descend(argc > 1 ? strtol(argv[1], NULL, 10) : 0);
    printf("took %.6f\n", clock_seconds() - start);
    return 0;
}
