/* Usage: test_cluster_program mpi|RANK CALLS DEED...
 *
 * A rank of a job, by MPI or as it is told. Each does the deed at its place in the list: "call",
 * "idle" without a call, "hold" until its input ends, "late" which does that before its calls,
 * "free" its surrogate, or "quit" MPI with a failure. Rank r of n calls in the r-th of n stretches
 * of x, so that a model covers them all only if it has the rows of all. */
#include "base/random.h"

#include <phasm/phasm.h>

#include <math.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TOLERANCE 0.02

static double original(double x, double y) {
    return sin(3 * x) * cos(2 * y) + x * y;
}

static phasm_surrogate *build(void) {
    phasm_builder *b = phasm_builder_new("wave");
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_IN), 0, 1);
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "y", PHASM_IN), 0, 1);
    phasm_tolerance(PHASM_LOCAL_PRIMITIVE(b, double, "z", PHASM_OUT), TOLERANCE, 0);
    return phasm_finish(b);
}

static phasm_surrogate *call(long rank, int ranks, long calls) {
    phasm_surrogate *wave = build();
    uint64_t random = random_mix((uint64_t)(rank + 1000 * calls));
    long answered = 0;
    double squares = 0;
    for (long i = 0; i < calls; i++) {
        double x = ((double)rank + random_uniform(&random, 0, 1)) / ranks;
        double y = random_uniform(&random, 0, 1);
        double z = 0;
        PHASM_CALL(wave, z = original(x, y), &x, &y, &z);
        answered += z != original(x, y);
        squares += pow((z - original(x, y)) / TOLERANCE, 2);
    }
    printf("answered %g error %g\n", (double)answered / (double)calls,
           sqrt(squares / fmax(1, (double)answered)));
    return wave;
}

static void hold(void) {
    puts("holding");
    fflush(stdout);
    while (getchar() != EOF) {
    }
}

int main(int argc, char **argv) {
    bool by_mpi = argc > 3 && strcmp(argv[1], "mpi") == 0;
    int rank = argc > 3 ? (int)strtol(argv[1], NULL, 10) : 0;
    if (by_mpi) {
        MPI_Init(NULL, NULL);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    }
    if (3 + rank >= argc) {
        return 2;
    }
    const char *deed = argv[3 + rank];
    if (strcmp(deed, "late") == 0) {
        hold();
    }
    phasm_surrogate *wave =
        strcmp(deed, "idle") == 0 ? NULL : call(rank, argc - 3, strtol(argv[2], NULL, 10));
    if (strcmp(deed, "hold") == 0) {
        phasm_flush(wave);
        hold();
    } else if (strcmp(deed, "free") == 0) {
        phasm_free(wave);
    }
    if (by_mpi) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (strcmp(deed, "quit") == 0) {
            return 3;
        }
        MPI_Finalize();
    }
    return 0;
}
