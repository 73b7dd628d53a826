/* phasm push: logs a model as an MLflow run, and registers it as a version. */
#include "backend/backend.h"
#include "base/log.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "cli/survey.h"
#include "mlflow/artifacts.h"
#include "mlflow/run_data.h"
#include "report/report.h"
#include "store/source.h"

#include <stdio.h>
#include <string.h>

enum {
    DIRECTORY,
    VERSION,
    ALIAS,
    REGISTERED_NAME,
    EXPERIMENT,
    JSON,
    OPTION_COUNT
};

static const struct option options[OPTION_COUNT] = {
    [DIRECTORY] = OPTION_DIRECTORY,
    [VERSION] = {"version", "VERSION", NULL, "the model to push, in place of the current one"},
    [ALIAS] = {"alias", "ALIAS", NULL, "point this alias at the registered version"},
    [REGISTERED_NAME] = OPTION_REGISTERED_NAME,
    [EXPERIMENT] = {"experiment", "TEXT", NULL, "for the run, in place of the registered name"},
    [JSON] = OPTION_JSON,
};

struct request {
    const struct invocation *invocation;
    const char *surrogate;
    const char *name;
    const char *alias;      /* may be null */
    const char *experiment; /* may be null */
    int version;            /* 0 for the current one */
};

struct parcel {
    const struct request *request;
    char *folder;
    struct model *model;
    char *bytes;
    size_t size;
    struct sha256 digest;
};

static bool pack(struct parcel *parcel, struct error *error) {
    const struct request *request = parcel->request;
    struct current current;
    if (!(parcel->folder =
              survey_locate(request->invocation->directory, request->surrogate, error)) ||
        !(parcel->model =
              current_load(parcel->folder, (unsigned)request->version, NULL, &current, error))) {
        return false;
    }
    current_warn(request->surrogate, &current);
    if (!parcel->model->guard.kept) {
        return FAIL(error, PHASM_ERROR_TRAINING,
                    "model %u did not keep its promise, and would answer nothing; push another",
                    current.version);
    }
    parcel->bytes = model_read_bytes(parcel->folder, current.version, &parcel->size, error);
    if (parcel->bytes) {
        parcel->digest = checksum_sha256(parcel->bytes, parcel->size);
    }
    return parcel->bytes != NULL;
}

/* A report runs the model, and passing on what was pulled must not run another's code. */
static bool may_run(const struct parcel *parcel, struct error *error) {
    struct model_source source;
    cJSON *pull = source_read(parcel->folder, parcel->model->version, &source);
    bool may = !pull || !model_needs_torch(&parcel->model->module);
    cJSON_Delete(pull);
    return may || FAIL(error, PHASM_ERROR_ARGUMENT, "it would run PyTorch code that was pulled");
}

/* A model without rows to be judged on is still worth pushing. */
static char *make_page(const struct parcel *parcel) {
    const struct settings *settings = &parcel->request->invocation->settings;
    struct report_options chosen = {parcel->model->version, REPORT_ANY_ROWS, settings->audit, 0,
                                    backend_place_of(settings)};
    struct report report = {0};
    struct error error;
    backend_prepare_process();
    char *page = may_run(parcel, &error) && report_make(parcel->folder, &chosen, &report, &error)
                     ? report_page(&report, NULL, &error)
                     : NULL;
    if (!page) {
        log_message(PHASM_LOG_ERROR, "%s: warning: pushing without a report: %s",
                    parcel->request->surrogate, error.text);
    }
    report_free(&report);
    return page;
}

static bool fill_run(struct mlflow *mlflow, const struct parcel *parcel,
                     const struct mlflow_run *run, struct error *error) {
    char *page = make_page(parcel);
    bool done =
        mlflow_log_model_data(mlflow, run, parcel->model, error) &&
        mlflow_upload(mlflow, run->artifact_uri, MLFLOW_MODEL_FOLDER "/" MLFLOW_MODEL_FILE,
                      (struct span){parcel->bytes, parcel->size}, error) &&
        (!page || mlflow_upload(mlflow, run->artifact_uri, "report.html", span_of(page), error)) &&
        mlflow_finish_run(mlflow, run, error);
    if (!done) {
        mlflow_abandon_run(mlflow, run);
    }
    free(page);
    return done;
}

static bool find_experiment(struct mlflow *mlflow, const struct request *request,
                            char id[MLFLOW_ID_BYTES], struct error *error) {
    const struct mlflow_settings *settings = &mlflow->settings;
    const char *name = request->experiment ? request->experiment : settings->experiment_name;
    if (!name && settings->experiment_id) {
        snprintf(id, MLFLOW_ID_BYTES, "%s", settings->experiment_id);
        return true;
    }
    return mlflow_ensure_experiment(mlflow, name ? name : request->name, id, error);
}

/* The version comes last, so that nobody can pull one whose file is not there yet. */
static bool log_and_register(struct mlflow *mlflow, const struct parcel *parcel,
                             struct mlflow_version *version, struct error *error) {
    const struct request *request = parcel->request;
    char experiment[MLFLOW_ID_BYTES];
    char title[BINDING_MAX_NAME + 32];
    snprintf(title, sizeof title, "%s model %u", request->surrogate, parcel->model->version);
    struct mlflow_run run = {0};
    bool done = find_experiment(mlflow, request, experiment, error) &&
                mlflow_ensure_run(mlflow, experiment, title, &parcel->digest, &run, error) &&
                fill_run(mlflow, parcel, &run, error) &&
                mlflow_register(mlflow, request->name, &run, &parcel->digest, version, error);
    free(run.artifact_uri);
    return done;
}

static bool announce(const struct mlflow *mlflow, const struct parcel *parcel,
                     const struct mlflow_version *version, bool is_new, struct error *error) {
    const struct request *request = parcel->request;
    struct model_source place = {mlflow->servers[MLFLOW_REGISTRY].url, request->name,
                                 version->number, request->alias};
    log_message(PHASM_LOG_INFO, "%s: model %u %s version %u of \"%s\" at %s%s%s",
                request->surrogate, parcel->model->version, is_new ? "is now" : "was already",
                place.version, place.name, place.server, place.alias ? ", and has the alias " : "",
                place.alias ? place.alias : "");
    if (!request->invocation->values[JSON]) {
        return true;
    }
    struct json_writer writer =
        remote_result(request->surrogate, parcel->model->version, &place, &parcel->digest, is_new);
    json_add_string(&writer, writer.root, "run_id", version->run);
    return output_json(&writer, error);
}

static bool push(struct mlflow *mlflow, const void *context, struct error *error) {
    const struct request *request = context;
    struct parcel parcel = {.request = request};
    struct mlflow_version version = {0};
    bool done = pack(&parcel, error) &&
                mlflow_find_by_digest(mlflow, request->name, &parcel.digest, &version, error);
    bool is_new = version.number == 0;
    done = done && (!is_new || log_and_register(mlflow, &parcel, &version, error)) &&
           (!request->alias ||
            mlflow_set_alias(mlflow, request->name, request->alias, version.number, error)) &&
           announce(mlflow, &parcel, &version, is_new, error);
    free(parcel.bytes);
    model_free(parcel.model);
    free(parcel.folder);
    return done;
}

static bool read_request(const struct invocation *invocation, struct request *request,
                         struct error *error) {
    if (invocation->argument_count == 0) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "name the surrogate whose model to push");
    }
    const char *surrogate = invocation->arguments[0];
    *request = (struct request){invocation, surrogate, surrogate, invocation->values[ALIAS],
                                .version = (int)options_pin(invocation, surrogate)};
    return option_integer(invocation, VERSION, 1, SETTINGS_LAST_VERSION, &request->version,
                          error) &&
           remote_read_text(invocation, REGISTERED_NAME, &request->name, error) &&
           remote_read_text(invocation, EXPERIMENT, &request->experiment, error) &&
           (!request->alias || mlflow_check_alias(request->alias, error));
}

static enum status run(const struct invocation *invocation) {
    struct request request;
    struct error error;
    return read_request(invocation, &request, &error)
               ? remote_run(request.surrogate, push, &request)
               : options_refuse(invocation->command, &error);
}

const struct command push_command = {
    .name = "push",
    .arguments = "NAME",
    .most_arguments = 1,
    .placeholders = {.first = "NAME"},
    .summary = "log a model to MLflow, and register it",
    .description =
        "Logs its parameters, metrics, report and file as a run, and registers a version.\n"
        "A model that is registered already is not added again.\n" REMOTE_HELP,
    .options = options,
    .option_count = OPTION_COUNT,
    .run = run,
};
