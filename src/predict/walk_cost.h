/* Counts the work of following a plan through a program's data, and offers a walk to time it by. */
#ifndef PHASM_PREDICT_WALK_COST_H
#define PHASM_PREDICT_WALK_COST_H

#include "optics/plan.h"

/* The steps that one row enters, with every array at its greatest length. */
double walk_visits(const struct plan *plan, bool in_batch);

/* A struct with a length and a pointer to an array of structs. Null on failure. */
struct reference_walk;
struct reference_walk *reference_walk_new(struct error *error);
void reference_walk_free(struct reference_walk *walk);

double reference_walk_visits(const struct reference_walk *walk);
void reference_walk_work(void *context, size_t repeats); /* for a stopwatch, on a walk */

#endif
