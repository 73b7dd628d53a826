/* Trains a surrogate from the captures in its folder, and stores the model there. */
#ifndef PHASM_LEARN_TRAIN_H
#define PHASM_LEARN_TRAIN_H

#include "learn/fit.h"

enum {
    TRAIN_UNSET = -1
};

struct train_options {
    struct fit_options fit;
    /* Each overrides the binding's choice, unless it is TRAIN_UNSET. */
    int layers;
    int width;
    int activation;
    /* In bytes: for the captured rows, and again for their features. More rows are sampled. */
    size_t memory_limit;
};

struct train_options train_default_options(void);

struct trained {
    unsigned version;
    char *report; /* JSON, for the caller to free */
};

/* Logs what was left out, the errors of the model and any warnings. If the progress callback stops
 * it, the best model so far is stored, unless that happens at the first step. */
bool train_folder(const char *folder, const struct train_options *options, struct trained *trained,
                  struct error *error);

#endif
