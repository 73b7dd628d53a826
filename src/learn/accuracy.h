/* Measures a model's errors in the outputs' own units, on the path that a program's calls take. */
#ifndef PHASM_LEARN_ACCURACY_H
#define PHASM_LEARN_ACCURACY_H

#include "learn/split.h"
#include "optics/codec.h"

#include <phasm/backend.h>

/* The error of a complex value is a distance, and that of an angle the shorter way round. */
struct output_accuracy {
    const phasm_variable *variable;
    size_t calls; /* that were answered and had this variable; with none, no error is known */
    double rmse;
    double worst;
    double deviation; /* over both sides of the split, of each element about its own mean */
    double within;    /* the share of those calls with every element inside the tolerance */
};

struct accuracy {
    struct output_accuracy *outputs; /* all but a status, in order; for the owner to free */
    size_t output_count;
    size_t unanswered; /* held-out calls that would have gone to the original */
};

struct measured_rows {
    const struct binding *binding;
    const struct codec *codec;
    const void *rows;
    const struct split *split;
};

bool accuracy_measure(const struct measured_rows *data, const phasm_network *network,
                      struct accuracy *accuracy, struct error *error);

#endif
