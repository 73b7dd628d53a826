/* What a call costs apart from its network: reading, checking, scaling and writing the variables.
 */
#ifndef PHASM_PREDICT_BINDING_COST_H
#define PHASM_PREDICT_BINDING_COST_H

#include "predict/sample.h"

/* For one row, in the values of reference.h's yardstick. */
struct binding_cost {
    double single;
    double batched;
    double by_rows;       /* in a batch for libtorch, which has no short cut */
    double value_seconds; /* of the yardstick here and now */
};

/* Takes a few hundredths of a second. It calls nothing of the program's, and runs no network. */
bool binding_cost_measure(const struct sample *sample, struct binding_cost *cost,
                          struct error *error);

#endif
