/* The report's figures as JSON. Keys may be added within a version, and never change meaning. */
#include "report/report.h"

#include <stdlib.h>

#define FORMAT "phasm-report"
enum {
    FORMAT_VERSION = 1
};

static void add_errors(struct json_writer *writer, cJSON *parent, const char *key,
                       const struct error_summary *errors) {
    cJSON *object = json_add_object(writer, parent, key);
    json_add_count(writer, object, "calls", errors->calls);
    json_add_count(writer, object, "wrong", errors->wrong);
    if (errors->calls > 0) {
        json_add_number(writer, object, "median", errors->median);
        json_add_number(writer, object, "percentile_99", errors->percentile_99);
        json_add_number(writer, object, "worst", errors->worst);
    }
}

static void add_verdict(struct json_writer *writer, const struct report *report) {
    cJSON *check = json_add_object(writer, writer->root, "check");
    json_add_bool(writer, check, "passed", !report->failure[0]);
    json_add_number(writer, check, "min_answered", report->options.min_answered);
    if (report->failure[0]) {
        json_add_string(writer, check, "reason", report->failure);
    }
    cJSON *promise = json_add_object(writer, writer->root, "promise");
    json_add_number(writer, promise, "share", report->model->guard.promise);
    json_add_bool(writer, promise, "kept_in_training", report->model->guard.kept);
    if (report_advice(report)) {
        json_add_string(writer, promise, "advice", report_advice(report));
    }
}

static void add_calls(struct json_writer *writer, const struct report *report) {
    cJSON *rows = json_add_object(writer, writer->root, "rows");
    json_add_string(writer, rows, "kind", report_rows_names[report->options.rows]);
    json_add_count(writer, rows, "recorded", report->recorded);
    json_add_count(writer, rows, "judged", report->rows.count);
    json_add_count(writer, rows, "answered", report->answered);
    json_add_count(writer, rows, "wrong", report->wrong);
    cJSON *fallbacks = json_add_object(writer, writer->root, "fallbacks");
    for (enum fault fault = FAULT_FIRST; fault < FAULT_END; fault++) {
        if (report->fallbacks[fault] > 0) {
            json_add_count(writer, fallbacks, report_fallback_name(fault).key,
                           report->fallbacks[fault]);
        }
    }
}

static void add_outputs(struct json_writer *writer, const struct report *report) {
    cJSON *outputs = json_add_array(writer, writer->root, "outputs");
    for (size_t i = 0; i < report->output_count; i++) {
        const struct output_figures *output = &report->outputs[i];
        cJSON *entry = json_add_object(writer, outputs, NULL);
        json_add_string(writer, entry, "name", number_name(output->number).text);
        json_add_count(writer, entry, "calls", output->calls);
        json_add_count(writer, entry, "wrong", output->wrong);
        if (output->calls > 0) {
            json_add_number(writer, entry, "worst_in_tolerances", output->worst_in_tolerances);
        }
        if (output->measured > 0) {
            json_add_number(writer, entry, "tolerance", output->tolerance);
            json_add_number(writer, entry, "standard_deviation", output->deviation);
            json_add_number(writer, entry, "bias", output->bias);
            json_add_number(writer, entry, "rmse", output->rmse);
            json_add_number(writer, entry, "worst_error", output->worst);
        }
    }
}

static void add_worst_cases(struct json_writer *writer, const struct report *report) {
    size_t count = 0;
    struct number *numbers = numbers_list(report->parts.binding, SIDE_IN, &count);
    writer->failed |= !numbers;
    cJSON *cases = json_add_array(writer, writer->root, "worst_cases");
    for (size_t i = 0; numbers && i < report->worst_count; i++) {
        const struct worst_case *worst = &report->worst[i];
        cJSON *entry = json_add_object(writer, cases, NULL);
        json_add_number(writer, entry, "error", (double)worst->verdict.error);
        json_add_number(writer, entry, "score", (double)worst->verdict.score);
        json_add_string(writer, entry, "output", number_name(worst->output).text);
        json_add_number(writer, entry, "true", number_value(worst->output, worst->row));
        json_add_number(writer, entry, "predicted", worst->predicted);
        cJSON *inputs = json_add_object(writer, entry, "inputs");
        for (size_t k = 0; k < count; k++) {
            if (number_is_present(numbers[k], worst->row)) {
                json_add_number(writer, inputs, number_name(numbers[k]).text,
                                number_value(numbers[k], worst->row));
            }
        }
    }
    free(numbers);
}

static void add_alternatives(struct json_writer *writer, const struct report *report) {
    cJSON *points = json_add_array(writer, writer->root, "trade_off");
    for (size_t i = 0; i < TRADE_OFF_POINTS; i++) {
        cJSON *point = json_add_object(writer, points, NULL);
        json_add_number(writer, point, "multiple", trade_off_multiple(i));
        json_add_number(writer, point, "answered", report->answered_at[i]);
    }
    cJSON *fits = json_add_array(writer, writer->root, "baselines");
    for (size_t i = 0; i < report->baselines.count; i++) {
        const struct baseline *baseline = &report->baselines.fits[i];
        cJSON *fit = json_add_object(writer, fits, NULL);
        json_add_integer(writer, fit, "degree", baseline->degree);
        json_add_count(writer, fit, "terms", baseline->terms);
        json_add_count(writer, fit, "rows", report->baselines.rows);
        add_errors(writer, fit, "errors", &baseline->errors);
        json_add_bool(writer, fit, "would_do", baseline->would_do);
    }
}

void report_json(const struct report *report, struct json_writer *writer) {
    cJSON *root = json_add_object(writer, NULL, NULL);
    json_add_string(writer, root, "format", FORMAT);
    json_add_integer(writer, root, "version", FORMAT_VERSION);
    json_add_string(writer, root, "name", report->parts.binding->name);
    json_add_integer(writer, root, "model", report->options.version);
    add_verdict(writer, report);
    add_calls(writer, report);
    add_errors(writer, root, "errors", &report->errors);
    add_errors(writer, root, "unguarded_errors", &report->unguarded);
    add_outputs(writer, report);
    add_worst_cases(writer, report);
    add_alternatives(writer, report);
    cJSON *speed = json_add_object(writer, root, "speed");
    json_add_number(writer, speed, "audit_share", report->options.audit);
    json_add_number(writer, speed, "network_seconds", report->speed.network);
    if (report->speed.original > 0) {
        json_add_number(writer, speed, "original_seconds", report->speed.original);
        json_add_number(writer, speed, "expected_seconds", report->speed.expected);
    }
}
