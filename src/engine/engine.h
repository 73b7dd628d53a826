/* The native engine: runs a dense network on one row, with the widest vectors this CPU has. */
#ifndef PHASM_ENGINE_ENGINE_H
#define PHASM_ENGINE_ENGINE_H

#include "base/error.h"

#include <phasm/backend.h>

enum {
    ENGINE_ALIGNMENT = 64
}; /* a cache line, and the widest vector */

/* Immutable once made, so any number of threads may run it. */
struct engine;

/* Packs a private copy of the network. `kernel` is "avx512", "avx2", "neon", "portable", or null
 * for the best that this CPU runs. Null on failure. */
struct engine *engine_new(const phasm_network *network, const char *kernel, struct error *error);
void engine_free(struct engine *engine);

const char *engine_kernel_name(const struct engine *engine);

/* A multiple of ENGINE_ALIGNMENT. Each thread has its own scratch, so aligned and zeroed once. */
size_t engine_scratch_bytes(const struct engine *engine);

/* Returns the outputs, which lie in `scratch` until its next use. Reads exactly the network's
 * inputs, and takes no lock, allocates nothing, makes no system call and leaves errno alone. The
 * caller has set rounding to nearest and masked floating-point traps. */
const float *engine_run(const struct engine *engine, const float *inputs, void *scratch);

#endif
