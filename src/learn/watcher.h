/* A module that stays in libtorch has no hidden layer for a guard to read. So it gets a watcher: a
 * small network that is trained to flag decoys and the calls that the module gets wrong. The guard
 * reads that network's hidden layer, as it would the model's. */
#ifndef PHASM_LEARN_WATCHER_H
#define PHASM_LEARN_WATCHER_H

#include "learn/training.h"

/* Leaves the watcher and its guard in the findings, unless there is nothing to flag. Where the
 * module has an uncertainty of its own, that is left to be calibrated, and the guard's threshold is
 * set. */
bool watcher_find(struct training *training, struct error *error);

#endif
