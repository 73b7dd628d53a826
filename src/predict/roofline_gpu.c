/* Finds a device's roofs from networks that each stress one of them, run as a batch runs its model.
 * Each figure is a difference from a smaller run, which has the same overheads. */
#include "predict/roofline.h"

#include "base/clock.h"
#include "base/network.h"
#include "predict/reference.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    REPEATS = 12,
    NARROW = 8,
    DEEP = 33,
    SQUARE_LAYERS = 4,
    KERNELS_IN_A_LAYER = 2, /* the product, and the activation */
};

struct trial {
    size_t inputs;
    size_t hidden_layers;
    size_t width;
    size_t rows;
};

static bool time_model(const struct backend_model *model, struct trial trial, double *seconds,
                       struct error *error) {
    float *inputs = calloc(trial.rows * (trial.inputs + 2), sizeof *inputs);
    if (!inputs) {
        return FAIL_MEMORY(error);
    }
    float *outputs = inputs + trial.rows * trial.inputs;
    for (float *input = inputs; input < outputs; input++) {
        *input = 1; /* or every page would be the same one */
    }
    bool ran = true;
    *seconds = HUGE_VAL;
    for (int i = 0; ran && i < REPEATS; i++) {
        double start = clock_seconds();
        ran = backend_model_run(model, inputs, trial.rows, outputs, outputs + trial.rows, error);
        *seconds = fmin(*seconds, clock_seconds() - start);
    }
    free(inputs);
    return ran;
}

static bool time_trial(const struct backend_place *place, struct trial trial, double *seconds,
                       struct error *error) {
    size_t widths[DEEP + 2] = {trial.inputs};
    for (size_t i = 1; i <= trial.hidden_layers; i++) {
        widths[i] = trial.width;
    }
    widths[trial.hidden_layers + 1] = 1;
    phasm_network *network = random_network(widths, trial.hidden_layers + 1);
    if (!network) {
        return FAIL_MEMORY(error);
    }
    struct backend_model *model = backend_model_new(network, NULL, place, error);
    bool timed = model && time_model(model, trial, seconds, error);
    backend_model_free(model);
    network_free(network);
    return timed;
}

/* Noise may leave nothing of a difference, and the whole is then the safer figure. */
static double beyond(double whole, double part) {
    return whole - part > whole / 10 ? whole - part : whole;
}

bool roofline_measure_gpu(const struct backend_place *place, size_t width, struct gpu *gpu,
                          struct error *error) {
    enum {
        BARE,
        LAUNCHES,
        TRANSFER,
        FEW_WEIGHTS,
        WEIGHTS,
        PRODUCTS,
        TRIALS
    };
    const struct trial trials[TRIALS] = {
        [BARE] = {NARROW, 1, NARROW, 1},
        [LAUNCHES] = {NARROW, DEEP, NARROW, 1},
        [TRANSFER] = {width, 0, 0, width},
        [FEW_WEIGHTS] = {NARROW, 1, width, 1},
        [WEIGHTS] = {NARROW, 1 + SQUARE_LAYERS, width, 1},
        [PRODUCTS] = {NARROW, 1 + SQUARE_LAYERS, width, width},
    };
    double seconds[TRIALS];
    for (size_t i = 0; i < TRIALS; i++) {
        if (!time_trial(place, trials[i], &seconds[i], error)) {
            return false;
        }
    }
    double square = (double)width * (double)width;
    snprintf(gpu->name, sizeof gpu->name, "%s", place->device);
    gpu->launch_seconds =
        beyond(seconds[LAUNCHES], seconds[BARE]) / (KERNELS_IN_A_LAYER * (DEEP - 1));
    gpu->call_seconds = beyond(seconds[BARE], (KERNELS_IN_A_LAYER + 1) * gpu->launch_seconds);
    gpu->transfer_rate = square * sizeof(float) / beyond(seconds[TRANSFER], seconds[BARE]);
    gpu->bandwidth =
        SQUARE_LAYERS * square * sizeof(float) / beyond(seconds[WEIGHTS], seconds[FEW_WEIGHTS]);
    gpu->flops =
        2 * SQUARE_LAYERS * square * (double)width / beyond(seconds[PRODUCTS], seconds[BARE]);
    return true;
}
