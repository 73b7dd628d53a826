/* Guesses at how each integer and pointer changes from one round of a loop to the next. A guess
 * that a round does not bear out gives way to a weaker one, until all of them hold. */
#ifndef PHASM_DISCOVER_SOURCE_DRIFT_H
#define PHASM_DISCOVER_SOURCE_DRIFT_H

#include "discover/source/analysis.h"

/* Start with the first three. */
struct drifts {
    struct analysis *analysis;
    const struct state *entry;
    const struct symbol *counter; /* of the rounds before this one */
    struct drift *items;
    size_t count;
};

/* The state as any round starts, by the guesses. */
struct state drifts_head(const struct drifts *drifts);

/* Checks the guesses against a round that went from `head` to `back`. True if any has changed. */
bool drifts_revise(struct drifts *drifts, const struct state *head, const struct state *back);

#endif
