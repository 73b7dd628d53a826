/* The functions of declared.h. */
#include "declared.h"

#include <math.h>

double bias = 100;
static double gain = 2;
static _Thread_local int turn;

double scale(const double *factor, double x, double *twice) {
    *twice = 2 * x;
    return *factor * x;
}

void rotate(const double angles[3], double matrix[2][3]) {
    for (int i = 0; i < 6; i++) {
        matrix[i / 3][i % 3] = angles[i % 3] + (i < 3 ? 0 : 10);
    }
}

struct moments weigh(const struct cell *cell, const char *label, void *context) {
    (void)label;
    (void)context;
    return (struct moments){cell->density * cell->position[2], cell->phase};
}

double norm(const double values[], int count) {
    return values[0] + values[count - 1];
}

double total(const struct series *series) {
    return series->values[series->count - 1];
}

void twist(double *x, double *y) {
    *y = -*x;
}

double biased(double x) {
    return gain * x + bias + turn;
}

void decay(struct state *state) {
    state->lost = state->rate * state->amount;
    state->amount -= state->lost;
}

double cross(const double *pair) {
    return pair[0] * pair[1];
}

/* The last two come on the stack, and the unused ones may be anything. */
void spill(double *a, double *b, double *c, double *d, double *e, double *f, double *g, double *h) {
    (void)b, (void)c, (void)d, (void)e;
    *h = *a + pow(*f, *a - 2) * *g;
}

double choose(int way, double *x) {
    switch (way) {
    case 0:
        return *x;
    case 1:
        return *x += 2;
    case 2:
        return *x * 3;
    case 3:
        return *x / 7;
    case 4:
        return *x - 5;
    default:
        return 0;
    }
}

static void double_it(const double *in, double *out) {
    *out = 2 * *in;
}

void forward(const double *in, double *out) {
    static void (*volatile chosen)(const double *, double *) = double_it;
    chosen(in, out);
}

void prepare(void) {
    gain = 3;
    turn = 7;
}
