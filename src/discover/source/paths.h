/* From a box to a description's place. */
#ifndef PHASM_DISCOVER_SOURCE_PATHS_H
#define PHASM_DISCOVER_SOURCE_PATHS_H

#include "discover/source/analysis.h"

/* The count that the declaration of an array, or of a parameter, gives an axis; or 0. */
size_t axis_declared(const struct view *view, size_t axis);

/* Whether a binding can hold just these elements: a constant number, or an input's worth. */
bool range_is_bindable(struct algebra *algebra, const struct range *range, bool is_declared);

/* `most` bounds the highest index of each axis, where it is not null. If some axis cannot be bound,
 * *doubt says why. */
struct place box_place(struct analysis *analysis, const struct box *box,
                       const struct formula *const *most, const char **doubt);

#endif
