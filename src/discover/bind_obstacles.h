/* Why no binding can hold a place. */
#ifndef PHASM_DISCOVER_BIND_OBSTACLES_H
#define PHASM_DISCOVER_BIND_OBSTACLES_H

#include "discover/bind_tree.h"

struct grower {
    struct bind_tree *tree;
    const struct description *description;
    const struct bind_options *options;
    const char **paths; /* of each place */
};

/* The integer at this path, or null if there is none that could be a length or a tag. */
const struct place *grower_find_control(const struct grower *grower, const char *path);

/* The cause and the cure, or null if the place can be bound. */
const char *grower_obstacle(const struct grower *grower, const struct place *place);

#endif
