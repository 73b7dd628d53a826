/* Measures a model's errors in the outputs' own units, on the calls that it answers. */
#ifndef PHASM_LEARN_ACCURACY_H
#define PHASM_LEARN_ACCURACY_H

#include "learn/examiner.h"

/* Over every real number of one variable. A wrong category, length or status counts against
 * `within` alone. */
struct output_accuracy {
    const phasm_variable *variable;
    size_t calls; /* that were answered and had this variable; with none, no error is known */
    double rmse;
    double worst;
    double deviation; /* of each number about its own mean, over all the rows */
    double within;    /* the share of those calls with every element inside the tolerance */
};

struct accuracy {
    struct output_accuracy *outputs; /* in order; for the owner to free */
    size_t output_count;
    size_t answered;
};

bool accuracy_measure(const struct model_parts *model, const struct row_list *rows,
                      struct accuracy *accuracy, struct error *error);

#endif
