/* Finds the best rate that some threads reach together, even on a machine that is busy. */
#ifndef PHASM_PREDICT_RACE_H
#define PHASM_PREDICT_RACE_H

#include "base/error.h"
#include "predict/loops.h"

struct race {
    roof_loop *loop;
    size_t bytes; /* of each thread's own buffer */
    size_t threads;
    const int *processors; /* null, or the one to keep each thread on */
    double seconds;
};

struct race_result {
    double rate;      /* of all threads together, in their best half of a millisecond */
    double share_run; /* of the time, in which a thread had a processor */
};

bool race_run(const struct race *race, struct race_result *result, struct error *error);

#endif
