/* Fits a dense network to scaled rows through the libtorch plugin. docs/training.md says how. */
#ifndef PHASM_LEARN_FIT_H
#define PHASM_LEARN_FIT_H

#include "team/team.h"

#include <phasm/backend.h>

#include <stdint.h>

/* Finite values, scaled to about unit spread, row after row. The loss of a set of rows is
 * sum(weight * error^2) / sum(weight) over its target values. */
struct fit_rows {
    size_t count;
    const float *inputs;
    const float *targets;
    const float *weights; /* null, or one per target value; 0 leaves that value out of the loss */
};

struct fit_progress {
    double fraction; /* of the budget, from 0 to 1 */
    size_t steps;
    double training_loss; /* a running mean over recent batches */
    double held_out_loss; /* the best so far */
};

/* Runs on the calling thread a few times a second. Returns false to stop, keeping the best weights
 * so far. */
typedef bool fit_callback(void *context, const struct fit_progress *progress);

struct fit_options {
    const char *device;      /* "cpu", "cuda" or "cuda:N"; null is "cpu" */
    const char *plugin_path; /* as for backend_load; may be null */
    int threads;             /* more than one pays only for wide networks */
    uint64_t seed;
    double seconds; /* the budget, counted from when libtorch is loaded and the device is ready */
    size_t steps;   /* if nonzero, the budget instead: a seed then reproduces a model exactly */
    double (*clock)(void);  /* null, or what counts those seconds in place of the wall clock */
    fit_callback *progress; /* may be null */
    void *context;
    /* A weight is 1 / tolerance^2. The loss then attends to the values that are nearly out of
     * tolerance and gives up on hopeless ones, as at a jump. It is reported in tolerances squared.
     */
    bool by_tolerance;
    bool warm_start; /* go on from the network's weights instead of drawing new ones */
    /* Null, or ranks that all call fit_network, with the same network and budget and a callback,
     * and each with its own rows. They get the same weights, result and error. */
    const struct team *team;
};

struct fit_result {
    size_t steps;
    double seconds;
    double training_loss; /* both of the weights returned; of a sample, where the budget is too */
    double held_out_loss; /* short to visit every row */
    bool interrupted;     /* the callback asked to stop */
};

struct fit_options fit_default_options(void);

/* Trains `network`, whose last layer is linear, and leaves in it the weights with the lowest
 * held-out loss. Without held-out rows (a count of 0) the training rows stand in for them. */
bool fit_network(phasm_network *network, const struct fit_rows *training,
                 const struct fit_rows *held_out, const struct fit_options *options,
                 struct fit_result *result, struct error *error);

/* How the optimiser runs. fit_network uses fit_default_tuning; benchmarks try others. */
struct fit_tuning {
    size_t batch;       /* rows per step, or all of them where there are fewer */
    bool by_importance; /* rows are drawn as in sampler.h, and not all equally often */
    double rate;        /* at its peak */
    double (*schedule)(const struct fit_progress *progress); /* the rate's factor */
    size_t refresh_interval; /* steps between new rotations, once they have settled */
    double momentum_memory;  /* the most steps that momentum averages over, */
    double momentum_growth;  /* and how many it gains with each step; HUGE_VAL starts it there */
    double penalty; /* on squared weights, per unit of held-out loss, against a sum over all rows */
    phasm_backend_training optimiser; /* its device and threads are taken from fit_options */
    double (*clock)(void);            /* the seconds that the budget is counted in */
};

struct fit_tuning fit_base_tuning(void); /* without a rate */
struct fit_tuning fit_default_tuning(const phasm_network *network);

bool fit_network_tuned(phasm_network *network, const struct fit_rows *training,
                       const struct fit_rows *held_out, const struct fit_options *options,
                       const struct fit_tuning *tuning, struct fit_result *result,
                       struct error *error);

/* Whatever the loop trains. The functions are those of the plugin, and return zero on failure. */
struct learner {
    size_t inputs;
    size_t outputs;
    size_t parameters; /* roughly; they stand for the work of a row */
    void *context;
    /* Starts the optimiser afresh from the weights that were last kept, or else the first. */
    int (*restart)(void *context, const phasm_backend_training *training,
                   phasm_backend_error *error);
    int (*step)(void *context, const phasm_backend_rows *rows, const phasm_backend_step *step,
                double *loss, phasm_backend_error *error);
    int (*keep)(void *context, phasm_backend_error *error);
    const char *cure; /* for a loss that is not finite from the start */
    /* Null, or runs first, once the rows are accepted. `random` is the fit's stream, and
     * `rank_factor` on this rank's loss makes every row count the same. */
    bool (*open)(void *context, uint64_t *random, double rank_factor, struct error *error);
};

/* Goes on from the learner's weights, and leaves it with those of the lowest held-out loss. */
bool fit_learner(const struct learner *learner, const struct fit_rows *training,
                 const struct fit_rows *held_out, const struct fit_options *options,
                 const struct fit_tuning *tuning, struct fit_result *result, struct error *error);

#endif
