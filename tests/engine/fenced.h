/* Runs an engine with its memory against a page that faults, so that no overrun goes unseen. */
#ifndef PHASM_TESTS_ENGINE_FENCED_H
#define PHASM_TESTS_ENGINE_FENCED_H

#include "base/network.h"
#include "engine/packing.h"

/* Floats in a row of results: the outputs, and with a guard also the score and then h. */
static inline size_t result_width(const phasm_network *network, const phasm_layer *guard) {
    return network_outputs(network) + (guard ? 1 + guard->inputs : 0);
}

/* The rows share one scratch, as one thread's calls do. Frees the engine; false if it is null. */
bool run_fenced(struct engine *engine, const phasm_network *network, const phasm_layer *guard,
                const float *inputs, size_t rows, float *results);

/* The same on an engine made for the purpose: row by row, or in blocks whose unused inputs are NaN.
 */
typedef bool fenced_runner(const struct kernel *kernel, const phasm_network *network,
                           const phasm_layer *guard, const float *inputs, size_t rows,
                           float *results);
fenced_runner run_fenced_rows, run_fenced_blocks;

#endif
