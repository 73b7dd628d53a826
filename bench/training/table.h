/* Calls of an example's function, as rows that are ready to fit. */
#ifndef PHASM_BENCH_TABLE_H
#define PHASM_BENCH_TABLE_H

#include "common/problem.h"
#include "learn/fit.h"

enum {
    TRAINING_ROWS = 50000,
    HELD_OUT_ROWS = 10000
};

/* Every column has mean 0 and standard deviation 1, so the root of a loss is a relative RMSE. */
struct table {
    const struct problem *problem;
    struct fit_rows training;
    struct fit_rows held_out;
    float *values;
};

/* False when out of memory. */
bool table_fill(struct table *table, const struct problem *problem);
void table_release(struct table *table);

#endif
