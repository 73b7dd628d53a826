/* Cuts the elements of one view into pieces, each with one role and ranges that a binding can hold.
 */
#ifndef PHASM_DISCOVER_SOURCE_PARTITION_H
#define PHASM_DISCOVER_SOURCE_PARTITION_H

#include "discover/source/analysis.h"

struct events {
    const struct event **items;
    size_t count;
};

struct piece {
    struct box box;
    const struct formula *most[MOST_AXES + 1]; /* constant bounds on the highest indices, or null */
    enum role role;
    struct location used;
};

struct pieces {
    struct piece *items;
    size_t count;
};

/* The events are reads and writes of one view. `end` is the state as the function returns. */
struct pieces partition(struct analysis *analysis, const struct state *end, struct events events);

#endif
