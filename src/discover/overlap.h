/* How much two places share, though they were found by different means and so are cut differently:
 * `*v` is the first of `v[]`, and `top->next->depth` is one of `top{next}->depth`. */
#ifndef PHASM_DISCOVER_OVERLAP_H
#define PHASM_DISCOVER_OVERLAP_H

#include "discover/description.h"

/* Of the elements of `seen`, the share that `known` has too, from 0 to 1. An array whose length
 * varies or is unknown has every element from its first on. */
double place_share(const struct place *known, const struct place *seen);

/* Whether `known` has a length for each array, and `seen`, a place of the trace, stays within it.
 */
bool place_explains(const struct place *known, const struct place *seen,
                    const struct description *trace);

/* For each of these, the two places overlap. */

/* Stretches the arrays of `known` that had no length `before` over those of `seen`. */
void place_learn_lengths(struct arena *arena, struct place *known, const struct place *before,
                         const struct place *seen);

/* Makes `known` reach over `seen` too. */
void place_widen(struct arena *arena, struct place *known, const struct place *seen);

#endif
