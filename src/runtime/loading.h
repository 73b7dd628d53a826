/* Makes a predictor: finds the surrogate's model, and whatever is to run it. */
#ifndef PHASM_RUNTIME_LOADING_H
#define PHASM_RUNTIME_LOADING_H

#include "runtime/predictor.h"

/* The surrogate's folder is settled. A `version` of 0 leaves the choice to the settings and the
 * folder. Null on failure. */
struct predictor *predictor_new(const phasm_surrogate *surrogate, unsigned version,
                                struct error *error);
void predictor_free(struct predictor *predictor);

#endif
