/* Counts what the engine's kernels do, and sets it against the roofs. On a machine that was
 * measured, the nearest reference networks then say how far the engine stays below those. */
#include "predict/network_cost.h"

#include "engine/packing.h"
#include "predict/reference.h"

#include <math.h>

/* Counted in engine/activations.h: the operations on each vector, and the cycles of their longest
 * chain, at 4 for a multiply-add and 12 for a division. */
static const struct {
    double operations;
    double cycles;
} activation_costs[ACTIVATION_COUNT] = {
    [PHASM_LINEAR] = {0, 0}, [PHASM_SILU] = {20, 52}, [PHASM_TANH] = {16, 36},
    [PHASM_RELU] = {2, 8},   [PHASM_GELU] = {32, 60}, [PHASM_SIGMOID] = {20, 52},
};

enum {
    LAYER_CYCLES = 24, /* to hand a layer its inputs, and to join its partial sums */
    AVX512_LANES = 16,
    /* In libtorch: a product and an activation for a hidden layer; for the guard a product, the
     * squares and their sum. */
    LAYER_KERNELS = 2,
    GUARD_KERNELS = 3,
};

struct network_shape shape_uniform(size_t inputs, size_t hidden_layers, size_t width,
                                   size_t outputs, phasm_activation activation) {
    struct network_shape shape = {hidden_layers, {inputs}, activation, true, true};
    for (size_t i = 1; i <= hidden_layers; i++) {
        shape.widths[i] = width;
    }
    shape.widths[hidden_layers + 1] = outputs;
    return shape;
}

struct network_shape shape_of(const phasm_network *network, bool has_guard) {
    struct network_shape shape = {network->layer_count - 1,
                                  {network_inputs(network)},
                                  network->layers[0].activation,
                                  has_guard,
                                  false};
    for (size_t i = 0; i < network->layer_count; i++) {
        shape.has_shorts |= shorts_hold(&network->layers[i]);
        shape.widths[i + 1] = network->layers[i].outputs;
    }
    return shape;
}

size_t shape_widest(const struct network_shape *shape) {
    size_t widest = 0;
    for (size_t i = 1; i <= shape->hidden_layers; i++) {
        widest = shape->widths[i] > widest ? shape->widths[i] : widest;
    }
    return widest;
}

static double rounded_up(double count, size_t unit) {
    return ceil(count / (double)unit) * (double)unit;
}

struct tally {
    double weights;       /* each of which is one multiply-add */
    double guard_weights; /* of those */
    double operations;
};

/* A single call pads each layer to whole vectors of so many `lanes`. */
static struct tally count(const struct network_shape *shape, size_t lanes) {
    struct tally tally = {0};
    double last = (double)shape->widths[0];
    for (size_t i = 1; i <= shape->hidden_layers; i++) {
        double units = rounded_up((double)shape->widths[i], lanes);
        tally.weights += (last + 1) * units;
        tally.operations += units * activation_costs[shape->activation].operations;
        last = units;
    }
    tally.weights += (last + 1) * (double)shape_outputs(shape);
    tally.guard_weights = shape->has_guard ? last * (last + 3) / 2 : 0;
    tally.weights += tally.guard_weights;
    tally.operations += tally.weights;
    return tally;
}

double shape_weights(const struct network_shape *shape) {
    return count(shape, 1).weights;
}

static double row_bytes(const struct network_shape *shape) {
    return sizeof(float) * (double)(shape->widths[0] + shape_outputs(shape) + 1);
}

/* For single calls, the AVX-512 kernel packs a large network in fewer bits, but not its guard. */
static double packed_bytes(const struct network_shape *shape, struct tally tally, size_t lanes) {
    double own = tally.weights - tally.guard_weights;
    enum layout layout = lanes < AVX512_LANES || !shorts_would_pay((size_t)own) ? LAYOUT_QUADS
                         : shape->has_shorts                                    ? LAYOUT_SHORTS
                                                                                : LAYOUT_COMPACT;
    return sizeof(float) * (own * (double)step_vectors(layout) / QUAD + tally.guard_weights);
}

/* By the roofs alone, on one core, for a single call or a row of a full block. */
static struct network_cost by_roofs(const struct machine *machine,
                                    const struct network_shape *shape, bool is_batched) {
    size_t lanes = is_batched ? 1 : machine->lanes;
    struct tally tally = count(shape, lanes);
    double weight_bytes = packed_bytes(shape, tally, lanes);
    const struct level *level = machine_level_for(machine, weight_bytes);
    double bytes =
        row_bytes(shape) + weight_bytes / (is_batched ? STRIP_VECTORS * (double)machine->lanes : 1);
    double computing = 2 * tally.operations / machine->float_flops.one_core;
    double loading = bytes / level->bandwidth.one_core;
    double cycles = (double)shape->hidden_layers * activation_costs[shape->activation].cycles +
                    (double)(shape->hidden_layers + 1) * LAYER_CYCLES;
    return (struct network_cost){.flops = 2 * shape_weights(shape),
                                 .bytes = bytes,
                                 .level = level->name,
                                 .is_bandwidth_bound = loading > computing,
                                 .seconds = fmax(computing, loading) +
                                            (is_batched ? 0 : cycles / machine->hertz)};
}

static double reference_slowdown(const struct machine *machine, size_t depth, size_t column,
                                 bool is_batched) {
    struct network_shape shape = shape_uniform(REFERENCE_INPUTS, depth, reference_widths[column],
                                               REFERENCE_OUTPUTS, PHASM_SILU);
    const struct engine_costs *costs = &machine->engine;
    return (is_batched ? costs->batched : costs->single)[depth - 1][column] /
           by_roofs(machine, &shape, is_batched).seconds;
}

/* Between the two references of the nearest depth whose weights are next fewer and next more. */
static double slowdown(const struct machine *machine, const struct network_shape *shape,
                       bool is_batched) {
    if (!machine_is_calibrated(machine)) {
        return 1;
    }
    size_t depth = (size_t)fmin(fmax((double)shape->hidden_layers, 1), REFERENCE_DEPTHS);
    double sizes[REFERENCE_WIDTHS];
    size_t above = 1;
    double size = log(shape_weights(shape));
    for (size_t i = 0; i < REFERENCE_WIDTHS; i++) {
        struct network_shape reference = shape_uniform(REFERENCE_INPUTS, depth, reference_widths[i],
                                                       REFERENCE_OUTPUTS, PHASM_SILU);
        sizes[i] = log(shape_weights(&reference));
        above += i == above && i + 1 < REFERENCE_WIDTHS && sizes[i] < size;
    }
    double along = fmin(fmax((size - sizes[above - 1]) / (sizes[above] - sizes[above - 1]), 0), 1);
    return (1 - along) * reference_slowdown(machine, depth, above - 1, is_batched) +
           along * reference_slowdown(machine, depth, above, is_batched);
}

/* Cores may share a limit, which shows in the peak of them all. */
static double gain_of_threads(const struct machine *machine, size_t rows, size_t threads) {
    double used =
        fmin(fmin((double)threads, (double)machine->cores), ceil((double)rows / ENGINE_BLOCK_ROWS));
    return fmin(used, machine->float_flops.all_cores / machine->float_flops.one_core);
}

struct network_cost network_cost_on_cpu(const struct machine *machine,
                                        const struct network_shape *shape, size_t rows,
                                        size_t threads) {
    bool is_batched = rows >= ENGINE_FEWEST_BLOCK_ROWS;
    struct network_cost cost = by_roofs(machine, shape, is_batched);
    cost.seconds *= slowdown(machine, shape, is_batched);
    if (is_batched) {
        cost.seconds *= rounded_up((double)rows, machine->lanes) / (double)rows /
                        gain_of_threads(machine, rows, threads);
    }
    return cost;
}

struct network_cost network_cost_on_gpu(const struct gpu *gpu, const struct network_shape *shape,
                                        size_t rows) {
    double last = (double)shape->widths[shape->hidden_layers];
    /* libtorch multiplies by the guard's zeros too. */
    double weights = shape_weights(shape) + (shape->has_guard ? last * (last - 1) / 2 : 0);
    double values = shape->has_guard ? GUARD_KERNELS * last : 0;
    for (size_t i = 1; i <= shape->hidden_layers; i++) {
        values += LAYER_KERNELS * (double)shape->widths[i];
    }
    /* What one kernel writes, the next reads. */
    double bytes = row_bytes(shape) + sizeof(float) * (weights / (double)rows + 2 * values);
    size_t kernels =
        LAYER_KERNELS * shape->hidden_layers + 1 + (shape->has_guard ? GUARD_KERNELS : 0);
    double computing = 2 * weights / gpu->flops;
    double loading = bytes / gpu->bandwidth;
    return (struct network_cost){.flops = 2 * weights,
                                 .bytes = bytes,
                                 .level = "memory",
                                 .is_bandwidth_bound = loading > computing,
                                 .seconds = fmax(computing, loading),
                                 .transfer_seconds = row_bytes(shape) / gpu->transfer_rate,
                                 .launch_seconds =
                                     (gpu->call_seconds + (double)kernels * gpu->launch_seconds) /
                                     (double)rows};
}
