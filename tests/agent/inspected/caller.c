/* Calls each function of declared.h once. */
#include "declared.h"

#include <stdio.h>

extern double bias;
void prepare(void);

int main(void) {
    const double values[3] = {3, 4, 5};
    const struct cell cell = {.position = {1, 2, 3}, .density = 0.5, .phase = LIQUID};
    double matrix[2][3];
    double x = 1;
    double y = 0;
    puts("started");
    bias = 200;
    prepare();
    scale(values, 5, &y);
    rotate(values, matrix);
    weigh(&cell, "one", NULL);
    norm(values, 3);
    total(&(struct series){3, values});
    twist(&x, &y);
    biased(10);
    decay(&(struct state){.rate = 0.25, .amount = 8});
    choose(1, &(double){4});
    cross(values);
    spill(&(double){3}, &x, &x, &x, (double *)8, &(double){4}, &(double){5}, &y);
    forward(values, &y);
    return 0;
}
