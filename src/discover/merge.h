/* Completes a description with another of the same function, or with what the user knows. */
#ifndef PHASM_DISCOVER_MERGE_H
#define PHASM_DISCOVER_MERGE_H

#include "discover/description.h"

/* `into` may be {0}. A trace settles what the source could not, on the lines that it ran. Where
 * they disagree, the place gets the role that covers both, and a remark. Fails, and changes
 * nothing, if `other` describes another function. */
bool description_merge(struct description *into, const struct description *other,
                       struct error *error);

/* `length` is a number, or the path of an integer. `array` is the path of the pointer or array, or
 * of a place in it. Fails unless that array's length is unknown or only observed. */
bool description_set_length(struct description *description, const char *array, const char *length,
                            struct error *error);

/* Removes the remarks on the extent of a place, which is given as it was before it got one. Those
 * with other evidence than this stay. */
void description_settle_extent(struct description *description, const struct place *before,
                               unsigned evidence);

#endif
