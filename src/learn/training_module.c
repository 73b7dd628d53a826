/* The steps of a training run whose model is a user's PyTorch file. */
#include "learn/training.h"

#include "answer/adopt.h"
#include "base/log.h"
#include "learn/tune.h"
#include "learn/watcher.h"
#include "optics/codec_values.h"

#include <stdlib.h>

/* ---- Reading -------------------------------------------------------------------------------- */

/* A native model stays as the parent. It stands on its own binding, whose tolerances may differ. */
static bool read_version(struct training *training, struct error *error) {
    unsigned version = training->findings.parent = training->options->source_version;
    struct model *model = model_load_version(training->folder, version, NULL, error);
    if (model && !model->module.file.bytes) {
        training->parent = model;
        return binding_fits(model->trained, training->binding, error) ||
               FAIL_WITHIN(error, "there is no going on from model %u, which ", version);
    }
    if (model) {
        training->module = (struct model_module){
            .file = model->module.file, .origin = model->module.origin, .doubt_scale = 1};
        model->module.file.bytes = NULL;
    }
    model_free(model);
    return model != NULL;
}

/* What the program states of its file holds for a copy of that file too. */
static bool read_file(struct training *training, struct error *error) {
    const struct train_options *options = training->options;
    const struct own_model *own = &training->binding->own;
    if (!options->source_path) {
        return adopt_read(own->path, &own->convention, &training->module, error);
    }
    if (!adopt_read(options->source_path, &options->convention, &training->module, error)) {
        return false;
    }
    struct model_module named = {0};
    struct error reported_by_the_program;
    if (own->path && adopt_read(own->path, &own->convention, &named, &reported_by_the_program) &&
        strcmp(named.origin.digest, training->module.origin.digest) == 0) {
        training->module.file.convention = options->convention;
        convention_complete(&training->module.file.convention, &named.file.convention);
    } else if (own->path) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: the program names %s, and will pass over a model made from any "
                    "other file",
                    training->binding->name, own->path);
    }
    model_module_release(&named);
    return true;
}

bool training_read_module(struct training *training, struct error *error) {
    const struct train_options *options = training->options;
    if (options->source_version && !read_version(training, error)) {
        return false;
    }
    if (training->parent ||
        (!options->source_path && !options->source_version && !training->binding->own.path)) {
        return !options->freeze || FAIL(error, PHASM_ERROR_ARGUMENT,
                                        "--freeze needs a PyTorch model; give --from FILE");
    }
    if (options->layers != TRAIN_UNSET || options->width != TRAIN_UNSET ||
        options->activation != TRAIN_UNSET) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "a PyTorch model has its own layers; leave out --layers, --width and "
                    "--activation");
    }
    training->findings.module = &training->module;
    return (options->source_version || read_file(training, error)) &&
           (!model_module_is_raw(&training->module) ||
            (training->without_isos = binding_without_isos(training->binding, error)));
}

/* ---- Taking it in --------------------------------------------------------------------------- */

static bool choose_probes(struct training *training, struct error *error) {
    size_t width = codec_value_count(training->codec, SIDE_IN);
    struct row_list rows = training_usable(training);
    double *probes = training->module.probes = calloc(MODULE_PROBES * width + 1, sizeof *probes);
    for (size_t i = 0; probes && i < MODULE_PROBES; i++) {
        codec_expand(training->codec,
                     row_list_at(&rows, captures_sample(i, MODULE_PROBES, rows.count)),
                     probes + i * width);
    }
    return probes || FAIL_MEMORY(error);
}

static void announce_adapters(const struct training *training, const struct tuned *tuned) {
    if (tuned->adapted[SIDE_IN] || tuned->adapted[SIDE_OUT]) {
        log_message(PHASM_LOG_INFO, "%s: %s has an adapter layer %s", training->binding->name,
                    training->module.origin.name,
                    !tuned->adapted[SIDE_OUT]  ? "before it"
                    : !tuned->adapted[SIDE_IN] ? "after it"
                                               : "on each side");
    }
}

static bool fine_tune(struct training *training, struct error *error) {
    struct findings *findings = &training->findings;
    struct model_module *module = &training->module;
    struct search search = training_search(training);
    if (!training_encode_rows_by(training, &search, features_encode_values)) {
        return FAIL_MEMORY(error);
    }
    search.options.by_tolerance = true;
    struct module_request source = adopt_request(module, training->codec, training_place(training));
    struct tune_request request = {&source, &search.training_features, &search.tuning_features,
                                   &search.options, training->options->freeze};
    struct tuned tuned = {0};
    if (!tune_module(&request, &tuned, error)) {
        return FAIL_WITHIN(error, "%s ", module->origin.name);
    }
    announce_adapters(training, &tuned);
    findings->fine_tuned = true;
    findings->trained_rows = search.training_features.count;
    findings->search.trials[0].fit = tuned.fit;
    findings->search.steps = tuned.fit.steps;
    findings->search.seconds = tuned.fit.seconds;
    findings->search.interrupted = tuned.fit.interrupted;
    free((char *)module->file.bytes);
    bool readable = torch_file_identify(tuned.bytes, tuned.size, &module->file, error) ||
                    FAIL_WITHIN(error, "the fine-tuned model ");
    module->file.bytes = tuned.bytes;
    return readable;
}

bool training_open_module(struct training *training, struct model_module *module,
                          const struct codec *codec, phasm_network **network, struct error *error) {
    if (!(training->running = adopt_open(module, codec, training_place(training), error))) {
        struct error cause = *error;
        return cause.result == PHASM_ERROR_BINDING && module->file.kind == TORCH_SCRIPT &&
               FAIL(error, cause.result, "%s. Or give it adapter layers with `phasm train --from`",
                    cause.text);
    }
    struct error why_not;
    *network = adopt_lower(module, training->running, codec, &why_not);
    log_message(PHASM_LOG_INFO, "%s: %s is called as \"%s\", and %s%s", training->binding->name,
                module->origin.name, convention_text(&module->file.convention).words,
                *network ? "will run on the native engine" : "stays in libtorch: ",
                *network ? "" : why_not.text);
    if (*network) {
        module_free(training->running);
        training->running = NULL;
    }
    return true;
}

static bool guard_network(struct training *training, struct error *error) {
    struct search search = training_search(training);
    return training_encode_rows(training, &search) && training_make_decoys(training, &search)
               ? search_guard(&search, &training->findings.search, error)
               : FAIL_MEMORY(error);
}

static bool time_calls(struct training *training, struct error *error) {
    struct model_parts model = training_parts(training);
    struct examiner examiner;
    bool ready = examiner_init(&examiner, &model, error);
    if (ready) {
        examine(&examiner, training->usable);
        training->findings.search.trials[0].network_seconds = examiner_seconds_per_call(&examiner);
    }
    examiner_release(&examiner);
    return ready;
}

bool training_take_module(struct training *training, struct error *error) {
    struct findings *findings = &training->findings;
    const phasm_backend *backend = backend_load(training->options->fit.plugin_path, error);
    if (!backend) {
        return false;
    }
    findings->backend = backend->name;
    return model_prepare(training->folder, 0, error) && choose_probes(training, error) &&
           (training->options->as_it_is || fine_tune(training, error)) &&
           training_open_module(training, &training->module, training->codec,
                                &findings->search.network, error) &&
           (training->running ? watcher_find : guard_network)(training, error) &&
           time_calls(training, error);
}
