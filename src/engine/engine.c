/* Chooses a kernel for this CPU, and keeps it clear of slow arithmetic on denormal numbers. */
#include "engine/engine.h"

#include "base/network.h"
#include "engine/denormals.h"
#include "engine/packing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct engine {
    struct packing packing;
    const struct kernel *kernel;
    bool always_careful;
};

enum {
    MAX_KERNELS = 3
};

/* Best first. The compiler's checks also ask whether the system saves the wide registers. */
static size_t list_kernels(const struct kernel *kernels[MAX_KERNELS]) {
    size_t count = 0;
#if defined(__x86_64__)
    __builtin_cpu_init(); /* a host's constructor may get here before the compiler's own has run */
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq")) {
        /* AMD's cores have two adders beside their two multipliers, and Intel's share ports. */
        kernels[count++] = __builtin_cpu_is("amd") ? &kernel_avx512_paired : &kernel_avx512;
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        kernels[count++] = &kernel_avx2;
    }
#elif defined(__aarch64__)
    kernels[count++] = &kernel_neon;
#endif
    kernels[count++] = &kernel_portable;
    return count;
}

const struct kernel *engine_find_kernel(const char *name, struct error *error) {
    const struct kernel *kernels[MAX_KERNELS];
    size_t count = list_kernels(kernels);
    char choices[64] = "";
    for (size_t i = 0; i < count; i++) {
        if (!name || strcmp(name, kernels[i]->name) == 0) {
            return kernels[i];
        }
        size_t used = strlen(choices);
        snprintf(choices + used, sizeof choices - used, "%s%s", i ? " or " : "", kernels[i]->name);
    }
    error_set(error, PHASM_ERROR_ARGUMENT, "this machine has no kernel \"%s\"; choose %s", name,
              choices);
    return NULL;
}

static bool check_network(const phasm_network *network, struct error *error) {
    if (network->layer_count == 0) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "the network has no layers");
    }
    for (size_t i = 0; i < network->layer_count; i++) {
        const phasm_layer *layer = &network->layers[i];
        if (layer->inputs == 0 || layer->outputs == 0) {
            return FAIL(error, PHASM_ERROR_ARGUMENT, "layer %zu has no inputs or no outputs", i);
        }
        if (i > 0 && layer->inputs != layer[-1].outputs) {
            return FAIL(error, PHASM_ERROR_ARGUMENT, "layer %zu takes %zu values, but is given %zu",
                        i, layer->inputs, layer[-1].outputs);
        }
        if ((unsigned)layer->activation >= ACTIVATION_COUNT) {
            return FAIL(error, PHASM_ERROR_ARGUMENT, "layer %zu has an unknown activation, %d", i,
                        (int)layer->activation);
        }
    }
    return true;
}

static bool check_guard(const phasm_layer *guard, const phasm_network *network,
                        struct error *error) {
    size_t width = network->layers[network->layer_count - 1].inputs;
    if (guard->inputs != width || guard->outputs != width) {
        return FAIL(
            error, PHASM_ERROR_ARGUMENT,
            "the guard maps %zu values to %zu, but must be square on the last layer's %zu inputs",
            guard->inputs, guard->outputs, width);
    }
    if (guard->activation != PHASM_LINEAR) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "the guard has an activation, but must be linear");
    }
    for (size_t row = 0; row < width; row++) {
        for (size_t column = row + 1; column < width; column++) {
            if (guard->weights[row * width + column] != 0) {
                return FAIL(
                    error, PHASM_ERROR_ARGUMENT,
                    "the guard has a weight in row %zu, column %zu, but must be lower-triangular",
                    row, column);
            }
        }
    }
    return true;
}

bool engine_accepts(const phasm_network *network, const phasm_layer *guard, struct error *error) {
    return check_network(network, error) && (!guard || check_guard(guard, network, error));
}

/* Whether any value is below 2^-40 without being zero. The product of larger ones, with each other
 * or with the tail of an activation, is a normal number. Integer arithmetic runs beside the
 * kernel's, and raises no flag. */
static inline bool any_tiny(const float *values, size_t count) {
    const uint32_t tiny = (uint32_t)(127 - 40) << 23;
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        if (2 * bits - 1 < 2 * tiny - 1) { /* doubling drops the sign; zero wraps around */
            return true;
        }
    }
    return false;
}

static bool has_tiny_parameter(const phasm_layer *layers, size_t count) {
    for (const phasm_layer *layer = layers; count > 0; count--, layer++) {
        if (any_tiny(layer->weights, layer->inputs * layer->outputs) ||
            any_tiny(layer->biases, layer->outputs)) {
            return true;
        }
    }
    return false;
}

struct engine *engine_new_on(const phasm_network *network, const phasm_layer *guard,
                             const struct kernel *kernel, struct error *error) {
    if (!engine_accepts(network, guard, error)) {
        return NULL;
    }
    struct engine *engine = calloc(1, sizeof *engine);
    if (!engine || !packing_make(&engine->packing, network, guard, kernel)) {
        engine_free(engine);
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    engine->kernel = kernel;
    engine->always_careful = engine->packing.pads_inputs ||
                             has_tiny_parameter(network->layers, network->layer_count) ||
                             (guard && has_tiny_parameter(guard, 1));
    return engine;
}

struct engine *engine_new(const phasm_network *network, const char *kernel, struct error *error) {
    return engine_new_guarded(network, NULL, kernel, error);
}

struct engine *engine_new_guarded(const phasm_network *network, const phasm_layer *guard,
                                  const char *kernel, struct error *error) {
    const struct kernel *found = engine_find_kernel(kernel, error);
    return found ? engine_new_on(network, guard, found, error) : NULL;
}

void engine_free(struct engine *engine) {
    if (engine) {
        packing_free(&engine->packing);
        free(engine);
    }
}

const char *engine_kernel_name(const struct engine *engine) {
    return engine->kernel->name;
}

size_t engine_scratch_bytes(const struct engine *engine) {
    return engine->packing.scratch_floats * sizeof(float);
}

void *engine_allocate(size_t bytes) {
    bytes += ENGINE_ALIGNMENT - bytes % ENGINE_ALIGNMENT;
    void *memory = aligned_alloc(ENGINE_ALIGNMENT, bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

const float *engine_hidden(const struct engine *engine, const void *scratch) {
    size_t count = engine->packing.layer_count;
    return count > 1 ? (const float *)scratch + engine->packing.layers[count - 2].offset : NULL;
}

/* Flushing denormals costs a third as much as a small network, so it is kept for the runs that may
 * meet one, and those with too many inputs to look through. */
__attribute__((noinline)) static const float *run_carefully(const struct engine *engine,
                                                            const float *inputs, float *scratch) {
    size_t count = engine->packing.inputs;
    if (engine->packing.pads_inputs) {
        memset(scratch + PADDED_INPUTS + (count - 1) / LINE_FLOATS * LINE_FLOATS, 0,
               ENGINE_ALIGNMENT);
        inputs = memcpy(scratch + PADDED_INPUTS, inputs, count * sizeof(float));
    }
    unsigned control = denormals_flush();
    const float *outputs = engine->packing.run(&engine->packing, inputs, scratch);
    denormals_restore(control);
    return outputs;
}

const float *engine_run(const struct engine *engine, const float *inputs, void *scratch) {
    if (engine->always_careful || any_tiny(inputs, engine->packing.inputs)) {
        return run_carefully(engine, inputs, scratch);
    }
    return engine->packing.run(&engine->packing, inputs, scratch);
}
