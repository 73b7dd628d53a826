/* What ranks send each other within a step of the optimiser. Each takes the gradient of its own
 * rows. But the optimiser costs more than that does, and as much for a small batch as for a large,
 * so each layer has one owner, who gets the sum of its gradients and gives back its new weights. */
#ifndef PHASM_LEARN_EXCHANGE_H
#define PHASM_LEARN_EXCHANGE_H

#include "team/team.h"

#include <phasm/backend.h>

struct exchange;

/* Gives each layer to a rank, so that their optimisers take about equally long. */
void exchange_choose_owners(const phasm_network *network, size_t rotation_limit, size_t ranks,
                            size_t *owners);

/* Every rank calls it. `factor` is how much this rank's gradient counts in the sum. */
struct exchange *exchange_new(const struct team *team, const phasm_network *network,
                              size_t rotation_limit, double factor);
void exchange_free(struct exchange *exchange);

/* For the plugin. Null for a null exchange. */
const phasm_backend_sharing *exchange_sharing(const struct exchange *exchange);

#endif
