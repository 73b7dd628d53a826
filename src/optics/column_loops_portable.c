/* The column loops for any CPU. */
#define LANES 2
#include "optics/column_loops_body.h"
#include "optics/pairs.h"

static inline doubles widen(const float *values) {
    return widen_two(values);
}

const struct column_loops column_loops_portable = COLUMN_LOOPS;
