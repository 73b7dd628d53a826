/* Runs the reference networks as calls and batches do: with a guard, with short weights, and from
 * the caches that their size allows. */
#include "predict/reference.h"

#include "base/network.h"
#include "engine/packing.h"
#include "optics/direct.h"
#include "predict/stopwatch.h"

#include <stdio.h>
#include <stdlib.h>

struct reference {
    struct engine *engine;
    struct block_engine *block_engine;
    void *scratch;
    void *block_scratch;
    struct stopwatch single;
    struct stopwatch batched;
};

struct references {
    struct reference each[REFERENCE_DEPTHS][REFERENCE_WIDTHS];
    struct stopwatch yardstick;
};

phasm_network *random_network(const size_t *widths, size_t layer_count) {
    phasm_network *network = network_new(widths, layer_count, PHASM_SILU);
    uint64_t random = 1;
    for (size_t i = 0; network && i < layer_count; i++) {
        network_draw_units(&network->layers[i], 0, i + 1 < layer_count, &random);
    }
    return network;
}

__attribute__((noinline)) static void take_values(const struct direct_column *columns,
                                                  char *const *roots, float *features,
                                                  size_t count) {
    for (const struct direct_column *column = columns; column < columns + count; column++) {
        double value;
        memcpy(&value, roots[column->root] + column->offset, sizeof value);
        if (!column->is_plain || !(value >= column->low && value <= column->high)) {
            return;
        }
        *features++ = (float)((value - column->center) * column->factor);
    }
}

void yardstick_work(void *context, size_t repeats) {
    (void)context;
    struct direct_column columns[YARDSTICK_VALUES];
    double values[YARDSTICK_VALUES] = {0};
    char *roots[YARDSTICK_VALUES];
    float features[YARDSTICK_VALUES];
    for (uint32_t i = 0; i < YARDSTICK_VALUES; i++) {
        columns[i] = (struct direct_column){
            .low = -1, .high = 1, .center = 0.5, .factor = 2, .root = i, .is_plain = true};
        roots[i] = (char *)&values[i];
    }
    for (size_t count = YARDSTICK_VALUES; repeats > 0; repeats--) {
        __asm__ volatile("" : "+r"(count) : "r"(columns), "r"(roots), "r"(features) : "memory");
        take_values(columns, roots, features, count);
    }
}

/* Each call waits for the last one's answer, as the code between two calls of a program makes it.
 */
static void run_singly(void *context, size_t repeats) {
    const struct reference *reference = context;
    float inputs[REFERENCE_INPUTS] = {0.5F, -1, 0.25F, 1, -0.75F, 1.5F};
    for (; repeats > 0; repeats--) {
        const float *outputs = engine_run(reference->engine, inputs, reference->scratch);
        inputs[0] = 0.5F + 0 * outputs[0];
    }
}

static void run_blocks(void *context, size_t repeats) {
    const struct reference *reference = context;
    for (; repeats > 0; repeats--) {
        block_engine_run(reference->block_engine, ENGINE_BLOCK_ROWS, reference->block_scratch);
    }
}

static bool make_engines(struct reference *reference, const phasm_network *network,
                         phasm_layer *guard, const char *kernel, struct error *error) {
    for (size_t row = 0; row < guard->outputs; row++) {
        for (size_t column = row + 1; column < guard->inputs; column++) {
            guard->weights[row * guard->inputs + column] = 0;
        }
    }
    reference->engine = engine_new_guarded(network, guard, kernel, error);
    reference->block_engine =
        reference->engine ? block_engine_new(network, guard, kernel, error) : NULL;
    if (!reference->block_engine) {
        return false;
    }
    reference->scratch = engine_allocate(engine_scratch_bytes(reference->engine));
    reference->block_scratch = engine_allocate(block_engine_scratch_bytes(reference->block_engine));
    reference->single = (struct stopwatch){.work = run_singly, .context = reference};
    reference->batched = (struct stopwatch){.work = run_blocks, .context = reference};
    return (reference->scratch && reference->block_scratch) || FAIL_MEMORY(error);
}

static bool make_reference(struct reference *reference, size_t depth, size_t width,
                           const char *kernel, struct error *error) {
    size_t widths[REFERENCE_DEPTHS + 2] = {REFERENCE_INPUTS};
    for (size_t i = 1; i <= depth; i++) {
        widths[i] = width;
    }
    widths[depth + 1] = REFERENCE_OUTPUTS;
    phasm_network *network = random_network(widths, depth + 1);
    phasm_network *guard = random_network((size_t[]){width, width}, 1);
    if (network) {
        shorts_round(network);
    }
    bool made = network && guard ? make_engines(reference, network, guard->layers, kernel, error)
                                 : FAIL_MEMORY(error);
    network_free(network);
    network_free(guard);
    return made;
}

struct references *references_new(const char *kernel, struct machine *machine,
                                  struct error *error) {
    const struct kernel *found = engine_find_kernel(kernel, error);
    if (!found) {
        return NULL;
    }
    machine->lanes = found->lanes;
    snprintf(machine->engine.kernel, sizeof machine->engine.kernel, "%s", found->name);
    struct references *references = calloc(1, sizeof *references);
    if (!references) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    references->yardstick.work = yardstick_work;
    for (size_t depth = 0; depth < REFERENCE_DEPTHS; depth++) {
        for (size_t width = 0; width < REFERENCE_WIDTHS; width++) {
            if (!make_reference(&references->each[depth][width], depth + 1, reference_widths[width],
                                found->name, error)) {
                references_free(references);
                return NULL;
            }
        }
    }
    return references;
}

void references_free(struct references *references) {
    for (size_t depth = 0; references && depth < REFERENCE_DEPTHS; depth++) {
        for (size_t width = 0; width < REFERENCE_WIDTHS; width++) {
            struct reference *reference = &references->each[depth][width];
            engine_free(reference->engine);
            block_engine_free(reference->block_engine);
            free(reference->scratch);
            free(reference->block_scratch);
        }
    }
    free(references);
}

void references_time(struct references *references, double seconds, struct engine_costs *costs) {
    double end = clock_thread_seconds() + seconds;
    do {
        for (size_t depth = 0; depth < REFERENCE_DEPTHS; depth++) {
            stopwatch_sample(&references->yardstick);
            for (size_t width = 0; width < REFERENCE_WIDTHS; width++) {
                struct reference *reference = &references->each[depth][width];
                stopwatch_sample(&reference->single);
                stopwatch_sample(&reference->batched);
                costs->single[depth][width] = stopwatch_mean(&reference->single);
                costs->batched[depth][width] =
                    stopwatch_mean(&reference->batched) / ENGINE_BLOCK_ROWS;
            }
        }
    } while (clock_thread_seconds() < end);
    costs->value_seconds = stopwatch_mean(&references->yardstick) / YARDSTICK_VALUES;
}
