/* The counters of a surrogate, over all its threads. */
#ifndef PHASM_RUNTIME_COUNTERS_H
#define PHASM_RUNTIME_COUNTERS_H

#include "runtime/surrogate.h"

/* The line that ends a run. Nothing for a surrogate that stayed in original mode. */
void counters_report(phasm_surrogate *surrogate);

#endif
