/* Fits the guard: a score that is high where the network is likely to be wrong.
 *
 * It is the leverage of the last hidden layer's results among those of the training rows *that the
 * network fits*. An input away from the data drives the layer in directions that those rows never
 * do; so does one at a jump or a kink, since the rows there are wrong, and are left out. The
 * directions that tell the wrong rows and the decoys apart can be stressed further. It all folds
 * into one triangular layer. */
#ifndef PHASM_LEARN_GUARD_H
#define PHASM_LEARN_GUARD_H

#include "learn/examiner.h"

struct guard_fit;

/* The model has no guard yet. Of each list it holds the hidden values of a sample, in
 * `sample_bytes` unless the width needs more. Null on failure. */
struct guard_fit *guard_fit_new(const struct model_parts *model, const struct row_list *training,
                                const struct row_list *decoys, size_t sample_bytes,
                                struct error *error);
void guard_fit_free(struct guard_fit *fit);

/* Whether any training row was wrong, or there were decoys. If not, stress changes nothing. */
bool guard_fit_saw_errors(const struct guard_fit *fit);

/* A network whose one layer is the guard, before calibration. With a `stress` of 0 it is the plain
 * leverage. Null when out of memory. */
phasm_network *guard_build(const struct guard_fit *fit, double stress);

/* Makes this score the guard's 1. */
void guard_set_threshold(phasm_layer *guard, double threshold);

#endif
