/* A design is a set of points in the unit cube. Any one can be had without the others, so that the
 * ranks of a job can share it out. Their order is random, or for Sobol's sequence its own. */
#ifndef PHASM_EXPLORE_DESIGN_H
#define PHASM_EXPLORE_DESIGN_H

#include "base/settings.h"

struct design {
    enum design_kind kind;
    size_t axes;
    uint64_t count; /* below 2^32 */
    uint64_t seed;

    struct sobol_axis *sobol;
    uint64_t *levels; /* of a grid, on each axis */
};

/* The first four members are set. A grid lowers the count to its own, and has on each axis at most
 * `most_levels`, which is infinite for a continuum. Release it even on failure. */
bool design_prepare(struct design *design, const double *most_levels, struct error *error);
void design_release(struct design *design);

/* Each coordinate is in [0, 1]. */
void design_point(const struct design *design, uint64_t index, double *point);

#endif
