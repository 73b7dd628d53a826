/* Seeded networks for the rivals to run. Each function says so and returns null when out of memory.
 */
#ifndef PHASM_BENCH_NETWORKS_H
#define PHASM_BENCH_NETWORKS_H

#include "base/network.h"

/* `depth` tanh layers of `width` units, between INPUTS and OUTPUTS. */
phasm_network *random_network(size_t depth, size_t width);

/* Its one layer is a guard for a network of tanh layers, and scores every call below 1. */
phasm_network *random_guard(const phasm_network *network);

#endif
