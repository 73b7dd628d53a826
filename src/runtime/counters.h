/* The counters of a surrogate, over all its threads. */
#ifndef PHASM_RUNTIME_COUNTERS_H
#define PHASM_RUNTIME_COUNTERS_H

#include "runtime/surrogate.h"

struct totals {
    size_t of[FAULT_END]; /* by phasm_counter */
    double worst_error;   /* of an audited call, in tolerances */
};
struct totals counters_add_up(phasm_surrogate *surrogate);

/* The line that ends a run. Nothing for a surrogate that stayed in original mode. */
void counters_report(phasm_surrogate *surrogate);

#endif
