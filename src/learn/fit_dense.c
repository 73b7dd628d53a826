/* A dense network as the learner of a fit. */
#include "learn/fit.h"

#include "backend/backend.h"
#include "base/network.h"
#include "learn/exchange.h"

#include <fenv.h>

struct dense {
    const struct fit_options *options;
    const struct fit_tuning *tuning;
    phasm_network *best;
    const phasm_backend *backend;
    phasm_backend_trainer *trainer;
    struct exchange *exchange; /* null for a lone process */
};

static void draw_weights(phasm_network *network, uint64_t *random) {
    for (size_t i = 0; i < network->layer_count; i++) {
        network_draw_units(&network->layers[i], 0, i + 1 < network->layer_count, random);
    }
}

static bool dense_open(void *context, uint64_t *random, double rank_factor, struct error *error) {
    struct dense *dense = context;
    const struct fit_options *options = dense->options;
    dense->backend = backend_load(options->plugin_path, error);
    if (!dense->backend) {
        return false;
    }
    if (!options->warm_start) {
        draw_weights(dense->best, random);
    }
    if (options->team) {
        dense->exchange = exchange_new(options->team, dense->best,
                                       dense->tuning->optimiser.rotation_limit, rank_factor);
    }
    return true;
}

static int dense_restart(void *context, const phasm_backend_training *training,
                         phasm_backend_error *error) {
    struct dense *dense = context;
    dense->backend->trainer_free(dense->trainer);
    dense->trainer = dense->backend->trainer_new_shared(dense->best, training,
                                                        exchange_sharing(dense->exchange), error);
    return dense->trainer != NULL;
}

static int dense_step(void *context, const phasm_backend_rows *rows, const phasm_backend_step *step,
                      double *loss, phasm_backend_error *error) {
    const struct dense *dense = context;
    return dense->backend->trainer_step(dense->trainer, rows, step, loss, error);
}

static int dense_keep(void *context, phasm_backend_error *error) {
    const struct dense *dense = context;
    return dense->backend->trainer_read(dense->trainer, dense->best, error);
}

bool fit_network_tuned(phasm_network *network, const struct fit_rows *training,
                       const struct fit_rows *held_out, const struct fit_options *options,
                       const struct fit_tuning *tuning, struct fit_result *result,
                       struct error *error) {
    struct dense dense = {options, tuning, .best = network};
    struct learner learner = {
        .inputs = network_inputs(network),
        .outputs = network_outputs(network),
        .parameters = network_parameters(network),
        .context = &dense,
        .open = dense_open,
        .restart = dense_restart,
        .step = dense_step,
        .keep = dense_keep,
        .cure = "scale the rows to about unit spread, and start from finite weights",
    };
    bool done = fit_learner(&learner, training, held_out, options, tuning, result, error);
    if (dense.backend) {
        dense.backend->trainer_free(dense.trainer);
    }
    exchange_free(dense.exchange);
    return done;
}

bool fit_network(phasm_network *network, const struct fit_rows *training,
                 const struct fit_rows *held_out, const struct fit_options *options,
                 struct fit_result *result, struct error *error) {
    /* A diverging fit compares NaNs, which must not trap; and rounding must not alter a seed's fit.
     */
    fenv_t environment;
    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);
    struct fit_tuning tuning = fit_default_tuning(network);
    bool done = fit_network_tuned(network, training, held_out, options, &tuning, result, error);
    fesetenv(&environment);
    return done;
}
