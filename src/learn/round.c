/* Takes the folder's lock, keeps the folder within its limits, trains, and enters the outcome. */
#include "learn/round.h"

#include "answer/adopt.h"
#include "base/clock.h"
#include "base/json.h"
#include "base/log.h"
#include "learn/training.h"
#include "store/choice.h"
#include "store/current.h"
#include "store/folder.h"
#include "store/ledger.h"
#include "store/notes.h"
#include "store/source.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An early model is worth more than a perfect one. Each setback doubles the share of the budget. */
#define FIRST_SHARE 0.125

struct round {
    const char *folder;
    const struct binding *binding;
    const struct round_request *request;
    struct ledger ledger;
};

/* A program that names a file passes over every model that was not made from it as it is now. */
static bool program_would_use(const struct round *round, const struct model *model) {
    const struct own_model *own = &round->binding->own;
    struct model_module file = {0};
    struct error reported_by_training;
    bool would =
        !own->path || (adopt_read(own->path, &own->convention, &file, &reported_by_training) &&
                       strcmp(file.origin.digest, model->module.origin.digest) == 0);
    model_module_release(&file);
    return would;
}

/* A program is seldom run with the settings that its model was trained with. */
static void ask_no_less(const struct round *round, const struct model *model,
                        struct train_options *options) {
    cJSON *report = model_parse_report(model);
    double tolerance = number_in(cJSON_GetObjectItem(report, "training"), "default_tolerance");
    cJSON_Delete(report);
    if (isless(tolerance, options->tolerance) || model->guard.promise > options->promise) {
        options->tolerance = fmin(options->tolerance, tolerance);
        options->promise = fmax(options->promise, model->guard.promise);
        log_message(PHASM_LOG_INFO,
                    "%s: asking no less than of model %u: a promise of %g%%, and a default "
                    "tolerance of %g%%",
                    round->binding->name, model->version, 100 * options->promise,
                    100 * options->tolerance);
    }
}

/* With no current model that fits, training starts as it would for any folder. */
static void start_from_current(const struct round *round, struct train_options *options) {
    struct error none;
    struct current current;
    struct model *model = current_load(round->folder, 0, round->binding, &current, &none);
    options->incumbent = current.version;
    if (model && program_would_use(round, model)) {
        bool trainable = !model->module.file.bytes || model->module.file.kind == TORCH_SCRIPT;
        options->source_version = trainable ? model->version : 0;
        options->rival =
            model->guard.kept && model->version != round->request->distrusted ? model->version : 0;
        if (model->guard.kept) {
            ask_no_less(round, model, options);
        }
    }
    if (options->rival && !model_has_held_out_rows(round->folder, options->rival)) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: model %u came without its captures, so a new model will know "
                    "only the regions that calls here have visited",
                    round->binding->name, options->rival);
    }
    model_free(model);
}

/* A pulled version may have been made by adapting too, but elsewhere. A record that cannot be read,
 * such as a later release's, is no proof that it was not pulled. */
static bool was_adapted_here(const char *folder, unsigned version) {
    struct error unused;
    struct model *model = model_load_version(folder, version, NULL, &unused);
    bool adapted = !source_exists(folder, version) && model_was_adapted(model);
    model_free(model);
    return adapted;
}

static void remove_old_versions(const struct round *round) {
    size_t keep = round->request->settings->adapt_keep;
    struct error unused;
    struct choice choice;
    struct model_versions versions;
    if (keep == 0 || !choice_read(round->folder, &choice, &unused) ||
        !model_list(round->folder, &versions, &unused)) {
        return;
    }
    for (size_t i = 0; i + keep < versions.count; i++) {
        unsigned version = versions.numbers[i];
        if (version != choice.model && !note_exists(round->folder, note_pinned(version)) &&
            was_adapted_here(round->folder, version)) {
            model_remove(round->folder, version);
        }
    }
    free(versions.numbers);
}

static bool train(const struct round *round, struct train_options options, struct trained *trained,
                  struct error *error) {
    const struct settings *settings = round->request->settings;
    double start = clock_thread_seconds();
    if (!captures_condense(round->folder, round->binding, settings->capture_limit,
                           options.memory_limit / MEMORY_SHARES, error)) {
        log_message(PHASM_LOG_ERROR, "%s: warning: the recorded rows were not thinned: %s",
                    round->binding->name, error->text);
    }
    size_t rows = captures_count_quietly(round->folder, round->binding);
    options.adapting = true;
    options.fit.clock = clock_thread_seconds; /* at low priority, the wall clock would buy little */
    if (round->request->paced) {
        options.fit.seconds *= fmin(1, FIRST_SHARE * exp2((double)round->ledger.setbacks));
    }
    start_from_current(round, &options);
    bool stored = train_folder(round->folder, &options, trained, error);
    if (stored) {
        /* What the old model refused meanwhile says nothing of the new one. */
        rows = captures_count_quietly(round->folder, round->binding);
        remove_old_versions(round);
    } else if (error->result == PHASM_ERROR_FILE || error->result == PHASM_ERROR_MEMORY) {
        return false; /* the rows were not at fault, so the next round is not to wait for more */
    }
    return ledger_enter(round->folder, round->ledger, rows, stored, clock_thread_seconds() - start,
                        error) &&
           stored;
}

bool round_run(const char *folder, struct train_options options,
               const struct round_request *request, struct trained *trained, struct error *error) {
    *trained = (struct trained){0};
    struct binding *binding = folder_binding(folder, error);
    if (!binding) {
        return false;
    }
    int descriptor = -1;
    enum lock_state lock = ledger_lock(folder, &descriptor);
    if (lock == LOCK_UNSUPPORTED) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: %s cannot be locked, so other jobs may train at the same time",
                    binding->name, folder);
    }
    struct round round = {folder, binding, request, ledger_read(folder)};
    bool starts =
        lock != LOCK_TAKEN &&
        (!request->paced || ledger_is_due(folder, &round.ledger, binding, request->settings));
    bool done = starts ? train(&round, options, trained, error)
                       : request->paced || FAIL(error, PHASM_ERROR_TRAINING,
                                                "another job is adapting it; try again later");
    if (descriptor >= 0) {
        close(descriptor);
    }
    binding_free(binding);
    return done;
}
