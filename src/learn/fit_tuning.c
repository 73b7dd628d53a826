/* The usual options of a fit, and the usual settings of its optimiser. */
#include "learn/fit.h"

#include "base/clock.h"
#include "base/order.h"

#include <math.h>

enum {
    SETTLING_STEPS = 2000,
    DENSE_SETTLING_STEPS = 6000,
};

/* Falls to zero with the budget. Short fits want a higher rate than long ones, and falling with the
 * steps too gives each its own without knowing how many steps the seconds will buy. */
static double decay_over(const struct fit_progress *progress, double settling_steps) {
    return (1 - progress->fraction) / sqrt(1 + (double)progress->steps / settling_steps);
}

static double decay(const struct fit_progress *progress) {
    return decay_over(progress, SETTLING_STEPS);
}

static double dense_decay(const struct fit_progress *progress) {
    return decay_over(progress, DENSE_SETTLING_STEPS);
}

struct fit_tuning fit_base_tuning(void) {
    return (struct fit_tuning){
        .batch = 256,
        .schedule = decay,
        .refresh_interval = 20,
        .momentum_memory = 100,
        .momentum_growth = 0.04,
        .penalty = 0.5,
        .optimiser = {.rotation_limit = 1024,
                      .square_decay = 0.9,
                      .basis_decay = 0.9,
                      .last_layer_rate = 0.2},
        .clock = clock_seconds,
    };
}

struct fit_tuning fit_default_tuning(const phasm_network *network) {
    size_t width = 1;
    for (size_t i = 0; i < network->layer_count; i++) {
        width = larger(width, network->layers[i].inputs);
    }
    struct fit_tuning tuning = fit_base_tuning();
    /* A step moves every weight by about the rate, so a wider layer's sums move further. */
    tuning.rate = 0.2 / sqrt((double)width);
    if (network->layer_count == 1) {
        tuning.optimiser.last_layer_rate = 1; /* no other layer can close the distance for it */
    }
    /* These were measured on dense networks only, so a user's own model goes without. */
    tuning.schedule = dense_decay;
    tuning.by_importance = true;
    tuning.refresh_interval = 100;
    tuning.momentum_memory = 300;
    tuning.optimiser.square_decay = 0.95;
    tuning.optimiser.knee = 30;
    return tuning;
}

struct fit_options fit_default_options(void) {
    return (struct fit_options){.threads = 1, .seed = 1, .seconds = 30};
}
