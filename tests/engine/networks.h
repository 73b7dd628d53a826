/* Networks for the engine's tests, and what they should compute. */
#ifndef PHASM_TESTS_ENGINE_NETWORKS_H
#define PHASM_TESTS_ENGINE_NETWORKS_H

#include "base/network.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Seeded weights that keep each layer's values near 1. A zero ends `widths`. */
phasm_network *random_network(const size_t *widths, phasm_activation activation);
#define NETWORK(activation, ...) random_network((const size_t[]){__VA_ARGS__, 0}, activation)

/* Its one layer is a seeded guard for `network`. */
phasm_network *random_guard(const phasm_network *network);

/* Seeded, in [-2, 2). The caller frees them. */
float *random_inputs(const phasm_network *network, size_t rows);

double exact_activation(phasm_activation activation, double x);

/* A way to run rows through a network. */
typedef void row_runner(const phasm_network *network, const float *inputs, size_t rows,
                        float *outputs);

/* In double precision, with the C library's functions. */
row_runner run_exactly;

/* Both fail the test unless two sets of outputs agree to within float rounding. The second gets
 * them from some random rows. */
void assert_close(const phasm_network *network, const float *ours, const float *theirs,
                  size_t rows);
void assert_same_results(const phasm_network *network, row_runner *found, row_runner *expected);

/* Both call `check` on networks of every activation. The first has each layout at sizes below, at
 * and above every edge of a vector or tile; the second has the widest and deepest. */
void for_tile_edges(void (*check)(const phasm_network *network));
void for_extreme_shapes(void (*check)(const phasm_network *network));

bool cpu_has_kernel(const char *name);

#endif
