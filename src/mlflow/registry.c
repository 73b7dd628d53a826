/* The calls of the model registry. A reply leaves out empty lists, and gives a version as text. */
#include "mlflow/registry.h"

#include "base/settings.h"
#include "mlflow/artifacts.h"
#include "mlflow/calls.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_ALIAS_BYTES = 255
};

static bool is_all_digits(const char *text) {
    return text[0] && !text[strspn(text, "0123456789")];
}

bool mlflow_check_alias(const char *alias, struct error *error) {
    size_t length = strlen(alias);
    bool is_reserved = span_is((struct span){alias, length}, "latest") ||
                       is_all_digits(alias + (alias[0] == 'v' || alias[0] == 'V'));
    return (length <= MOST_ALIAS_BYTES && mlflow_is_word(alias) && !is_reserved) ||
           FAIL(
               error, PHASM_ERROR_ARGUMENT,
               "\"%.60s\" cannot be an alias; use letters, digits, '_' and '-', but not \"latest\" "
               "or a version such as 3 or v3",
               alias);
}

static unsigned number_of(const cJSON *version) {
    const char *text = json_text_in(version, "version");
    return text ? settings_parse_version(span_of(text)) : 0;
}

static bool read_version(const struct mlflow *mlflow, const cJSON *object,
                         struct mlflow_version *version, struct error *error) {
    *version = (struct mlflow_version){.number = number_of(object)};
    snprintf(version->digest.digits, sizeof version->digest.digits, "%s", mlflow_digest_in(object));
    (void)mlflow_read_id(object, "run_id", version->run);
    return version->number > 0 || mlflow_refuse_reply(mlflow, MLFLOW_REGISTRY, error);
}

static bool is_version_of(const cJSON *version, const struct mlflow_thing *thing) {
    const char *name = json_text_in(version, "name");
    return name && strcmp(name, thing->name) == 0 &&
           strcmp(mlflow_digest_in(version), thing->digest) == 0;
}

/* The highest in a list, among those that are `wanted` unless that is null. */
static const cJSON *highest_in(const cJSON *list, const struct mlflow_thing *wanted) {
    const cJSON *highest = NULL;
    for (const cJSON *version = list ? list->child : NULL; version; version = version->next) {
        if ((!wanted || is_version_of(version, wanted)) &&
            number_of(version) > number_of(highest)) {
            highest = version;
        }
    }
    return highest;
}

static struct mlflow_call call_to_get_model(const char *name) {
    return (struct mlflow_call){MLFLOW_REGISTRY, "GET", "registered-models/get",
                                MLFLOW_FIELDS("name", name)};
}

static struct mlflow_call call_to_find(const struct mlflow_reference *reference) {
    const char *name = reference->name;
    if (reference->alias) {
        return (struct mlflow_call){MLFLOW_REGISTRY, "GET", "registered-models/alias",
                                    MLFLOW_FIELDS("name", name, "alias", reference->alias)};
    }
    if (reference->number > 0) {
        struct number_text number = number_text(reference->number);
        return (struct mlflow_call){MLFLOW_REGISTRY, "GET", "model-versions/get",
                                    MLFLOW_FIELDS("name", name, "version", number.digits)};
    }
    return call_to_get_model(name);
}

/* A missing alias is an invalid parameter to MLflow, and so is one of a missing model. */
static bool explain_missing(const struct mlflow *mlflow, struct error *error) {
    const char *code = mlflow->failure.code;
    if (strcmp(code, "RESOURCE_DOES_NOT_EXIST") == 0 ||
        strcmp(code, "INVALID_PARAMETER_VALUE") == 0) {
        struct error cause = *error;
        error_set(error, cause.result, "%s; check the spelling, or `phasm push` it first",
                  cause.text);
    }
    return false;
}

bool mlflow_find(struct mlflow *mlflow, const struct mlflow_reference *reference,
                 struct mlflow_version *version, struct error *error) {
    cJSON *reply = mlflow_ask(mlflow, call_to_find(reference), error);
    if (!reply) {
        return explain_missing(mlflow, error);
    }
    const cJSON *model = cJSON_GetObjectItem(reply, "registered_model");
    const cJSON *object = model ? highest_in(cJSON_GetObjectItem(model, "latest_versions"), NULL)
                                : cJSON_GetObjectItem(reply, "model_version");
    bool found = model && !object
                     ? FAIL(error, PHASM_ERROR_FILE,
                            "\"%.200s\" has no versions; `phasm push` one first", reference->name)
                     : read_version(mlflow, object, version, error);
    cJSON_Delete(reply);
    return found;
}

static const cJSON *pick_model(const cJSON *reply, const struct mlflow_thing *thing) {
    (void)thing;
    return cJSON_GetObjectItem(reply, "registered_model");
}

static const cJSON *pick_version(const cJSON *reply, const struct mlflow_thing *thing) {
    const cJSON *created = cJSON_GetObjectItem(reply, "model_version");
    return created ? created : highest_in(cJSON_GetObjectItem(reply, "model_versions"), thing);
}

/* The name is compared here, since MLflow's filters have no way to quote every one. */
static bool ensure_version(struct mlflow *mlflow, const char *name, const struct sha256 *digest,
                           struct mlflow_call create, struct mlflow_version *version,
                           struct error *error) {
    char filter[sizeof MLFLOW_DIGEST_FILTER + sizeof digest->digits];
    snprintf(filter, sizeof filter, MLFLOW_DIGEST_FILTER, digest->digits);
    struct mlflow_thing thing = {{MLFLOW_REGISTRY, "GET", "model-versions/search",
                                  MLFLOW_FIELDS("filter", filter, "max_results", "1000")},
                                 create,
                                 pick_version,
                                 name,
                                 digest->digits};
    cJSON *found = NULL;
    *version = (struct mlflow_version){0};
    bool done = mlflow_ensure(mlflow, thing, &found, error) &&
                (!found || read_version(mlflow, found, version, error));
    cJSON_Delete(found);
    return done;
}

bool mlflow_find_by_digest(struct mlflow *mlflow, const char *name, const struct sha256 *digest,
                           struct mlflow_version *version, struct error *error) {
    return ensure_version(mlflow, name, digest, (struct mlflow_call){0}, version, error);
}

static bool ensure_model(struct mlflow *mlflow, const char *name, struct error *error) {
    struct mlflow_thing thing = {
        call_to_get_model(name),
        {MLFLOW_REGISTRY, "POST", "registered-models/create", MLFLOW_FIELDS("name", name)},
        .pick = pick_model};
    cJSON *found = NULL;
    bool done = mlflow_ensure(mlflow, thing, &found, error);
    cJSON_Delete(found);
    return done;
}

static struct mlflow_call call_to_create(const char *name, const struct mlflow_run *run,
                                         const struct sha256 *digest) {
    char *source = text_format("%s/" MLFLOW_MODEL_FOLDER, run->artifact_uri);
    struct json_writer fields =
        MLFLOW_FIELDS("name", name, "run_id", run->id, "source", source ? source : "");
    mlflow_add_pair(&fields, json_add_array(&fields, fields.root, "tags"), MLFLOW_DIGEST_TAG,
                    digest->digits);
    fields.failed |= !source;
    free(source);
    return (struct mlflow_call){MLFLOW_REGISTRY, "POST", "model-versions/create", fields};
}

bool mlflow_register(struct mlflow *mlflow, const char *name, const struct mlflow_run *run,
                     const struct sha256 *digest, struct mlflow_version *version,
                     struct error *error) {
    return (ensure_model(mlflow, name, error) &&
            ensure_version(mlflow, name, digest, call_to_create(name, run, digest), version,
                           error)) ||
           FAIL_WITHIN(error, "cannot register \"%.100s\": ", name);
}

bool mlflow_set_alias(struct mlflow *mlflow, const char *name, const char *alias, unsigned version,
                      struct error *error) {
    struct number_text number = number_text(version);
    struct mlflow_call call = {
        MLFLOW_REGISTRY, "POST", "registered-models/alias",
        MLFLOW_FIELDS("name", name, "alias", alias, "version", number.digits)};
    return mlflow_tell(mlflow, call, error) ||
           FAIL_WITHIN(error, "version %u is registered, but did not get its alias: ", version);
}
