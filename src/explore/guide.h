/* Has a model choose the next samples: where it is least sure, and where it is most wrong. */
#ifndef PHASM_EXPLORE_GUIDE_H
#define PHASM_EXPLORE_GUIDE_H

#include "explore/design.h"
#include "explore/space.h"

enum {
    GUIDE_CANDIDATES = 16 /* for each sample that it chooses */
};

struct guide;

/* From a stored native model, and the captures other than those held out to test it. Null on
 * failure. */
struct guide *guide_new(const struct space *space, const char *folder, unsigned version,
                        struct error *error);

/* Accepts null. */
void guide_free(struct guide *guide);

/* The indices of `count` of the candidates, for the caller to free. Null when out of memory. */
uint32_t *guide_choose(struct guide *guide, const struct design *candidates, size_t count);

/* The model's error on a row, in tolerances. A NaN if the row is outside its range, or the original
 * failed on it. */
double guide_error(struct guide *guide, const char *row);

#endif
