/* bench_trace_subject FUNCTION CALLS: calls one of three functions that load a tracer differently.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    STEPS = 1000,
    LENGTH = 1000
};

static double inputs[LENGTH], outputs[LENGTH];

/* All take the same arguments, so that they are called through a pointer and never inlined. */
static double orbit(double x, const double *from, double *to) {
    for (int i = 0; i < STEPS; i++) {
        x = sin(x) + *from;
    }
    return *to = x;
}

static double stream(double x, const double *from, double *to) {
    for (int i = 0; i < LENGTH; i++) {
        to[i] = x * from[i];
    }
    return x;
}

static double tiny(double x, const double *from, double *to) {
    return *to = x * *from;
}

int main(int count, char **words) {
    if (count != 3) {
        fprintf(stderr, "usage: bench_trace_subject orbit|stream|tiny CALLS\n");
        return 2;
    }
    double (*volatile function)(double, const double *, double *) =
        strcmp(words[1], "orbit") == 0    ? orbit
        : strcmp(words[1], "stream") == 0 ? stream
                                          : tiny;
    inputs[0] = 0.5;
    for (long call = strtol(words[2], NULL, 10); call > 0; call--) {
        function((double)call, inputs, outputs);
    }
    return 0;
}
