/* phasm pull: fetches a registered version from MLflow, verifies it, and makes it current. */
#include "base/log.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "mlflow/artifacts.h"
#include "store/current.h"
#include "store/folder.h"
#include "store/source.h"

#include <stdio.h>
#include <string.h>

enum {
    DIRECTORY,
    REGISTERED_NAME,
    JSON,
    OPTION_COUNT
};

static const struct option options[OPTION_COUNT] = {
    [DIRECTORY] = OPTION_DIRECTORY,
    [REGISTERED_NAME] = OPTION_REGISTERED_NAME,
    [JSON] = OPTION_JSON,
};

struct request {
    const struct invocation *invocation;
    char surrogate[BINDING_MAX_NAME + 2]; /* one too many, so that a long name is refused */
    struct mlflow_reference reference;
};

struct delivery {
    const struct request *request;
    char *folder;
    struct binding *binding; /* null if the folder has none */
    struct mlflow_version remote;
    struct http_reply file;
    struct sha256 digest;
    struct model *model;
    unsigned version;
    bool is_new;
};

static bool check_digest(struct delivery *delivery, struct error *error) {
    delivery->digest = checksum_sha256(delivery->file.body, delivery->file.body_bytes);
    const char *registered = delivery->remote.digest.digits;
    if (!registered[0]) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: version %u was registered without a SHA-256, so only the file's "
                    "own checksum vouches for it",
                    delivery->request->surrogate, delivery->remote.number);
    }
    return !registered[0] || strcmp(registered, delivery->digest.digits) == 0 ||
           FAIL(error, PHASM_ERROR_FORMAT,
                "is damaged: its SHA-256 is not the one that was registered; pull again, or "
                "delete that version and push it again");
}

/* Nothing here runs the model. */
static bool verify(struct delivery *delivery, struct error *error) {
    bool good = check_digest(delivery, error) &&
                (delivery->model = model_load_bytes(delivery->file.body, delivery->file.body_bytes,
                                                    delivery->binding, error)) &&
                (delivery->model->guard.kept ||
                 FAIL(error, PHASM_ERROR_TRAINING,
                      "did not keep its promise, and would answer nothing; pull another version"));
    return good || FAIL_WITHIN(error, "version %u of \"%.100s\" was not stored, since it ",
                               delivery->remote.number, delivery->request->reference.name);
}

/* Without binding.json, the model in use is the only sign of what the program expects. */
static void compare_with_current(const struct delivery *delivery) {
    struct error difference;
    struct model *current =
        delivery->binding ? NULL : model_load_current(delivery->folder, NULL, &difference);
    if (current && !binding_fits(delivery->model->trained, current->trained, &difference)) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: this model is for another binding than model %u: it %s",
                    delivery->request->surrogate, current->version, difference.text);
    }
    model_free(current);
}

static bool make_current(const struct delivery *delivery, struct error *error) {
    struct current current;
    struct error replaced;
    model_free(current_load(delivery->folder, 0, delivery->binding, &current, &replaced));
    return current.version == delivery->version ||
           current_choose(delivery->folder, delivery->version, delivery->binding, error);
}

static bool store(struct delivery *delivery, const struct model_source *source,
                  struct error *error) {
    compare_with_current(delivery);
    delivery->version = model_save_bytes(
        delivery->folder, (struct span){delivery->file.body, delivery->file.body_bytes},
        &delivery->is_new, error);
    if (delivery->version > 0 && delivery->is_new &&
        !source_write(delivery->folder, delivery->version, &delivery->digest, source, error)) {
        log_message(PHASM_LOG_ERROR, "%s: warning: where it came from was not noted: %s",
                    delivery->request->surrogate, error->text);
    }
    return delivery->version > 0 && make_current(delivery, error);
}

static bool announce(const struct delivery *delivery, const struct model_source *source,
                     struct error *error) {
    const struct request *request = delivery->request;
    const struct model_module *module = &delivery->model->module;
    log_message(PHASM_LOG_INFO, "%s: version %u of \"%s\" at %s %s model %u, which is current",
                request->surrogate, source->version, source->name, source->server,
                delivery->is_new ? "is now" : "was already", delivery->version);
    if (module->file.bytes) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: model %u holds %s code, which was not run to verify it; whatever "
                    "uses the model may run it with your rights",
                    request->surrogate, delivery->version, torch_kind_name(module->file.kind));
    }
    options_warn_of_pin(request->invocation, request->surrogate, delivery->version);
    if (!request->invocation->values[JSON]) {
        return true;
    }
    struct json_writer writer = remote_result(request->surrogate, delivery->version, source,
                                              &delivery->digest, delivery->is_new);
    json_add_bool(&writer, writer.root, "holds_code", module->file.bytes != NULL);
    return output_json(&writer, error);
}

static bool pull(struct mlflow *mlflow, const void *context, struct error *error) {
    const struct request *request = context;
    const struct mlflow_reference *wanted = &request->reference;
    struct delivery delivery = {
        request,
        .folder = text_format("%s/%s", request->invocation->directory, request->surrogate)};
    bool done =
        (delivery.folder || FAIL_MEMORY(error)) &&
        folder_binding_if_any(delivery.folder, &delivery.binding, error) &&
        mlflow_find(mlflow, wanted, &delivery.remote, error) &&
        mlflow_download(mlflow, wanted->name, delivery.remote.number, &delivery.file, error) &&
        verify(&delivery, error);
    struct model_source source = {mlflow->servers[MLFLOW_REGISTRY].url, wanted->name,
                                  delivery.remote.number, wanted->alias};
    done = done && store(&delivery, &source, error) && announce(&delivery, &source, error);
    model_free(delivery.model);
    http_reply_release(&delivery.file);
    binding_free(delivery.binding);
    free(delivery.folder);
    return done;
}

static bool read_choice(const char *word, struct mlflow_reference *reference, struct error *error) {
    struct span all = span_of(word);
    size_t lead = word[0] == 'v' || word[0] == 'V';
    reference->number = settings_parse_version((struct span){word + lead, all.length - lead});
    reference->alias = reference->number > 0 || span_is(all, "latest") ? NULL : word;
    return !reference->alias || mlflow_check_alias(word, error);
}

static bool read_request(const struct invocation *invocation, struct request *request,
                         struct error *error) {
    if (invocation->argument_count == 0) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "name a model, as NAME, NAME@alias or NAME@3");
    }
    const char *word = invocation->arguments[0];
    const char *at = strchrnul(word, '@');
    *request = (struct request){invocation, .reference.name = request->surrogate};
    snprintf(request->surrogate, sizeof request->surrogate, "%.*s", (int)(at - word), word);
    return binding_check_name(request->surrogate, error) &&
           remote_read_text(invocation, REGISTERED_NAME, &request->reference.name, error) &&
           (!*at || read_choice(at + 1, &request->reference, error));
}

static enum status run(const struct invocation *invocation) {
    struct request request;
    struct error error;
    return read_request(invocation, &request, &error)
               ? remote_run(request.surrogate, pull, &request)
               : options_refuse(invocation->command, &error);
}

const struct command pull_command = {
    .name = "pull",
    .arguments = "NAME[@ALIAS | @VERSION]",
    .most_arguments = 1,
    .placeholders = {.first = "NAME"},
    .summary = "fetch a model from MLflow, and make it current",
    .description =
        "Takes the latest version unless one is named. It must have the checksum that was\n"
        "registered, load, fit the binding and keep its promise.\n" REMOTE_HELP,
    .options = options,
    .option_count = OPTION_COUNT,
    .run = run,
};
