/* The native engine: runs a dense network on one row, with the widest vectors this CPU has. */
#ifndef PHASM_ENGINE_ENGINE_H
#define PHASM_ENGINE_ENGINE_H

#include "base/error.h"

#include <phasm/backend.h>

enum {
    ENGINE_ALIGNMENT = 64
}; /* a cache line, and the widest vector */

static inline size_t engine_aligned(size_t bytes) {
    return (bytes + ENGINE_ALIGNMENT - 1) / ENGINE_ALIGNMENT * ENGINE_ALIGNMENT;
}

/* Immutable once made, so any number of threads may run it. */
struct engine;

/* Packs a private copy of the network. `kernel` is "avx512", "avx2", "neon", "portable", or null
 * for the best that this CPU runs. Null on failure. */
struct engine *engine_new(const phasm_network *network, const char *kernel, struct error *error);

/* As engine_new, and every run also gives a score. `guard` is null, or a square linear layer on h,
 * the input of the network's last layer, and is lower-triangular: row i uses h[0] to h[i]. */
struct engine *engine_new_guarded(const phasm_network *network, const phasm_layer *guard,
                                  const char *kernel, struct error *error);

void engine_free(struct engine *engine);

const char *engine_kernel_name(const struct engine *engine);

/* A multiple of ENGINE_ALIGNMENT. Each thread has its own scratch for each engine, so aligned and
 * zeroed once. */
size_t engine_scratch_bytes(const struct engine *engine);

/* Such memory, of any size, for the caller to free. Null if there is none. */
void *engine_allocate(size_t bytes);

/* Returns the outputs, which lie in `scratch` until its next use. Reads exactly the network's
 * inputs, and takes no lock, allocates nothing, makes no system call and leaves errno alone. The
 * caller has set rounding to nearest and masked floating-point traps. */
const float *engine_run(const struct engine *engine, const float *inputs, void *scratch);

/* Of the latest run on `scratch`: the sum of the squares of the guard's outputs, or 0 without a
 * guard. With one, it is a NaN or infinite unless all of h is finite. */
static inline float engine_score(const struct engine *engine, const void *scratch) {
    (void)engine;
    return *(const float *)scratch;
}

/* The last hidden layer's results in the latest run on `scratch`, with or without a guard. Null if
 * the network has no hidden layer: h is then the inputs. */
const float *engine_hidden(const struct engine *engine, const void *scratch);

/* ---- Many rows at once ---------------------------------------------------------------------- */

enum {
    ENGINE_BLOCK_ROWS = 96,
    ENGINE_FEWEST_BLOCK_ROWS = 8 /* single calls are quicker than a block of fewer */
};

/* The same network, packed for blocks of rows that lie side by side in the lanes of a vector. A
 * block holds feature f of row r at [f * ENGINE_BLOCK_ROWS + r]. Immutable once made. */
struct block_engine;

/* As engine_new_guarded. */
struct block_engine *block_engine_new(const phasm_network *network, const phasm_layer *guard,
                                      const char *kernel, struct error *error);
void block_engine_free(struct block_engine *engine);

/* As engine_scratch_bytes. The scratch starts with the block of inputs, for the caller to fill. */
size_t block_engine_scratch_bytes(const struct block_engine *engine);

struct block_results {
    const float *outputs; /* a block */
    const float *scores;  /* one for each row, as engine_score gives it */
};

/* Runs the first `rows` rows, from 1 to ENGINE_BLOCK_ROWS; the inputs of the others may hold
 * anything. A row's results depend on neither its place nor its neighbours, lie in the scratch, and
 * may round otherwise than those of engine_run, whose other promises and demands hold here too. */
struct block_results block_engine_run(const struct block_engine *engine, size_t rows,
                                      void *scratch);

#endif
