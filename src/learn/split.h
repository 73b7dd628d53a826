/* Divides captured rows into those to train on, those to choose by, and those to test the promise.
 */
#ifndef PHASM_LEARN_SPLIT_H
#define PHASM_LEARN_SPLIT_H

#include "learn/examiner.h"

enum {
    /* Of tuning rows, and of calibration rows: few enough to be long, and enough to visit every
     * stage of a run. */
    SPLIT_BLOCKS = 48,
    SPLIT_MOST_HELD_OUT = 40000 /* distinct inputs of either kind; more would add little */
};

/* The lists hold indices, rising. */
struct split {
    struct row_list training;
    struct row_list tuning;
    struct row_list calibration;
    size_t distinct;    /* inputs */
    size_t repeated;    /* rows left out, as repeats of an earlier call */
    size_t conflicting; /* distinct inputs that came with more than one output */
};

/* Holds out a tenth of the distinct inputs for tuning and a fifth for calibration, in long runs,
 * since a call resembles its neighbours in time. Some levels of an input that has few are held out
 * whole as well. Rows with equal inputs stay together. Fails if there are too few to bear out
 * `promise`. `count` is below 2^31. Free it even on failure. */
bool split_rows(const struct binding *binding, const void *rows, size_t count, double promise,
                uint64_t seed, struct split *split, struct error *error);

void split_free(struct split *split);

#endif
