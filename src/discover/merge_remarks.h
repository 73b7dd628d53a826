/* The part of a merge that concerns remarks. */
#ifndef PHASM_DISCOVER_MERGE_REMARKS_H
#define PHASM_DISCOVER_MERGE_REMARKS_H

#include "discover/description.h"

/* From source alone, which left nothing open. */
bool description_is_whole_source(const struct description *description);

/* Adds those of `own` that `other` does not settle. The shapes of the one that leads are kept. */
void merge_keep_unsettled(struct description *merged, const struct description *own,
                          const struct description *other, bool other_leads);

#endif
