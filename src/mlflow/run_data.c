/* Logs parameters and metrics in batches. A model's report comes from a file, so any key may be
 * missing. */
#include "mlflow/run_data.h"

#include "base/network.h"
#include "mlflow/calls.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* MLflow's limits. */
enum {
    MOST_IN_BATCH = 1000,
    MOST_KEY_BYTES = 250
};

struct batch {
    struct mlflow *mlflow;
    const struct mlflow_run *run;
    struct json_writer fields;
    cJSON *parameters;
    cJSON *metrics;
    size_t count;
    bool failed;
    struct error *error;
};

static void send_batch(struct batch *batch) {
    if (batch->count > 0) {
        struct mlflow_call call = {MLFLOW_TRACKING, "POST", "runs/log-batch", batch->fields};
        batch->failed = !mlflow_tell(batch->mlflow, call, batch->error);
        batch->count = 0;
    }
}

static bool make_room(struct batch *batch) {
    if (batch->count == MOST_IN_BATCH) {
        send_batch(batch);
    }
    if (!batch->failed && batch->count++ == 0) {
        batch->fields = MLFLOW_FIELDS("run_id", batch->run->id);
        batch->parameters = json_add_array(&batch->fields, batch->fields.root, "params");
        batch->metrics = json_add_array(&batch->fields, batch->fields.root, "metrics");
    }
    return !batch->failed;
}

static void add_parameter(struct batch *batch, const char *key, const char *value) {
    if (value && make_room(batch)) {
        mlflow_add_pair(&batch->fields, batch->parameters, key, value);
    }
}

static void add_metric(struct batch *batch, const char *key, double value, int64_t step) {
    if (isfinite(value) && make_room(batch)) {
        cJSON *metric = json_add_object(&batch->fields, batch->metrics, NULL);
        json_add_string(&batch->fields, metric, "key", key);
        json_add_number(&batch->fields, metric, "value", value);
        json_add_integer(&batch->fields, metric, "timestamp", batch->run->start_time);
        json_add_integer(&batch->fields, metric, "step", step);
    }
}

static void add_architecture(struct batch *batch, const struct model *model) {
    add_parameter(batch, "surrogate", model->trained->name);
    add_parameter(batch, "promise",
                  model->guard.unmeasured ? "unmeasured"
                                          : number_text(model->guard.promise).digits);
    if (model->module.file.bytes) {
        add_parameter(batch, "module", torch_kind_name(model->module.file.kind));
        add_parameter(batch, "module_file", model->module.origin.name);
    }
    if (model_needs_torch(&model->module)) {
        return;
    }
    const phasm_network *network = model->network;
    add_parameter(batch, "inputs", number_text((double)network_inputs(network)).digits);
    add_parameter(batch, "outputs", number_text((double)network_outputs(network)).digits);
    add_parameter(batch, "layers", number_text((double)network->layer_count - 1).digits);
    add_parameter(batch, "width", number_text((double)network->layers[0].outputs).digits);
    add_parameter(batch, "activation", activation_names[network->layers[0].activation]);
    add_parameter(batch, "parameters", number_text((double)network_parameters(network)).digits);
}

static void add_provenance(struct batch *batch, const cJSON *report) {
    static const char *const places[][2] = {{"training", "date"},    {"training", "phasm"},
                                            {"training", "backend"}, {"training", "device"},
                                            {"training", "seed"},    {"training", "steps"},
                                            {"training", "parent"},  {"rows", "training"},
                                            {"rows", "tuning"},      {"rows", "calibration"}};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const cJSON *part = cJSON_GetObjectItem(report, places[i][0]);
        double number = number_in(part, places[i][1]);
        char key[MOST_KEY_BYTES];
        snprintf(key, sizeof key, "%s.%s", places[i][0], places[i][1]);
        add_parameter(batch, key,
                      isnan(number) ? json_text_in(part, places[i][1])
                                    : number_text(number).digits);
    }
}

static void add_promise(struct batch *batch, const cJSON *report) {
    const cJSON *promise = cJSON_GetObjectItem(report, "promise");
    struct held_out held_out = model_held_out(report);
    add_metric(batch, "answered", held_out.answered, 0);
    add_metric(batch, "within_tolerance", held_out.within, 0);
    add_metric(batch, "wrong_at_most", number_in(promise, "wrong_at_most"), 0);
    add_metric(batch, "training_seconds",
               number_in(cJSON_GetObjectItem(report, "training"), "seconds"), 0);
}

/* MLflow takes few characters in a key. A name that had to change gets its place among the outputs
 * after a space, which keeps it apart from all others. */
static void add_output(struct batch *batch, const cJSON *output, size_t place) {
    static const char *const figures[] = {"rmse", "worst_error", "within_tolerance"};
    const char *name = json_text_in(output, "name");
    char plain[MOST_KEY_BYTES - 50];
    snprintf(plain, sizeof plain, "%s", name ? name : "");
    for (char *letter = plain; *letter; letter++) {
        if (!mlflow_is_word((char[]){*letter, '\0'})) {
            *letter = '_';
        }
    }
    for (size_t i = 0; name && i < COUNT_OF(figures); i++) {
        char key[MOST_KEY_BYTES];
        snprintf(key, sizeof key, strcmp(plain, name) == 0 ? "%s.%s" : "%s.%s %zu", figures[i],
                 plain, place);
        add_metric(batch, key, number_in(output, figures[i]), 0);
    }
}

static void add_curve(struct batch *batch, const cJSON *trial) {
    int64_t step = 0;
    const cJSON *curve = cJSON_GetObjectItem(trial, "curve");
    for (const cJSON *point = curve ? curve->child : NULL; point; point = point->next, step++) {
        add_metric(batch, "training_loss", cJSON_GetNumberValue(cJSON_GetArrayItem(point, 1)),
                   step);
        add_metric(batch, "tuning_loss", cJSON_GetNumberValue(cJSON_GetArrayItem(point, 2)), step);
    }
}

bool mlflow_log_model_data(struct mlflow *mlflow, const struct mlflow_run *run,
                           const struct model *model, struct error *error) {
    cJSON *report = model_parse_report(model);
    struct json root = {.value = report};
    struct batch batch = {.mlflow = mlflow, .run = run, .error = error};
    add_architecture(&batch, model);
    add_provenance(&batch, report);
    add_promise(&batch, report);
    struct json outputs = json_member(&root, "outputs");
    for (struct json output = json_first(&outputs); output.value; json_advance(&output)) {
        add_output(&batch, output.value, output.index + 1);
    }
    struct json trials = json_member(&root, "trials");
    for (struct json trial = json_first(&trials); trial.value; json_advance(&trial)) {
        if (cJSON_IsTrue(json_member(&trial, "chosen").value)) {
            add_curve(&batch, trial.value);
        }
    }
    send_batch(&batch);
    cJSON_Delete(report);
    return !batch.failed || FAIL_WITHIN(error, "cannot log the metrics: ");
}
