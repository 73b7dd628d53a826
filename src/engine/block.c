/* Packs a network for blocks of rows, and runs them on a kernel. */
#include "engine/block.h"

#include "engine/denormals.h"
#include "engine/packing.h"

#include <math.h>
#include <stdlib.h>

/* A paired layer rounds relative to its largest weights, so it asks of them what 24 bits do. */
static enum product product_of(const phasm_network *network, size_t index,
                               const struct kernel *kernel) {
    const phasm_layer *layer = &network->layers[index];
    bool paired = kernel->pairs && index > 0 && layer->inputs >= FEWEST_PAIRED &&
                  layer->outputs >= FEWEST_PAIRED && compact_suits(layer);
    return paired ? PRODUCT_PAIRED : PRODUCT_PLAIN;
}

/* What brings the unit's largest weight to between 2 and 4. */
static double paired_factor(const phasm_layer *layer, size_t unit) {
    return ldexp(2, -ilogb(largest_in_row(layer, unit)));
}

static float paired_weight(const phasm_layer *layer, size_t unit, size_t input, double factor) {
    bool negated = input % PAIRED_STEP == 1 && input / PAIRED_STEP % 2 == 1;
    return (float)((negated ? -factor : factor) *
                   (double)layer->weights[unit * layer->inputs + input]);
}

static float paired_start(const phasm_layer *layer, size_t unit, double factor) {
    double sum = 0;
    for (size_t i = 0; i + PAIRED_STEP <= layer->inputs; i += PAIRED_STEP) {
        sum -= (double)paired_weight(layer, unit, i, factor) *
               (double)paired_weight(layer, unit, i + 1, factor);
    }
    return (float)sum;
}

/* Of the units from `first` to before `end`. Returns the place of the next tile. */
static float *pack_tile(const phasm_layer *layer, enum product product, size_t first, size_t end,
                        float *next) {
    bool paired = product == PRODUCT_PAIRED;
    double factors[PAIRED_UNITS];
    for (size_t unit = first; unit < end; unit++) {
        if (paired) {
            factors[unit - first] = paired_factor(layer, unit);
        }
        *next++ = paired ? paired_start(layer, unit, factors[unit - first]) : layer->biases[unit];
    }
    for (size_t input = 0; input < layer->inputs; input++) {
        size_t unit = product == PRODUCT_TRIANGULAR && input > first ? input : first;
        for (; unit < end; unit++) {
            *next++ = paired ? paired_weight(layer, unit, input, factors[unit - first])
                             : layer->weights[unit * layer->inputs + input];
        }
    }
    for (size_t unit = first; paired && unit < end; unit++) {
        *next++ = (float)(0.5 / factors[unit - first]); /* inputs come times 2 / their scale */
        *next++ = layer->biases[unit];
    }
    return next;
}

/* Advances `*next` past the layer's values. */
static struct block_layer pack_layer(const phasm_layer *layer, enum product product,
                                     const struct kernel *kernel, float **next) {
    struct block_layer packed = {*next, layer->inputs, layer->outputs, layer->activation, product};
    size_t units = product == PRODUCT_PAIRED ? PAIRED_UNITS : kernel->block_units;
    for (size_t first = 0; first < layer->outputs; first += units) {
        size_t end = layer->outputs - first < units ? layer->outputs : first + units;
        *next = pack_tile(layer, product, first, end, *next);
    }
    return packed;
}

static size_t most_floats(const phasm_network *network, const phasm_layer *guard) {
    size_t floats = network_parameters(network) + (guard ? (guard->inputs + 1) * guard->inputs : 0);
    for (size_t i = 0; i < network->layer_count; i++) {
        floats += 2 * network->layers[i].outputs; /* in case it is paired */
    }
    return floats;
}

static void lay_out_scratch(struct block_engine *engine, const phasm_network *network) {
    size_t widest = network_inputs(network);
    for (size_t i = 0; i < network->layer_count; i++) {
        widest = network->layers[i].outputs > widest ? network->layers[i].outputs : widest;
    }
    size_t strip = whole_lines(widest * STRIP_VECTORS * engine->kernel->lanes);
    engine->outputs = network_inputs(network) * ENGINE_BLOCK_ROWS;
    engine->scores = engine->outputs + network_outputs(network) * ENGINE_BLOCK_ROWS;
    engine->strips[0] = engine->scores + ENGINE_BLOCK_ROWS;
    engine->strips[1] = engine->strips[0] + strip;
    engine->end = engine->strips[1] + strip;
}

struct block_engine *block_engine_new_on(const phasm_network *network, const phasm_layer *guard,
                                         const struct kernel *kernel, struct error *error) {
    if (!engine_accepts(network, guard, error)) {
        return NULL;
    }
    size_t count = network->layer_count;
    size_t floats = most_floats(network, guard);
    struct block_engine *engine = calloc(1, sizeof *engine + count * sizeof *engine->layers);
    float *next = aligned_alloc(ENGINE_ALIGNMENT, whole_lines(floats) * sizeof(float));
    if (!engine || !next) {
        free(engine);
        free(next);
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    engine->kernel = kernel;
    engine->values = next;
    engine->layer_count = count;
    for (size_t i = 0; i < count; i++) {
        engine->layers[i] =
            pack_layer(&network->layers[i], product_of(network, i, kernel), kernel, &next);
    }
    if (guard) {
        engine->guard = pack_layer(guard, PRODUCT_TRIANGULAR, kernel, &next);
    }
    lay_out_scratch(engine, network);
    return engine;
}

struct block_engine *block_engine_new(const phasm_network *network, const phasm_layer *guard,
                                      const char *kernel, struct error *error) {
    const struct kernel *found = engine_find_kernel(kernel, error);
    return found ? block_engine_new_on(network, guard, found, error) : NULL;
}

void block_engine_free(struct block_engine *engine) {
    if (engine) {
        free(engine->values);
        free(engine);
    }
}

size_t block_engine_scratch_bytes(const struct block_engine *engine) {
    return engine->end * sizeof(float);
}

struct block_results block_engine_run(const struct block_engine *engine, size_t rows,
                                      void *scratch) {
    float *values = scratch;
    unsigned control = denormals_flush();
    engine->kernel->run_block(engine, rows, values);
    denormals_restore(control);
    return (struct block_results){values + engine->outputs, values + engine->scores};
}
