/* Divides captured rows into those to train on and those to judge the model by. */
#ifndef PHASM_LEARN_SPLIT_H
#define PHASM_LEARN_SPLIT_H

#include "optics/binding.h"

enum {
    SPLIT_FEWEST_INPUTS = 20,   /* distinct ones */
    SPLIT_MOST_HELD_OUT = 20000 /* distinct inputs; more would not sharpen the measurement */
};

/* Indices of rows, rising. */
struct row_list {
    uint32_t *indices;
    size_t count;
};

struct split {
    struct row_list training;
    struct row_list held_out;
    size_t distinct;    /* inputs */
    size_t repeated;    /* rows left out, as copies of an earlier one */
    size_t conflicting; /* distinct inputs that came with more than one output */
};

/* Holds out a tenth of the distinct inputs, in long runs, since a call resembles its neighbours in
 * time. Rows with equal inputs go to one side. `count` is below 2^31. Free it even on failure. */
bool split_rows(const struct binding *binding, const void *rows, size_t count, uint64_t seed,
                struct split *split, struct error *error);

void split_free(struct split *split);

#endif
