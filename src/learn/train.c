/* The steps from captures to a stored model: read, split, scale, search, calibrate, save. */
#include "base/log.h"
#include "base/network.h"
#include "learn/orders.h"
#include "learn/training.h"
#include "store/folder.h"

#include <stdlib.h>

struct train_options train_default_options(void) {
    return (struct train_options){.fit = fit_default_options(),
                                  .layers = TRAIN_UNSET,
                                  .width = TRAIN_UNSET,
                                  .activation = TRAIN_UNSET,
                                  .tolerance = 0.01,
                                  .promise = 0.99,
                                  .memory_limit = (size_t)2 << 30};
}

struct train_options train_options_of(const struct settings *settings) {
    struct train_options options = train_default_options();
    options.fit.device = settings->device;
    options.fit.plugin_path = settings->plugin_path;
    options.fit.threads = settings->threads;
    options.fit.seed = settings->seed;
    options.fit.seconds = settings->train_seconds;
    options.fit.steps = settings->train_steps;
    options.tolerance = settings->tolerance;
    options.promise = settings->promise;
    options.memory_limit = settings->train_memory;
    return options;
}

static bool keep_others_waiting(void *context, const struct fit_progress *progress) {
    const struct train_options *given = context;
    order_give(given->team, ORDER_WAIT);
    return !given->fit.progress || given->fit.progress(given->fit.context, progress);
}

/* `own` is the training's copy of the options. */
static void involve_team(struct training *training, const struct train_options *given,
                         struct train_options *own) {
    if (!training->module.file.bytes) {
        training->share.team = given->team;
    } else if (given->team) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: a PyTorch model is fine-tuned by one rank, while the others wait",
                    training->binding->name);
        own->fit.progress = keep_others_waiting;
        own->fit.context = (void *)given;
    }
}

static bool run_steps(struct training *training, struct trained *trained, struct error *error) {
    const struct train_options *options = training->options;
    if (options->on_trust) {
        return training_trust_module(training, trained, error);
    }
    if (!training_read_rows(training, error) || !training_divide_rows(training, error)) {
        bool too_few = error->result == PHASM_ERROR_TRAINING;
        return too_few && options->as_it_is && training_trust_module(training, trained, error);
    }
    bool has_module = training->module.file.bytes != NULL;
    return training_fit_codec(training, error) &&
           (has_module ? training_take_module : training_find_network)(training, error) &&
           training_set_threshold(training, error) &&
           training_measure_and_save(training, trained, error);
}

bool train_folder(const char *folder, const struct train_options *options, struct trained *trained,
                  struct error *error) {
    *trained = (struct trained){0};
    struct train_options own = *options;
    struct training training = {.folder = folder,
                                .options = &own,
                                .binding = folder_binding(folder, error),
                                .findings = {.options = &options->fit,
                                             .default_tolerance = options->tolerance,
                                             .promise = options->promise,
                                             .adapted = options->adapting}};
    training.findings.binding = training.binding;
    bool done = training.binding && training_read_module(&training, error);
    if (done) {
        involve_team(&training, options, &own);
        done = run_steps(&training, trained, error);
    }
    share_release(&training.share);
    free(training.findings.accuracy.outputs);
    split_free(&training.findings.split);
    free(training.findings.captures.rows);
    network_free(training.findings.search.network);
    network_free(training.findings.search.guard);
    free(training.usable);
    free(training.decoys.memory);
    free(training.feature_memory[0]);
    free(training.feature_memory[1]);
    module_free(training.running);
    model_module_release(&training.module);
    model_free(training.parent);
    codec_free(training.codec);
    binding_free(training.without_isos);
    binding_free(training.binding);
    return done;
}
