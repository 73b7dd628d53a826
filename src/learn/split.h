/* Divides captured rows into those to train on, those to choose by, and those to test the promise.
 */
#ifndef PHASM_LEARN_SPLIT_H
#define PHASM_LEARN_SPLIT_H

#include "learn/examiner.h"

enum {
    /* Of tuning rows, and of calibration rows: few enough to be long, and enough to visit every
     * stage of a run. */
    SPLIT_BLOCKS = 48,
    SPLIT_MOST_HELD_OUT = 40000, /* distinct inputs of either kind; more would add little */
    SPLIT_MOST_LEVELLED_INPUTS = 3,
    SPLIT_MOST_HELD_LEVELS = 375,
};

/* The levels that are held out whole. It holds no pointers. */
struct split_levels {
    size_t input_count;
    struct held_levels {
        size_t variable; /* its index in the binding */
        size_t number;
        size_t count;
        double values[SPLIT_MOST_HELD_LEVELS]; /* ascending */
    } inputs[SPLIT_MOST_LEVELLED_INPUTS];
};

/* The lists hold indices, rising. */
struct split {
    struct row_list training;
    struct row_list tuning;
    struct row_list calibration;
    struct row_list recent; /* the calibration rows that no earlier split had */
    size_t distinct;        /* inputs */
    size_t repeated;        /* rows left out, as repeats of an earlier call */
    size_t conflicting;     /* distinct inputs that came with more than one output */
    struct split_levels levels;
};

/* Holds out a tenth of the distinct inputs for tuning and a fifth for calibration, in long runs,
 * since a call resembles its neighbours in time. Some levels of an input that has few are held out
 * whole as well. Rows with equal inputs stay together. Guided rows only train. Fails if there are
 * too few to bear out `promise`. `count` is below 2^31. Free it even on failure. */
bool split_rows(const struct binding *binding, const void *rows, size_t count, double promise,
                uint64_t seed, struct split *split, struct error *error);

/* What a split did with each input: a hash of it, with the role in the lowest two bits. Rising. */
struct split_roles {
    uint64_t *words; /* for the owner to free */
    size_t count;
};

/* The same for a model that goes on from an earlier one. Its weights remember what they were
 * trained on, so the inputs of that split keep their roles, and only the others are divided. */
bool split_rows_after(const struct split_roles *earlier, const struct binding *binding,
                      const void *rows, size_t count, double promise, uint64_t seed,
                      struct split *split, struct error *error);

/* They lie beside a version's held-out rows. Loading gives none if there is no such file. */
bool split_roles_save(const struct split *split, const struct binding *binding, const char *folder,
                      unsigned version, struct error *error);
bool split_roles_load(const char *folder, unsigned version, struct split_roles *roles,
                      struct error *error);

uint64_t split_hash_inputs(const struct binding *binding, const char *row);

bool split_is_at_held_level(const struct split_levels *levels, const struct binding *binding,
                            const char *row);

void split_free(struct split *split);

#endif
