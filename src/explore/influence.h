/* Tests that the original sees the inputs that are written. It does not if its statement has a copy
 * of one, or if the compiler took one for a constant. A model would then learn to ignore it. */
#ifndef PHASM_EXPLORE_INFLUENCE_H
#define PHASM_EXPLORE_INFLUENCE_H

#include "explore/sample.h"
#include "explore/space.h"

struct influence;

/* Null when out of memory; otherwise for the caller to free. */
struct influence *influence_new(const struct space *space, uint64_t seed);

/* Fills in the rows of the next trial, of at most one more than there are variables. Returns their
 * number, which is 0 when there is no more to learn. */
size_t influence_plan(struct influence *influence, char *rows);

/* Each result of that trial, in order. */
void influence_take(struct influence *influence, const struct result *result);

/* Warns of each input that had no effect. Fails if none had any. */
bool influence_judge(const struct influence *influence, struct error *error);

#endif
