/* A survey as JSON. docs/command.md lists the keys. */
#include "cli/info.h"

#include "base/network.h"
#include "cli/history.h"
#include "store/shard_format.h"

static void add_range(struct json_writer *writer, cJSON *parent, const char *key, double low,
                      double high) {
    cJSON *range = json_add_array(writer, parent, key);
    json_add_number(writer, range, NULL, low);
    json_add_number(writer, range, NULL, high);
}

static void add_observed(struct json_writer *writer, cJSON *parent, const char *key,
                         const struct summary_range *range) {
    cJSON *observed = json_add_object(writer, parent, key);
    if (range->low <= range->high) {
        add_range(writer, observed, "range", range->low, range->high);
    }
    json_add_integer(writer, observed, "not_finite", (int64_t)range->not_finite);
}

static void add_variable(struct json_writer *writer, cJSON *entry, const struct survey *survey,
                         const phasm_variable *variable) {
    static const char *const range_keys[SIDE_COUNT] = {"input_range", "output_range"};
    static const char *const observed_keys[SIDE_COUNT] = {"observed_input", "observed_output"};
    json_add_string(writer, entry, "name", variable->name);
    json_add_string(writer, entry, "direction", direction_names[variable->direction]);
    json_add_string(writer, entry, "type", type_names[variable->type]);
    cJSON *shape = json_add_array(writer, entry, "shape");
    for (size_t axis = 0; axis < variable->rank; axis++) {
        json_add_integer(writer, shape, NULL, (int64_t)variable->shape[axis]);
    }
    for (enum side side = SIDE_IN; side < SIDE_COUNT; side++) {
        double low = 0;
        double high = 0;
        if (survey_range(survey, variable, side, &low, &high)) {
            add_range(writer, entry, range_keys[side], low, high);
        }
        const struct summary_range *observed = survey_observed(survey, variable, side);
        if (observed) {
            add_observed(writer, entry, observed_keys[side], observed);
        }
    }
    struct tolerance tolerance;
    if (survey_tolerance(survey, variable, &tolerance)) {
        cJSON *object = json_add_object(writer, entry, "tolerance");
        add_range(writer, object, "absolute", tolerance.absolute, tolerance.largest_absolute);
        json_add_number(writer, object, "relative", tolerance.relative);
        json_add_bool(writer, object, "declared", variable->has_tolerance);
    }
}

static void add_laws(struct json_writer *writer, cJSON *object, const struct binding *binding) {
    cJSON *laws = json_add_array(writer, object, "laws");
    for (const struct law *law = binding->laws; law < binding->laws + binding->law_count; law++) {
        cJSON *entry = json_add_object(writer, laws, NULL);
        json_add_string(writer, entry, "name", law->name);
        cJSON *weights = json_add_object(writer, entry, "weights");
        for (size_t i = 0; i < law->term_count; i++) {
            cJSON *list = json_add_array(writer, weights, law->terms[i].variable->name);
            for (size_t k = 0; k < law->terms[i].weight_count; k++) {
                json_add_number(writer, list, NULL, law->terms[i].weights[k]);
            }
        }
        json_add_number(writer, entry, "total", law->total);
    }
}

static void add_original(struct json_writer *writer, cJSON *object, const struct summary *summary) {
    json_add_integer(writer, object, "calls", (int64_t)summary->calls);
    json_add_integer(writer, object, "timed_calls", (int64_t)summary->timed_calls);
    if (summary->timed_calls > 0) {
        json_add_number(writer, object, "mean_seconds", summary_seconds_per_call(summary));
        json_add_number(writer, object, "fastest_seconds", summary->fastest);
        json_add_number(writer, object, "slowest_seconds", summary->slowest);
    }
}

static void add_totals(struct json_writer *writer, cJSON *object,
                       const struct capture_totals *totals) {
    json_add_integer(writer, object, "rows", (int64_t)totals->rows);
    json_add_integer(writer, object, "files", (int64_t)totals->files);
    json_add_integer(writer, object, "bytes", (int64_t)totals->bytes);
    json_add_integer(writer, object, "passed_over", (int64_t)totals->passed_over);
}

static void add_folder(struct json_writer *writer, cJSON *object, const struct survey *survey) {
    add_totals(writer, json_add_object(writer, object, "captures"), &survey->captures);
    cJSON *aside = json_add_array(writer, object, "set_aside");
    for (size_t i = 0; i < survey->aside_names.count; i++) {
        cJSON *entry = json_add_object(writer, aside, NULL);
        json_add_string(writer, entry, "fingerprint", survey->aside_names.items[i]);
        add_totals(writer, entry, &survey->aside[i]);
    }
    cJSON *versions = json_add_array(writer, object, "versions");
    for (size_t i = 0; i < survey->versions.count; i++) {
        json_add_integer(writer, versions, NULL, survey->versions.numbers[i]);
    }
    history_add_json(writer, object, survey);
    json_add_bool(writer, object, "ready", survey_is_ready(survey));
    add_original(writer, json_add_object(writer, object, "original"), &survey->summary);
    const struct validation *validation = &survey->validation;
    cJSON *validated = json_add_object(writer, object, "validation");
    add_totals(writer, validated, &validation->totals);
    json_add_integer(writer, validated, "read", (int64_t)validation->read);
    json_add_integer(writer, validated, "answered", (int64_t)validation->answered);
    json_add_integer(writer, validated, "wrong", (int64_t)validation->wrong);
}

static void add_network(struct json_writer *writer, cJSON *object, const phasm_network *network) {
    cJSON *widths = json_add_array(writer, object, "widths");
    cJSON *activations = json_add_array(writer, object, "activations");
    json_add_integer(writer, widths, NULL, (int64_t)network_inputs(network));
    for (size_t i = 0; i < network->layer_count; i++) {
        json_add_integer(writer, widths, NULL, (int64_t)network->layers[i].outputs);
        json_add_string(writer, activations, NULL, activation_names[network->layers[i].activation]);
    }
    json_add_integer(writer, object, "parameters", (int64_t)network_parameters(network));
}

static void add_module(struct json_writer *writer, cJSON *object,
                       const struct model_module *module) {
    json_add_string(writer, object, "kind", torch_kind_name(module->file.kind));
    json_add_string(writer, object, "name", module->origin.name);
    json_add_string(writer, object, "convention", convention_text(&module->file.convention).words);
    json_add_bool(writer, object, "lowered", module->lowered);
}

static void add_model(struct json_writer *writer, cJSON *object, const struct model *model) {
    if (model->version > 0) {
        json_add_integer(writer, object, "version", model->version);
    }
    if (!model_needs_torch(&model->module)) {
        add_network(writer, object, model->network);
    }
    if (model->module.file.bytes) {
        add_module(writer, json_add_object(writer, object, "module"), &model->module);
    }
    json_add_number(writer, object, "promise", model->guard.promise);
    json_add_bool(writer, object, "measured", !model->guard.unmeasured);
    json_add_bool(writer, object, "promise_kept", model->guard.kept && !model->guard.unmeasured);
    output_embed(writer, object, "report", model->report);
}

void info_add_json(struct json_writer *writer, cJSON *object, const struct survey *survey) {
    json_add_string(writer, object, "name", survey->name);
    json_add_string(writer, object, "path", survey->path);
    const struct binding *binding = survey->binding;
    if (binding) {
        json_add_string(writer, object, "fingerprint",
                        fingerprint_text(binding->fingerprint).digits);
        cJSON *variables = json_add_array(writer, object, "variables");
        for (size_t i = 0; i < binding->variable_count; i++) {
            add_variable(writer, json_add_object(writer, variables, NULL), survey,
                         binding->variables[i]);
        }
        add_laws(writer, object, binding);
    }
    if (survey->is_folder) {
        add_folder(writer, object, survey);
    }
    if (survey->model) {
        add_model(writer, json_add_object(writer, object, "model"), survey->model);
    }
    if (survey->binding_failed) {
        json_add_string(writer, object, "binding_error", survey->binding_error.text);
    }
    if (survey->model_failed) {
        json_add_string(writer, object, "model_error", survey->model_error.text);
    }
}
