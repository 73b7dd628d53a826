/* The calls that find, start and end a run. */
#include "mlflow/tracking.h"

#include "base/clock.h"
#include "mlflow/calls.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

bool mlflow_is_word(const char *text) {
    static const char allowed[] =
        "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-_";
    return text && text[0] && !text[strspn(text, allowed)];
}

bool mlflow_read_id(const cJSON *object, const char *key, char id[MLFLOW_ID_BYTES]) {
    const char *text = json_text_in(object, key);
    bool valid = mlflow_is_word(text) && strlen(text) < MLFLOW_ID_BYTES;
    if (valid) {
        snprintf(id, MLFLOW_ID_BYTES, "%s", text);
    }
    return valid;
}

static int64_t milliseconds_now(void) {
    return (int64_t)(clock_nanoseconds_of(CLOCK_REALTIME) / 1000000);
}

static const cJSON *pick_experiment(const cJSON *reply, const struct mlflow_thing *thing) {
    (void)thing;
    const cJSON *found = cJSON_GetObjectItem(reply, "experiment");
    return found ? found : reply;
}

bool mlflow_ensure_experiment(struct mlflow *mlflow, const char *name, char id[MLFLOW_ID_BYTES],
                              struct error *error) {
    struct mlflow_thing thing = {
        {MLFLOW_TRACKING, "GET", "experiments/get-by-name", MLFLOW_FIELDS("experiment_name", name)},
        {MLFLOW_TRACKING, "POST", "experiments/create", MLFLOW_FIELDS("name", name)},
        .pick = pick_experiment};
    cJSON *found = NULL;
    bool done = mlflow_ensure(mlflow, thing, &found, error) &&
                (mlflow_read_id(found, "experiment_id", id) ||
                 mlflow_refuse_reply(mlflow, MLFLOW_TRACKING, error));
    const char *stage = json_text_in(found, "lifecycle_stage");
    if (done && stage && strcmp(stage, "deleted") == 0) {
        done = FAIL(error, PHASM_ERROR_FILE, "it was deleted; restore it, or give --experiment");
    }
    cJSON_Delete(found);
    return done || FAIL_WITHIN(error, "cannot use the experiment \"%.100s\": ", name);
}

static const cJSON *pick_run(const cJSON *reply, const struct mlflow_thing *thing) {
    const cJSON *found = cJSON_GetArrayItem(cJSON_GetObjectItem(reply, "runs"), 0);
    bool is_it = strcmp(mlflow_digest_in(cJSON_GetObjectItem(found, "data")), thing->digest) == 0;
    return cJSON_GetObjectItem(is_it ? found : cJSON_GetObjectItem(reply, "run"), "info");
}

static struct mlflow_call call_to_search(const char *experiment, const struct sha256 *digest) {
    char filter[sizeof MLFLOW_DIGEST_FILTER + sizeof digest->digits];
    snprintf(filter, sizeof filter, MLFLOW_DIGEST_FILTER, digest->digits);
    struct json_writer fields = MLFLOW_FIELDS("filter", filter);
    json_add_string(&fields, json_add_array(&fields, fields.root, "experiment_ids"), NULL,
                    experiment);
    json_add_integer(&fields, fields.root, "max_results", 1);
    return (struct mlflow_call){MLFLOW_TRACKING, "POST", "runs/search", fields};
}

static struct mlflow_call call_to_start(const char *experiment, const char *title,
                                        const struct sha256 *digest) {
    struct json_writer fields = MLFLOW_FIELDS("experiment_id", experiment, "run_name", title);
    json_add_integer(&fields, fields.root, "start_time", milliseconds_now());
    cJSON *tags = json_add_array(&fields, fields.root, "tags");
    mlflow_add_pair(&fields, tags, MLFLOW_DIGEST_TAG, digest->digits);
    mlflow_add_pair(&fields, tags, "mlflow.source.name", "phasm push");
    return (struct mlflow_call){MLFLOW_TRACKING, "POST", "runs/create", fields};
}

static bool read_run(const struct mlflow *mlflow, const cJSON *object, struct mlflow_run *run,
                     struct error *error) {
    struct json info = {.value = object};
    const char *uri = json_text_in(object, "artifact_uri");
    if (!uri || !mlflow_read_id(object, "run_id", run->id) ||
        !json_integer(json_member(&info, "start_time"), &run->start_time, error)) {
        return mlflow_refuse_reply(mlflow, MLFLOW_TRACKING, error);
    }
    run->artifact_uri = strdup(uri);
    return run->artifact_uri || FAIL_MEMORY(error);
}

bool mlflow_ensure_run(struct mlflow *mlflow, const char *experiment, const char *title,
                       const struct sha256 *digest, struct mlflow_run *run, struct error *error) {
    *run = (struct mlflow_run){0};
    struct mlflow_thing thing = {call_to_search(experiment, digest),
                                 call_to_start(experiment, title, digest), pick_run, NULL,
                                 digest->digits};
    cJSON *found = NULL;
    bool done = mlflow_ensure(mlflow, thing, &found, error) && read_run(mlflow, found, run, error);
    cJSON_Delete(found);
    return done || FAIL_WITHIN(error, "cannot start a run: ");
}

static bool end_run(struct mlflow *mlflow, const struct mlflow_run *run, const char *status,
                    struct error *error) {
    struct json_writer fields = MLFLOW_FIELDS("run_id", run->id, "status", status);
    json_add_integer(&fields, fields.root, "end_time", milliseconds_now());
    return mlflow_tell(mlflow, (struct mlflow_call){MLFLOW_TRACKING, "POST", "runs/update", fields},
                       error);
}

bool mlflow_finish_run(struct mlflow *mlflow, const struct mlflow_run *run, struct error *error) {
    return end_run(mlflow, run, "FINISHED", error) || FAIL_WITHIN(error, "cannot end the run: ");
}

void mlflow_abandon_run(struct mlflow *mlflow, const struct mlflow_run *run) {
    struct mlflow impatient = *mlflow;
    impatient.settings.retries = 0;
    struct error less_important;
    (void)end_run(&impatient, run, "FAILED", &less_important);
}
