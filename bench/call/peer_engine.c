/* phasm's engine alone, without binding, scaling or checks. */
#include "peers.h"

#include "common/networks.h"
#include "engine/engine.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct bare_engine {
    struct engine *engine;
    void *scratch;
};

static int close_engine(void *context) {
    struct bare_engine *bare = context;
    engine_free(bare->engine);
    free(bare->scratch);
    free(bare);
    return 1;
}

static void *open_kernel(const phasm_network *network, const phasm_layer *guard,
                         const char *kernel) {
    struct error error = {.text = "out of memory"};
    struct bare_engine *bare = calloc(1, sizeof *bare);
    if (bare && (bare->engine = engine_new_guarded(network, guard, kernel, &error)) &&
        (bare->scratch = engine_allocate(engine_scratch_bytes(bare->engine)))) {
        return bare;
    }
    fprintf(stderr, "engine: %s\n", error.text);
    if (bare) {
        close_engine(bare);
    }
    return NULL;
}

static void *open_best(const struct task *task) {
    return open_kernel(task->network, NULL, NULL);
}

static void *open_guarded(const struct task *task) {
    phasm_network *guard = random_guard(task->network);
    void *context = guard ? open_kernel(task->network, guard->layers, NULL) : NULL;
    network_free(guard);
    return context;
}

static void *open_avx2(const struct task *task) {
    return open_kernel(task->network, NULL, "avx2");
}

static inline void call_engine(void *context, const double *inputs, double *outputs) {
    const struct bare_engine *bare = context;
    float row[INPUTS];
    for (size_t i = 0; i < INPUTS; i++) {
        row[i] = (float)inputs[i];
    }
    const float *results = engine_run(bare->engine, row, bare->scratch);
    for (size_t i = 0; i < OUTPUTS; i++) {
        outputs[i] = (double)results[i];
    }
}

static void call_guarded(void *context, const double *inputs, double *outputs) {
    const struct bare_engine *bare = context;
    call_engine(context, inputs, outputs);
    if (!(engine_score(bare->engine, bare->scratch) < 1)) {
        outputs[0] = (double)NAN;
    }
}

const struct peer peer_engine = {"phasm, engine alone", open_best, call_engine, close_engine,
                                 false};
const struct peer peer_engine_guarded = {"phasm, engine alone, guarded", open_guarded, call_guarded,
                                         close_engine, false};
const struct peer peer_engine_avx2 = {"phasm, engine alone, AVX2", open_avx2, call_engine,
                                      close_engine, false};
