/* Sobol's sequence, with Owen's scrambling. */
#ifndef PHASM_EXPLORE_SOBOL_H
#define PHASM_EXPLORE_SOBOL_H

#include <stddef.h>
#include <stdint.h>

enum {
    SOBOL_BITS = 32,
    SOBOL_MOST_AXES = 1024 /* beyond a few dozen it is hardly more even than a Latin hypercube */
};

struct sobol_axis {
    uint32_t directions[SOBOL_BITS];
};

/* The same on every run. Null when out of memory; otherwise for the caller to free. */
struct sobol_axis *sobol_new(size_t axes);

/* In [0, 1). Each key scrambles the axis in another way. */
double sobol_coordinate(const struct sobol_axis *axis, uint32_t index, uint64_t key);

#endif
