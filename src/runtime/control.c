/* Loads the agent if PHASM_CONSOLE asks for it, and does what its server cannot do from outside. */
#include "runtime/control.h"

#include "base/environment.h"
#include "base/installation.h"
#include "base/log.h"
#include "runtime/adaptation.h"
#include "runtime/host.h"
#include "runtime/predictor.h"
#include "runtime/process.h"
#include "runtime/recorder.h"
#include "store/folder.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct agent_plugin *_Atomic agent;
static const struct watcher *_Atomic announced_to;

static void watch(phasm_surrogate *surrogate, const struct watcher *watcher) {
    surrogate->steered |= watcher != NULL;
    surrogate->watcher = watcher;
    surrogate_route(surrogate, surrogate->mode);
}

/* No later call may come to write out the last rows. */
static void set_mode(phasm_surrogate *surrogate, phasm_mode mode) {
    struct error reported_already;
    surrogate->steered = true;
    surrogate_choose_mode(surrogate, mode);
    recorders_flush(surrogate, &reported_already);
}

static bool flush(phasm_surrogate *surrogate, struct error *error) {
    return surrogate_lock_and_settle(surrogate, error) && recorders_flush(surrogate, error) &&
           folder_prepare(surrogate->folder, surrogate_terms(surrogate), error);
}

/* The adaptation's lock keeps the steward from swapping in a model meanwhile, here and below. */
static bool load(phasm_surrogate *surrogate, unsigned version, struct error *error) {
    pthread_mutex_lock(&surrogate->adaptation->lock);
    bool loaded = predictor_load_version(surrogate, version, error);
    predictors_reclaim(surrogate);
    pthread_mutex_unlock(&surrogate->adaptation->lock);
    return loaded;
}

static unsigned earlier_version(const phasm_surrogate *surrogate, unsigned version) {
    struct model_versions versions = {0};
    struct error ignored;
    unsigned earlier = 0;
    bool listed = surrogate->folder && model_list(surrogate->folder, &versions, &ignored);
    for (size_t i = 0; listed && i < versions.count && versions.numbers[i] < version; i++) {
        earlier = versions.numbers[i];
    }
    free(versions.numbers);
    return earlier;
}

/* By way of its JSON, so that the builder checks the result. */
static struct binding *copy_binding(const struct binding *binding, struct error *error) {
    char *json = binding_print(binding, PHASM_FORMAT_JSON);
    struct binding *copy =
        json || FAIL_MEMORY(error) ? binding_parse(json, strlen(json), error) : NULL;
    free(json);
    return copy;
}

static struct binding *amended_binding(const struct binding *binding,
                                       const struct amendment *amendment, struct error *error) {
    struct binding *draft = copy_binding(binding, error);
    if (!draft) {
        return NULL;
    }
    phasm_variable *variable = draft->variables[amendment->variable];
    const double *values = amendment->values;
    if (amendment->kind == AMEND_BOUNDS) {
        variable->low = values[0];
        variable->high = values[1];
    } else if (amendment->kind == AMEND_TOLERANCE) {
        variable->has_tolerance = true;
        variable->absolute = values[0];
        variable->relative = values[1];
    } else {
        draft->layers = (int)values[0];
        draft->width = (int)values[1];
    }
    struct binding *checked = copy_binding(draft, error);
    binding_free(draft);
    return checked;
}

static enum amended amend(phasm_surrogate *surrogate, const struct amendment *amendment,
                          struct error *error) {
    struct revision *revision = malloc(sizeof *revision);
    if (!(revision || FAIL_MEMORY(error)) ||
        !(revision->binding = amended_binding(surrogate_terms(surrogate), amendment, error))) {
        free(revision);
        return AMENDMENT_REFUSED;
    }
    pthread_mutex_lock(&surrogate->adaptation->lock);
    revision->earlier = surrogate->revision;
    surrogate->revision = revision;
    struct predictor_status status = predictor_status(surrogate);
    /* One that earlier terms withdrew may keep to these. One that audits switched off stays off. */
    bool kept = !status.has_loaded || status.switched_off ||
                predictor_load_version(surrogate, status.version, error);
    if (!kept) {
        predictor_withdraw(surrogate);
    }
    predictors_reclaim(surrogate);
    pthread_mutex_unlock(&surrogate->adaptation->lock);
    return kept ? AMENDED : AMENDED_WITHOUT_MODEL;
}

/* The thread's worker holds the predictor, which is therefore not freed. */
static struct model_in_use model(phasm_surrogate *surrogate) {
    struct predictor_status status = predictor_status(surrogate);
    struct worker *worker = worker_current(surrogate);
    if (!status.answers || !(worker || (worker = worker_claim(surrogate))) ||
        predictor_prepare(worker)) {
        return (struct model_in_use){NULL, NULL, status.version, status.switched_off};
    }
    const struct predictor *predictor = worker->predictor;
    return (struct model_in_use){predictor->codec, predictor->name, predictor->model->version,
                                 false};
}

static enum fault answer(phasm_surrogate *surrogate, const char *row, char *answered,
                         double *score) {
    const struct binding *binding = surrogate->binding;
    struct worker *worker = worker_current(surrogate);
    memcpy(worker->row, row, binding->row_bytes);
    memset(worker->row + binding->input_bytes, 0, binding->value_bytes - binding->input_bytes);
    worker->score = HUGE_VALF;
    enum fault fault = predictor_answer_row(worker);
    memcpy(answered, worker->row, binding->row_bytes);
    *score = (double)worker->score;
    return fault;
}

static const struct control control = {
    .lock = process_lock,
    .unlock = process_unlock,
    .use_environment = environment_use,
    .settings = runtime_settings,
    .watch = watch,
    .set_mode = set_mode,
    .counters = counters_add_up,
    .summary = tallies_add_up,
    .flush = flush,
    .load = load,
    .earlier_version = earlier_version,
    .amend = amend,
    .model = model,
    .answer = answer,
    .row_has = row_has,
    .row_value = row_value,
    .type_size = type_size,
    .type_load_integer = type_load_integer,
    .codec_difference = codec_difference,
    .codec_tolerance = codec_tolerance,
    .codec_error = codec_error,
    .codec_range = codec_range,
};

/* One that `phasm run` preloaded may be of another installation, and a process can have only one.
 * Opening it runs its constructors, which would otherwise race with its server. */
static const struct agent_plugin *load_agent(struct error *error) {
    static const struct plugin_request request = {"agent", "its agent", "all of phasm", "",
                                                  RTLD_LOCAL};
    const struct agent_plugin *preloaded = dlsym(RTLD_DEFAULT, "phasm_agent_plugin");
    Dl_info file;
    if (!preloaded || !dladdr(preloaded, &file)) {
        dlerror();
        return installation_plugin(&request, error);
    }
    bool fits = strcmp(preloaded->version, PHASM_VERSION) == 0 ||
                FAIL(error, PHASM_ERROR_BACKEND,
                     "the program is linked with phasm %s; start it with that version's command",
                     PHASM_VERSION);
    return fits && (dlopen(file.dli_fname, RTLD_NOW) ||
                    FAIL(error, PHASM_ERROR_BACKEND, "cannot open the agent: %s", dlerror()))
               ? preloaded
               : NULL;
}

bool control_follow_settings(struct error *error) {
    struct settings settings;
    struct error reported_elsewhere;
    settings_read(&settings, &reported_elsewhere);
    if (!agent && settings.console == CONSOLE_OFF) {
        return true;
    }
    if (!agent) {
        agent = load_agent(error);
    }
    return agent && agent->follow(&control, &settings, &announced_to, error);
}

void control_announce(phasm_surrogate *surrogate) {
    const struct watcher *watcher = announced_to;
    if (watcher) {
        watcher->added(surrogate);
    }
}

/* After the library's other constructors, since the agent's may build surrogates. */
__attribute__((constructor)) static void open_console(void) {
    AWAY_FROM_HOST;
    struct error error;
    if (!control_follow_settings(&error)) {
        log_fault(NULL, &error, "Going on without a console");
    }
}
