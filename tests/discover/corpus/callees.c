/* What the other files call. */
#include "corpus.h"

#include <math.h>
#include <stdio.h>

static double square(double x) {
    return x * x;
}

double norm(const struct point *p) {
    return sqrt(square(p->x) + square(p->y));
}

void store(double *place, double value) {
    *place = value;
}

void report(double x) {
    fprintf(stderr, "%g is negative\n", x);
}
