/* Rounds a large network's weights to 16 bits, which the engine loads faster, where that costs next
 * to nothing of the tolerance. It comes before the guard is fitted, so that all that is measured
 * and promised is of the network as it will run. */
#ifndef PHASM_LEARN_SHORTEN_H
#define PHASM_LEARN_SHORTEN_H

#include "learn/examiner.h"

/* Frees and replaces `*network` if the answers to the rows hardly move. False only on an error. */
bool shorten_if_harmless(const struct binding *binding, const struct codec *codec,
                         const struct row_list *rows, phasm_network **network, struct error *error);

#endif
