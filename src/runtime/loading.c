/* Chooses between the stored model and one that the program brings, and between the native engine
 * and libtorch; then proves the choice on the model's test vectors. */
#include "runtime/loading.h"

#include "answer/adopt.h"
#include "base/log.h"
#include "base/network.h"
#include "engine/block.h"
#include "optics/codec_values.h"
#include "optics/pairs.h"
#include "runtime/audit.h"
#include "runtime/device.h"
#include "runtime/queue.h"
#include "runtime/torch_gate.h"
#include "store/current.h"
#include "store/notes.h"

#include <stdio.h>
#include <stdlib.h>

struct loading {
    struct predictor *predictor;
    const phasm_surrogate *surrogate;
    const struct binding *binding;
    const struct binding *terms; /* that the codec stands on */
    struct settings settings;
    unsigned pin;
    bool is_asked_for; /* the pin is the caller's, and not that of the settings */
    struct backend_place place;
    struct error *error;
};

static void free_torch_parts(struct predictor *predictor) {
    struct error closed;
    if ((predictor->dense || predictor->module) && torch_gate_enter(&closed)) {
        backend_model_free(predictor->dense);
        module_free(predictor->module);
        torch_gate_leave();
    }
    predictor->dense = NULL;
    predictor->module = NULL;
}

void predictor_free(struct predictor *predictor) {
    free_torch_parts(predictor);
    device_model_free(predictor->on_device);
    engine_free(predictor->engine);
    block_engine_free(predictor->block_engine);
    queue_free(predictor->queue);
    free(predictor->direct);
    free(predictor->pairs);
    free(predictor->audit);
    model_free(predictor->model);
    free(predictor);
}

/* ---- Which model ---------------------------------------------------------------------------- */

static struct model *refuse_unkept(const struct loading *l, struct model *model) {
    if (!model || model->guard.kept) {
        return model;
    }
    error_set(l->error, PHASM_ERROR_TRAINING, "model %u %s; `phasm info %s` says what would help",
              model->version,
              note_exists(l->surrogate->folder, note_refuted(model->version))
                  ? "failed its audits after exploring"
                  : "is not good enough to answer",
              l->binding->name);
    model_free(model);
    return NULL;
}

/* A job that adapts cannot see this one's settings. A pin works without the note, so a folder that
 * cannot be written is no fault. */
static void keep_from_removal(const struct loading *l, const struct model *model) {
    struct error unused;
    if (model_was_adapted(model)) {
        note_write(l->surrogate->folder, note_pinned(model->version), &unused);
    }
}

static struct model *stored_model(const struct loading *l) {
    struct current current;
    struct model *model = current_load(l->surrogate->folder, l->pin, l->terms, &current, l->error);
    if (!model && l->pin > 0 && !l->is_asked_for) {
        error_prefix(l->error, "PHASM_MODEL_VERSION pins model %u, but ", l->pin);
    } else if (l->pin > 0 && !l->is_asked_for) {
        keep_from_removal(l, model);
    }
    current_warn(l->binding->name, &current);
    return refuse_unkept(l, model);
}

static bool is_made_from(const struct model *model, const struct model_module *file) {
    return model && strcmp(model->module.origin.digest, file->origin.digest) == 0;
}

/* Whether the current model was imported or fine-tuned from this file. False in `*is` if there is
 * none, but it is a failure if that is damaged, or if the file was since measured and fell short.
 */
static bool find_descendant(const struct loading *l, const struct model_module *file, bool *is) {
    const char *folder = l->surrogate->folder;
    struct model_versions versions;
    bool listed = model_list(folder, &versions, l->error);
    free(versions.numbers);
    if (!listed || versions.count == 0) {
        return listed;
    }
    struct current current;
    struct model *model = current_load(folder, 0, NULL, &current, l->error);
    if (model && !is_made_from(model, file) && current.passed_over > 0) {
        model_free(model);
        model = model_load_version(folder, current.passed_over, NULL, l->error);
        model = is_made_from(model, file) ? refuse_unkept(l, model) : model;
    }
    *is = is_made_from(model, file);
    if (model && !*is) {
        log_message(PHASM_LOG_INFO,
                    "%s: passing over model %u, which was not made from %s as it is now",
                    l->binding->name, current.version, l->binding->own.path);
    }
    bool known = model != NULL;
    model_free(model);
    return known;
}

static struct model *unmeasured_model(const struct loading *l, struct model_module *file) {
    if (note_exists(l->surrogate->folder, note_refused(file->origin.digest))) {
        error_set(l->error, PHASM_ERROR_TRAINING,
                  "`phasm import` found %s out of tolerance on the captures; fine-tune it in train "
                  "mode, or import it with --trust",
                  l->binding->own.path);
        return NULL;
    }
    return adopt_unmeasured(l->terms, file, l->settings.promise, l->error);
}

static struct model *model_of_file(const struct loading *l) {
    const struct own_model *own = &l->binding->own;
    struct model_module file;
    struct model *model = NULL;
    bool is_stored = false;
    if (adopt_read(own->path, &own->convention, &file, l->error) &&
        find_descendant(l, &file, &is_stored)) {
        model = is_stored ? stored_model(l) : unmeasured_model(l, &file);
    }
    model_module_release(&file);
    return model;
}

static bool prepare_functions(const struct loading *l, const struct codec *codec) {
    const phasm_model *own = &l->binding->own.functions;
    size_t inputs = codec_value_count(codec, SIDE_IN);
    size_t outputs = codec_value_count(codec, SIDE_OUT);
    if (own->inputs != inputs || own->outputs != outputs) {
        return FAIL(
            l->error, PHASM_ERROR_BINDING,
            "its phasm_model takes %zu values and gives %zu, but the binding has %zu and %zu",
            own->inputs, own->outputs, inputs, outputs);
    }
    bool in_use = l->surrogate->predictors != NULL; /* other threads may be inside `run` */
    const char *failure = own->load && !in_use ? own->load(own->context) : NULL;
    return !failure ||
           FAIL(l->error, PHASM_ERROR_BACKEND, "its phasm_model did not load: %s", failure);
}

static bool find_model(const struct loading *l) {
    const struct own_model *own = &l->binding->own;
    struct predictor *predictor = l->predictor;
    if (own->functions.run && l->pin > 0) {
        return FAIL(l->error, PHASM_ERROR_ARGUMENT,
                    "PHASM_MODEL_VERSION pins model %u, but the program brings its own "
                    "phasm_model; add %s=current to the setting",
                    l->pin, l->binding->name);
    }
    struct model *model = predictor->model =
        own->functions.run         ? adopt_unmeasured(l->terms, NULL, l->settings.promise, l->error)
        : own->path && l->pin == 0 ? model_of_file(l)
                                   : stored_model(l);
    if (model && model->version > 0) {
        snprintf(predictor->name, sizeof predictor->name, "model %u", model->version);
    } else if (model) {
        snprintf(predictor->name, sizeof predictor->name, "%s",
                 own->path ? model->module.origin.name : "its phasm_model");
    }
    return model && (!own->functions.run || prepare_functions(l, model->codec));
}

/* ---- What runs it --------------------------------------------------------------------------- */

static bool prefers_native(const struct loading *l) {
    return l->settings.engine == ENGINE_NATIVE ||
           (l->settings.engine == ENGINE_AUTO && !backend_place_is_gpu(l->place));
}

/* A file that the program names is lowered here; a stored one was tried when it was imported. */
static bool open_module(const struct loading *l) {
    struct predictor *predictor = l->predictor;
    struct model *model = predictor->model;
    struct error why_not = {PHASM_OK, "is not a plain dense network"};
    predictor->module = adopt_open(&model->module, model->codec, l->place, l->error);
    if (!predictor->module) {
        return false;
    }
    if (model->version == 0 && prefers_native(l)) {
        model->network = adopt_lower(&model->module, predictor->module, model->codec, &why_not);
    }
    if (model->module.lowered) {
        free_torch_parts(predictor);
        return true;
    }
    log_message(PHASM_LOG_DEBUG, "%s: %s is called as \"%s\"", l->binding->name, predictor->name,
                convention_text(&model->module.file.convention).words);
    return l->settings.engine != ENGINE_NATIVE ||
           FAIL(l->error, PHASM_ERROR_BACKEND,
                "the native engine cannot run %s (%s); use PHASM_ENGINE=auto", predictor->name,
                why_not.text);
}

static bool check_answer(const struct predictor *predictor, size_t index, const float *outputs,
                         struct error *error) {
    return model_passes_test(predictor->model, index, outputs) ||
           FAIL(
               error, PHASM_ERROR_FORMAT,
               "%s gives wrong answers to its own test vectors here; try PHASM_ENGINE=portable, or "
               "train again",
               predictor->name);
}

static bool answers_test(const struct predictor *predictor, size_t index, float *scratch,
                         struct error *error) {
    const struct model *model = predictor->model;
    const float *inputs = model->test_inputs + index * network_inputs(model->network);
    float score = 0;
    if (predictor->dense &&
        !backend_model_run(predictor->dense, inputs, 1, scratch, &score, error)) {
        return false;
    }
    return check_answer(predictor, index,
                        predictor->dense ? scratch : engine_run(predictor->engine, inputs, scratch),
                        error);
}

/* Every lane of a block gets one of the tests. `outputs` has room for one row. */
static bool answers_block(const struct predictor *predictor, const struct block_engine *engine,
                          float *scratch, float *outputs, struct error *error) {
    const struct model *model = predictor->model;
    size_t inputs = network_inputs(model->network);
    for (size_t i = 0; i < inputs * ENGINE_BLOCK_ROWS; i++) {
        size_t test = i % ENGINE_BLOCK_ROWS % model->test_count;
        scratch[i] = model->test_inputs[test * inputs + i / ENGINE_BLOCK_ROWS];
    }
    struct block_results results = block_engine_run(engine, ENGINE_BLOCK_ROWS, scratch);
    bool passed = true;
    for (size_t lane = 0; passed && lane < ENGINE_BLOCK_ROWS; lane++) {
        for (size_t i = 0; i < network_outputs(model->network); i++) {
            outputs[i] = results.outputs[i * ENGINE_BLOCK_ROWS + lane];
        }
        passed = check_answer(predictor, lane % model->test_count, outputs, error);
    }
    return passed;
}

/* Batches have kernels of their own. Their packing is not kept, since most programs make none. */
static bool passes_tests_in_blocks(const struct predictor *predictor, struct error *error) {
    const struct model *model = predictor->model;
    struct block_engine *engine = block_engine_new(model->network, model->guard.layer,
                                                   engine_kernel_name(predictor->engine), error);
    if (!engine) {
        return false;
    }
    size_t bytes = block_engine_scratch_bytes(engine);
    float *scratch = engine_allocate(bytes + network_outputs(model->network) * sizeof *scratch);
    bool passed =
        (scratch || FAIL_MEMORY(error)) &&
        (model->test_count == 0 ||
         answers_block(predictor, engine, scratch, scratch + bytes / sizeof *scratch, error));
    free(scratch);
    block_engine_free(engine);
    return passed;
}

static bool passes_tests(const struct predictor *predictor, struct error *error) {
    const struct model *model = predictor->model;
    float *scratch =
        engine_allocate(predictor->dense ? network_outputs(model->network) * sizeof *scratch
                                         : engine_scratch_bytes(predictor->engine));
    bool passed = scratch || FAIL_MEMORY(error);
    for (size_t i = 0; passed && i < model->test_count; i++) {
        passed = answers_test(predictor, i, scratch, error);
    }
    free(scratch);
    return passed;
}

static bool open_dense(const struct loading *l) {
    const struct model *model = l->predictor->model;
    l->predictor->dense =
        backend_model_new(model->network, model->guard.layer, &l->place, l->error);
    return l->predictor->dense && passes_tests(l->predictor, l->error);
}

static bool open_in_torch(const struct loading *l, bool (*open)(const struct loading *l)) {
    KEEPING_AFFINITY;
    if (!torch_gate_enter(l->error)) {
        return false;
    }
    bool opened = open(l);
    torch_gate_note_loaded(l->place);
    torch_gate_leave();
    return opened;
}

static bool open_runners(const struct loading *l) {
    struct predictor *predictor = l->predictor;
    const struct model *model = predictor->model;
    if (model_needs_torch(&model->module) && !open_in_torch(l, open_module)) {
        return false;
    }
    if (!model->network) {
        return true;
    }
    if (!predictor->module && !prefers_native(l)) {
        return open_in_torch(l, open_dense);
    }
    predictor->engine =
        engine_new_guarded(model->network, model->guard.layer, l->settings.kernel, l->error);
    return predictor->engine && passes_tests(predictor, l->error) &&
           passes_tests_in_blocks(predictor, l->error);
}

/* ---- The path of a call --------------------------------------------------------------------- */

static bool uses_long_double(const struct binding *binding) {
    bool uses = false;
    for (size_t i = 0; i < binding->variable_count; i++) {
        const phasm_variable *variable = binding->variables[i];
        uses |= type_of_part(variable->type) == PHASM_LONG_DOUBLE;
        for (size_t k = 0; k < variable->iso_count; k++) {
            uses |= variable->isos[k].type == PHASM_LONG_DOUBLE;
        }
    }
    return uses;
}

static bool lay_path(const struct loading *l) {
    struct predictor *predictor = l->predictor;
    const struct model *model = predictor->model;
    const phasm_model *own = l->binding->own.functions.run ? &l->binding->own.functions : NULL;
    predictor->codec = model->codec;
    predictor->evaluator = (struct evaluator){model->codec,
                                              l->binding->row_bytes,
                                              predictor->engine,
                                              own ? 1 : model->module.doubt_scale,
                                              predictor->dense,
                                              predictor->module,
                                              own};
    predictor->audit_share = codec_can_judge(model->codec) ? l->settings.audit : 0;
    predictor->audit = calloc(1, sizeof *predictor->audit);
    bool native = predictor_is_native(predictor);
    bool queued = !native && l->settings.queue_rows > 1;
    predictor->queue = queued ? queue_new(l->settings.queue_rows, l->settings.queue_seconds) : NULL;
    predictor->plain = (native || (own && !queued)) && !uses_long_double(l->binding);
    predictor->direct = native ? direct_compile(l->surrogate->plan, model->codec) : NULL;
    predictor->pairs =
        predictor->plain ? pairs_compile(l->surrogate->plan, predictor->direct) : NULL;
    return (predictor->audit && (predictor->queue || !queued)) || FAIL_MEMORY(l->error);
}

static void announce(const struct loading *l) {
    const struct predictor *predictor = l->predictor;
    const char *name = l->binding->name;
    bool in_torch = predictor->dense || predictor->module;
    if (in_torch || predictor->engine) {
        log_message(PHASM_LOG_DEBUG, "%s: %s runs on %s%s", name, predictor->name,
                    in_torch ? "libtorch, on " : "",
                    in_torch ? l->place.device : engine_kernel_name(predictor->engine));
    }
    if (predictor->model->guard.unmeasured) {
        log_message(PHASM_LOG_INFO, "%s: %s was never measured against the original, %s%s", name,
                    predictor->name,
                    codec_can_judge(predictor->codec)
                        ? "so only audits check it"
                        : "and no output has a tolerance, so nothing checks it",
                    predictor->evaluator.functions
                        ? ""
                        : "; to measure it, capture some calls and use `phasm import`");
    }
}

struct predictor *predictor_new(const phasm_surrogate *surrogate, unsigned version,
                                struct error *error) {
    struct loading l = {calloc(1, sizeof *l.predictor),
                        surrogate,
                        surrogate->binding,
                        surrogate_terms(surrogate),
                        runtime_settings(),
                        version,
                        version > 0,
                        .error = error};
    l.place = backend_place_of(&l.settings);
    if (!l.predictor) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    if ((!l.is_asked_for && !settings_pin(&l.settings, l.binding->name, &l.pin, error)) ||
        !find_model(&l) || !open_runners(&l) || !lay_path(&l)) {
        predictor_free(l.predictor);
        return NULL;
    }
    announce(&l);
    return l.predictor;
}
