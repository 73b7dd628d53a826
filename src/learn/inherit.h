/* Carries a trained network over to new rows, and into a wider one, as the same function. */
#ifndef PHASM_LEARN_INHERIT_H
#define PHASM_LEARN_INHERIT_H

#include "store/model.h"

/* The parent's network in the features of `codec`. Null if there is none, for a reason that `error`
 * gives in words that follow the model's name, unless memory ran out. */
phasm_network *inherit_network(const struct model *parent, const struct codec *codec,
                               struct error *error);

/* A copy with these widths, none of them less than its own. New outputs are zero, and new hidden
 * units are random and as yet unheard. Null when out of memory. */
phasm_network *inherit_widened(const phasm_network *network, const size_t *widths, uint64_t seed);

#endif
