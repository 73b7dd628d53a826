/* A survey for people to read. A model's report comes from a file, so any key may be missing. */
#include "cli/info.h"

#include "base/network.h"
#include "cli/history.h"
#include "store/folder.h"
#include "store/notes.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* NaN if it is missing. */
static double report_number(const struct json *object, const char *key) {
    double value = 0;
    struct error unused;
    return json_number(json_member(object, key), &value, &unused) ? value : (double)NAN;
}

static const char *report_string(const struct json *object, const char *key) {
    const char *value = cJSON_GetStringValue(json_member(object, key).value);
    return value && text_is_printable(value) ? value : "?";
}

static double relative_error(const struct json *output) {
    double deviation = report_number(output, "standard_deviation");
    return deviation > 0 ? report_number(output, "rmse") / deviation : (double)NAN;
}

/* Rounded down, so that 100% means every call. */
static double percent(double share) {
    return floor(1000 * share + 1e-9) / 10;
}

void info_add_number(struct text *table, double value) {
    if (isnan(value)) {
        text_append(table, "-\t");
    } else {
        text_append(table, "%.3g\t", value);
    }
}

void info_add_share(struct text *table, double share, const char *end) {
    if (isnan(share)) {
        text_append(table, "-%s", end);
    } else {
        text_append(table, "%g%%%s", percent(share), end);
    }
}

static void add_totals(struct text *text, const struct capture_totals *totals) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    double size = (double)totals->bytes / 1024;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT_OF(units); unit++) {
        size /= 1024;
    }
    text_append(text, "%" PRIu64 " row%s in %zu file%s (%.1f %s)", totals->rows,
                totals->rows == 1 ? "" : "s", totals->files, totals->files == 1 ? "" : "s", size,
                units[unit]);
}

void info_add_network(struct text *text, const struct model *model) {
    const phasm_network *network = model->network;
    if (model_needs_torch(&model->module)) {
        text_append(text, "%s", torch_kind_name(model->module.file.kind));
        return;
    }
    text_append(text, "%zu", network_inputs(network));
    for (size_t i = 0; i < network->layer_count; i++) {
        text_append(text, "-%zu", network->layers[i].outputs);
    }
    text_append(text, " %s", activation_names[network->layers[0].activation]);
}

/* ---- One surrogate -------------------------------------------------------------------------- */

static void add_range(struct text *table, double low, double high) {
    /* Enough digits to tell the ends of a narrow range apart, such as one of dates. */
    double narrowness = low < high ? fmax(fabs(low), fabs(high)) / (high - low) : 1;
    int digits = 6 + (int)fmin(11, log10(fmax(narrowness, 1)));
    text_append(table, "%.*g to %.*g", digits, low, digits, high);
}

static const char *side_lead(const phasm_variable *variable, enum side side) {
    return side == SIDE_OUT && variable_has(variable, SIDE_IN) ? ", then " : "";
}

static void add_trained(struct text *table, const struct survey *survey,
                        const phasm_variable *variable) {
    for (enum side side = SIDE_IN; side < SIDE_COUNT; side++) {
        double low = 0;
        double high = 0;
        if (survey_range(survey, variable, side, &low, &high)) {
            text_append(table, "%s", side_lead(variable, side));
            add_range(table, low, high);
        }
    }
}

static void add_observed(struct text *table, const struct survey *survey,
                         const phasm_variable *variable) {
    for (enum side side = SIDE_IN; side < SIDE_COUNT; side++) {
        const struct summary_range *range = survey_observed(survey, variable, side);
        if (!range) {
            continue;
        }
        text_append(table, "%s", side_lead(variable, side));
        if (range->low <= range->high) {
            add_range(table, range->low, range->high);
        }
        if (range->not_finite > 0) {
            text_append(table, "%s%" PRIu64 " not finite", range->low <= range->high ? " and " : "",
                        range->not_finite);
        }
    }
}

static void add_tolerance(struct text *table, const struct survey *survey,
                          const phasm_variable *variable) {
    struct tolerance tolerance;
    if (!survey_tolerance(survey, variable, &tolerance)) {
        return;
    }
    text_append(table, "%.3g", tolerance.absolute);
    if (tolerance.largest_absolute > tolerance.absolute) {
        text_append(table, " to %.3g", tolerance.largest_absolute);
    }
    if (tolerance.relative > 0) {
        text_append(table, " + %.3g%%", 100 * tolerance.relative);
    }
    text_append(table, "%s", variable->has_tolerance ? "" : " (from training)");
}

static bool print_variables(const struct survey *survey, struct error *error) {
    bool trained = survey->model && !survey->model_failed;
    bool observed = survey->summary.ranges != NULL;
    struct text table = {0};
    text_append(&table, "\nVariable\tDirection\tType\tShape\tTolerance%s%s\n",
                trained ? "\tTrained range" : "", observed ? "\tObserved range" : "");
    for (size_t i = 0; i < survey->binding->variable_count; i++) {
        const phasm_variable *variable = survey->binding->variables[i];
        text_append(&table, "%s\t%s%s%s\t%s\t%s\t", variable->name,
                    direction_names[variable->direction], variable->is_fixed ? ", fixed" : "",
                    variable->is_status ? ", status" : "", type_names[variable->type],
                    variable_shape(variable).text);
        add_tolerance(&table, survey, variable);
        text_append(&table, "%s", trained ? "\t" : "");
        add_trained(&table, survey, variable);
        text_append(&table, "%s", observed ? "\t" : "");
        add_observed(&table, survey, variable);
        text_append(&table, "\n");
    }
    return output_table(&table, error);
}

static void add_side_of_law(struct text *table, const struct law *law, enum side side) {
    const char *lead = "";
    for (const struct law_term *term = law->terms; term < law->terms + law->term_count; term++) {
        const phasm_variable *variable = term->variable;
        if (!variable_has(variable, side)) {
            continue;
        }
        text_append(table, "%s", lead);
        if (term->weight_count == 1 && term->weights[0] != 1) {
            text_append(table, "%g ", term->weights[0]);
        }
        const char *sum = term->weight_count > 1 ? "weighted sum("
                          : variable->count > 1  ? "sum("
                                                 : "";
        text_append(table, "%s%s%s%s", sum, variable->name,
                    *side_lead(variable, side) ? ".out" : "", *sum ? ")" : "");
        lead = " + ";
    }
    if (side == SIDE_IN && (law->total != 0 || !*lead)) {
        text_append(table, "%s%g", lead, law->total);
    }
}

static void add_laws(struct text *table, const struct binding *binding) {
    for (size_t i = 0; i < binding->law_count; i++) {
        text_append(table, "%s\t%s: ", i == 0 ? "Laws:" : "", binding->laws[i].name);
        add_side_of_law(table, &binding->laws[i], SIDE_OUT);
        text_append(table, " = ");
        add_side_of_law(table, &binding->laws[i], SIDE_IN);
        text_append(table, "\n");
    }
}

static void add_duration(struct text *text, const char *lead, double seconds) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    size_t unit = 0;
    for (; seconds < 1 && unit + 1 < COUNT_OF(units); unit++) {
        seconds *= 1000;
    }
    text_append(text, "%s%.*g %s", lead, seconds < 999 ? 3 : 6, seconds, units[unit]);
}

static void add_original(struct text *table, const struct summary *summary) {
    if (summary->timed_calls > 0) {
        add_duration(table, "Original:\t", summary_seconds_per_call(summary));
        add_duration(table, " a call (", summary->fastest);
        add_duration(table, " to ", summary->slowest);
        text_append(table, "), timed on %" PRIu64 " of %" PRIu64 " calls\n", summary->timed_calls,
                    summary->calls);
    }
}

static void add_answers(struct text *table, double calls, double answered, double wrong) {
    text_append(table, "answers %g%% of %.0f calls", percent(answered / calls), calls);
    if (answered > 0) {
        text_append(table, ", %g%% of those within tolerance",
                    percent((answered - wrong) / answered));
    }
    text_append(table, "\n");
}

static void add_validation(struct text *table, const struct validation *validation) {
    if (validation->read > 0) {
        text_append(table, "Validation:\t");
        add_totals(table, &validation->totals);
        text_append(table, "; it ");
        add_answers(table, (double)validation->read, (double)validation->answered,
                    (double)validation->wrong);
    }
}

static void add_current(struct text *table, const struct survey *survey) {
    static const char *const reasons[] = {[CURRENT_NEWEST] = "",
                                          [CURRENT_CHOSEN] = ", chosen by phasm use or pull,",
                                          [CURRENT_PINNED] = ", pinned by PHASM_MODEL_VERSION,"};
    const struct current *current = &survey->current;
    if (survey->model_failed) {
        text_append(table, "Current:\t%s\n", survey->model_error.text);
    } else if (survey->model) {
        text_append(table, "Current:\tmodel %u%s %s\n", current->version, reasons[current->reason],
                    survey->own_binding ? "fits the binding"
                                        : "has no " FOLDER_BINDING " to be checked against");
    } else {
        text_append(table, "Models:\tnone; %srun phasm train\n",
                    survey->captures.rows == 0 ? "capture calls, then " : "");
    }
    if (current->passed_over > 0) {
        text_append(
            table,
            "Passed over:\tmodel %u, which did not keep its promise; `phasm info %s/" FOLDER_MODELS
            "/%u" MODEL_ENDING "` says what would help\n",
            current->passed_over, survey->path, current->passed_over);
    }
}

static void add_folder(struct text *table, const struct survey *survey) {
    add_original(table, &survey->summary);
    text_append(table, "Captures:\t");
    add_totals(table, &survey->captures);
    if (survey->captures.passed_over > 0) {
        text_append(table, ", and %zu passed over", survey->captures.passed_over);
    }
    for (size_t i = 0; i < survey->aside_names.count; i++) {
        text_append(table, "\n%s\t", i == 0 ? "Set aside:" : "");
        add_totals(table, &survey->aside[i]);
        text_append(table, " in " FOLDER_SET_ASIDE "/%s", survey->aside_names.items[i]);
    }
    text_append(table, "\n");
    add_current(table, survey);
}

static void add_promise(struct text *table, const struct model *model, const struct json *report) {
    struct json promise = json_member(report, "promise");
    if (model->guard.unmeasured) {
        text_append(table,
                    "Promise:\tnone, since it was not measured; it answers within the bounds\n");
        return;
    }
    text_append(table, "Promise:\tthat %g%% of answered calls are within tolerance; %s\n",
                100 * model->guard.promise,
                model->guard.kept ? "kept" : "not kept, so the model answers nothing");
    if (model->guard.kept && report_number(&promise, "rows") > 0) {
        text_append(table, "Held out:\tit ");
        add_answers(table, report_number(&promise, "rows"), report_number(&promise, "answered"),
                    report_number(&promise, "wrong"));
    }
    if (json_member(&promise, "advice").value) {
        text_append(table, "Advice:\t%s\n", report_string(&promise, "advice"));
    }
}

static void add_refutation(struct text *table, const struct survey *survey) {
    if (survey->is_folder && note_exists(survey->path, note_refuted(survey->model->version))) {
        text_append(table, "Advice:\tit failed its audits after exploring; look for an input that "
                           "is not bound, then remove the captures and explore again\n");
    }
}

static void add_model(struct text *table, const struct model *model, const struct json *report) {
    text_append(table, "Network:\t");
    info_add_network(table, model);
    if (model_needs_torch(&model->module)) {
        text_append(table, ", which runs in libtorch\n");
    } else {
        text_append(table, ", %zu parameters\n", network_parameters(model->network));
    }
    if (model->module.file.bytes) {
        text_append(table, "From:\t%s, called as \"%s\"\n", model->module.origin.name,
                    convention_text(&model->module.file.convention).words);
    }
    struct json training = json_member(report, "training");
    struct json rows = json_member(report, "rows");
    if (cJSON_IsFalse(json_member(&training, "fine_tuned").value)) {
        text_append(table, "Imported:\t%s by phasm %s with %s\n", report_string(&training, "date"),
                    report_string(&training, "phasm"), report_string(&training, "backend"));
    } else if (training.value && rows.value) {
        text_append(table, "Trained:\t%s by phasm %s with %s on %s\n",
                    report_string(&training, "date"), report_string(&training, "phasm"),
                    report_string(&training, "backend"), report_string(&training, "device"));
        text_append(table, "\t%.0f rows and %.0f held out, %.0f steps in %.1f s%s, seed %.0f\n",
                    report_number(&rows, "training"),
                    report_number(&rows, "tuning") + report_number(&rows, "calibration"),
                    report_number(&training, "steps"), report_number(&training, "seconds"),
                    cJSON_IsTrue(json_member(&training, "interrupted").value) ? " (interrupted)"
                                                                              : "",
                    report_number(&training, "seed"));
    }
}

static bool print_errors(const struct json *report, struct error *error) {
    struct json outputs = json_member(report, "outputs");
    struct text table = {0};
    for (struct json output = json_first(&outputs); output.value; json_advance(&output)) {
        if (output.index == 0) {
            text_append(&table, "\nOutput\tHeld-out RMSE\tWorst error\tDeviation\t"
                                "RMSE/deviation\tWithin tolerance\n");
        }
        text_append(&table, "%s\t", report_string(&output, "name"));
        info_add_number(&table, report_number(&output, "rmse"));
        info_add_number(&table, report_number(&output, "worst_error"));
        info_add_number(&table, report_number(&output, "standard_deviation"));
        info_add_number(&table, relative_error(&output));
        info_add_share(&table, report_number(&output, "within_tolerance"), "\n");
    }
    return output_table(&table, error);
}

bool info_print(const struct survey *survey, struct error *error) {
    printf("%s (%s)\n", survey->name, survey->path);
    if (!print_variables(survey, error)) {
        return false;
    }
    cJSON *document = model_parse_report(survey->model);
    struct json report = {.value = document};
    struct text table = {0};
    text_append(&table, "%s",
                survey->is_folder || survey->model || survey->binding->law_count ? "\n" : "");
    add_laws(&table, survey->binding);
    if (survey->is_folder) {
        add_folder(&table, survey);
    }
    if (survey->model) {
        add_model(&table, survey->model, &report);
        add_promise(&table, survey->model, &report);
        add_refutation(&table, survey);
    }
    add_validation(&table, &survey->validation);
    bool printed =
        output_table(&table, error) && print_errors(&report, error) && history_print(survey, error);
    cJSON_Delete(document);
    return printed;
}

/* ---- The table of all ----------------------------------------------------------------------- */

double info_worst_relative_error(const struct model *model) {
    cJSON *document = model_parse_report(model);
    struct json report = {.value = document};
    struct json outputs = json_member(&report, "outputs");
    double worst = (double)NAN;
    for (struct json output = json_first(&outputs); output.value; json_advance(&output)) {
        worst = fmax(worst, relative_error(&output));
    }
    cJSON_Delete(document);
    return worst;
}

static const char *state_of(const struct survey *survey) {
    if (survey->binding_failed) {
        return "binding cannot be read";
    }
    if (survey->model_failed) {
        return survey->model ? "model does not fit the binding" : "model cannot be read";
    }
    if (survey->current.passed_over > 0) {
        return "ready, but a later model failed";
    }
    if (!survey->model) {
        return "not trained";
    }
    if (!survey_is_ready(survey)) {
        return "promise not kept";
    }
    return survey->model->guard.unmeasured ? "ready, not measured" : "ready";
}

void info_add_row(struct text *table, const struct survey *survey) {
    if (table->length == 0) {
        text_append(table, "Surrogate\tRows\tModel\tNetwork\tRMSE/deviation\tState\n");
    }
    text_append(table, "%s\t%" PRIu64 "\t", survey->name, survey->captures.rows);
    if (survey->model) {
        text_append(table, "%u\t", survey->model->version);
        info_add_network(table, survey->model);
    } else {
        text_append(table, "-\t-");
    }
    text_append(table, "\t");
    info_add_number(table, info_worst_relative_error(survey->model));
    text_append(table, "%s\n", state_of(survey));
}
