/* The time of a dense network and its guard on a machine, worked out without running it. */
#ifndef PHASM_PREDICT_NETWORK_COST_H
#define PHASM_PREDICT_NETWORK_COST_H

#include "base/network.h"
#include "predict/machine.h"

struct network_shape {
    size_t hidden_layers;
    size_t widths[NETWORK_MAX_HIDDEN_LAYERS + 2]; /* the inputs first, and the outputs last */
    phasm_activation activation;
    bool has_guard;
    bool has_shorts; /* its weights are rounded to 16 bits if it is large */
};

/* With a guard and short weights, as training makes it. */
struct network_shape shape_uniform(size_t inputs, size_t hidden_layers, size_t width,
                                   size_t outputs, phasm_activation activation);
struct network_shape shape_of(const phasm_network *network, bool has_guard);

static inline size_t shape_outputs(const struct network_shape *shape) {
    return shape->widths[shape->hidden_layers + 1];
}

size_t shape_widest(const struct network_shape *shape); /* of the hidden layers */
double shape_weights(const struct network_shape *shape);

/* All for one row. */
struct network_cost {
    double flops;
    double bytes; /* of weights and of the row, from `level` */
    const char *level;
    bool is_bandwidth_bound; /* by the roofline; or else by arithmetic */
    double seconds;
    double transfer_seconds; /* these two are 0 on a processor */
    double launch_seconds;
};

/* On the native engine, in a batch of so many rows that up to `threads` may share. */
struct network_cost network_cost_on_cpu(const struct machine *machine,
                                        const struct network_shape *shape, size_t rows,
                                        size_t threads);

struct network_cost network_cost_on_gpu(const struct gpu *gpu, const struct network_shape *shape,
                                        size_t rows);

#endif
