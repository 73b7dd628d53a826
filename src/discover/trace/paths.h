/* Spells a node of the tally as the steps of a place. */
#ifndef PHASM_DISCOVER_TRACE_PATHS_H
#define PHASM_DISCOVER_TRACE_PATHS_H

#include "discover/trace/tally.h"

/* A path as it is built. Without a box it stands for all the elements. */
struct path {
    struct arena *arena;
    const struct tally *tally;
    const struct leaf *leaf;
    const struct box *box;
    struct place place;
    struct step *steps;
    size_t hidden_offset; /* of the anonymous members just passed */
    bool is_in_union;
    bool is_in_list;
    bool is_widened; /* it holds elements that were not touched */
    const struct length_guess *lengths[MOST_AXES];
    const struct axis *unsettled; /* whose extent varies in a way that no path can say */
    const char *doubt;            /* why an extent that fits the traced calls may not fit others */
};

/* Adds the root, and the steps from it to the node. */
void path_add_steps(struct path *path, const struct node *node);

const char *path_of(struct arena *arena, const struct node *node);

#endif
