/* Loads a model and its rows, and works out the figures that the page and the JSON share. */
#include "report/report.h"

#include "answer/adopt.h"
#include "base/network.h"
#include "store/captures.h"
#include "store/current.h"
#include "store/summary.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const report_rows_names[REPORT_ANY_ROWS] = {"validation", "held-out"};

/* Past these an even sample is judged, which bounds memory and time. */
enum {
    MOST_ROWS = 1000000,
    MOST_MODULE_ROWS = 50000,
    MOST_BYTES = 1 << 27
};
#define MOST_MULTIPLICATIONS 2e10

struct fallback_name report_fallback_name(enum fault fault) {
    static const struct fallback_name names[FAULT_END] = {
        [FAULT_NO_MODEL] = {"promise_not_kept", "The model did not earn its promise in training"},
        [FAULT_BOUNDS] = {"bounds", "An input is outside its declared bounds"},
        [FAULT_RANGE] = {"range", "An input is outside the trained range"},
        [FAULT_INPUT_NOT_FINITE] = {"input_not_finite", "An input is NaN or infinite"},
        [FAULT_OUTPUT_NOT_FINITE] = {"output_not_finite", "The network gave NaN or infinity"},
        [FAULT_OUTPUT_UNFIT] = {"output_unfit", "The network's result cannot be used"},
        [FAULT_LENGTH] = {"length", "A length is out of range"},
        [FAULT_CATEGORY] = {"category", "A category that training never saw"},
        [FAULT_FIXED] = {"fixed", "A fixed variable has another value"},
        [FAULT_ALIASING] = {"aliasing", "Buffers overlap in a way that training never saw"},
        [FAULT_UNCERTAIN] = {"uncertain", "The guard is uncertain"},
    };
    return names[fault].key ? names[fault] : (struct fallback_name){"other", "Another reason"};
}

/* Why the call in a row goes to the original, if it does. */
static enum fault report_fallback(const struct report *report, size_t row) {
    struct verdict verdict = report->verdicts.each[row];
    return !report->model->guard.kept     ? FAULT_NO_MODEL
           : verdict.fault                ? verdict.fault
           : verdict_is_answered(verdict) ? FAULT_NONE
                                          : FAULT_UNCERTAIN;
}

bool report_describes(const struct report *report, size_t row) {
    return !(report->answered > 0 ? report_fallback(report, row)
                                  : report->verdicts.each[row].fault);
}

const char *report_advice(const struct report *report) {
    const cJSON *promise = cJSON_GetObjectItem(report->training, "promise");
    return cJSON_GetStringValue(cJSON_GetObjectItem(promise, "advice"));
}

static bool load_model(const char *folder, struct report *report, struct error *error) {
    struct current current;
    struct model *model = current_load(folder, report->options.version, NULL, &current, error);
    if (!model) {
        return false;
    }
    current_warn(model->trained->name, &current);
    report->model = model;
    report->options.version = model->version;
    if (model->guard.unmeasured) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "model %u has no promise to be judged by; capture a few thousand calls, and "
                    "import it again",
                    model->version);
    }
    if (model_needs_torch(&model->module) &&
        !(report->running =
              adopt_open(&model->module, model->codec, report->options.place, error))) {
        return false;
    }
    report->parts = model_parts_of(model, model->trained);
    report->parts.running = report->running;
    report->training = json_parse(model->report, strlen(model->report), error);
    return report->training != NULL;
}

static bool read_kind(const char *folder, enum report_rows rows, struct report *report,
                      struct error *error) {
    const struct binding *binding = report->parts.binding;
    enum shard_kind kind = rows == REPORT_VALIDATION ? SHARD_VALIDATION : SHARD_HELD_OUT;
    size_t row_bytes = shard_row_bytes(binding, kind);
    double most = fmin(MOST_ROWS, MOST_BYTES / (double)row_bytes);
    most = fmin(most, report->running ? MOST_MODULE_ROWS
                                      : MOST_MULTIPLICATIONS /
                                            (double)network_parameters(report->parts.network));
    struct captures captures;
    free((void *)report->rows.rows);
    bool read = captures_read_of_model(folder, binding, kind, report->options.version,
                                       (size_t)ceil(most) * row_bytes, &captures, error);
    report->rows = (struct row_list){captures.rows, row_bytes, NULL, captures.count};
    report->recorded = captures.totals.rows;
    report->options.rows = rows;
    return read;
}

static bool read_rows(const char *folder, struct report *report, struct error *error) {
    enum report_rows wanted = report->options.rows;
    if (wanted != REPORT_HELD_OUT && !read_kind(folder, REPORT_VALIDATION, report, error)) {
        return false;
    }
    if (wanted != REPORT_VALIDATION && report->rows.count == 0 &&
        !read_kind(folder, REPORT_HELD_OUT, report, error)) {
        return false;
    }
    return report->rows.count > 0 ||
           FAIL(error, PHASM_ERROR_ARGUMENT, "model %u has no %s rows to be judged on; %s",
                report->options.version,
                wanted == REPORT_ANY_ROWS ? "validation or held-out" : report_rows_names[wanted],
                wanted != REPORT_HELD_OUT && report->model->guard.kept
                    ? "run the program with PHASM_CALL_MODE=validate"
                    : "train again, which keeps held-out rows");
}

static bool tally(struct report *report) {
    size_t count = report->rows.count;
    const struct verdict *verdicts = report->verdicts.each;
    struct ranked *errors = calloc(count, sizeof *errors);
    report->described = report->rows;
    report->described.indices = calloc(count, sizeof(uint32_t));
    if (!errors || !report->described.indices) {
        free(errors);
        return false;
    }
    size_t with_result = 0;
    for (size_t i = 0; i < count; i++) {
        enum fault fallback = report_fallback(report, i);
        report->fallbacks[fallback] += fallback != FAULT_NONE;
        report->answered += !fallback;
        report->wrong += !fallback && verdicts[i].error > 1;
        if (!verdicts[i].fault) {
            errors[with_result++] = (struct ranked){(double)verdicts[i].error, i};
        }
    }
    report->unguarded = summarize_errors(errors, with_result);
    size_t described = 0;
    for (size_t i = 0; i < with_result; i++) {
        if (report_describes(report, errors[i].index)) {
            errors[described++] = errors[i];
        }
    }
    report->errors = summarize_errors(errors, described);
    report->described.count = described;
    for (size_t i = 0; i < described; i++) {
        report->described.indices[i] = (uint32_t)errors[described - 1 - i].index;
    }
    free(errors);
    return true;
}

static void find_worst(struct report *report, struct examiner *examiner) {
    for (size_t i = 0; i < REPORT_WORST_CASES && i < report->described.count; i++) {
        struct worst_case *worst = &report->worst[report->worst_count++];
        worst->row = row_list_at(&report->described, i);
        worst->verdict = examine(examiner, worst->row);
        double largest = -1;
        for (size_t k = 0; k < report->output_count; k++) {
            struct number number = report->outputs[k].number;
            double error =
                fabs(number_error(report->parts.codec, number, worst->row, examiner->answer));
            if (error > largest) {
                largest = error;
                worst->output = number;
                worst->predicted = number_value(number, examiner->answer);
            }
        }
    }
}

static bool measure_speed(const char *folder, struct report *report, struct examiner *examiner,
                          struct error *error) {
    struct summary summary;
    if (!summary_read_all(folder, report->parts.binding, &summary, error)) {
        return false;
    }
    free(summary.ranges);
    struct speed *speed = &report->speed;
    speed->network = examiner_seconds_per_call(examiner);
    speed->original = summary_seconds_per_call(&summary);
    double at_training =
        number_in(cJSON_GetObjectItem(report->training, "training"), "original_seconds");
    if (speed->original == 0 && at_training > 0) {
        speed->original = at_training;
    }
    double spared = share_of(report->answered, report->rows.count) * (1 - report->options.audit);
    speed->expected = speed->original > 0 && report->model->guard.kept
                          ? speed->network + (1 - spared) * speed->original
                          : speed->original;
    return true;
}

static void check(struct report *report) {
    char *failure = report->failure;
    size_t size = sizeof report->failure;
    double promise = report->model->guard.promise;
    if (!report->model->guard.kept) {
        snprintf(failure, size,
                 "it answers nothing, since training could not show that %g%% of its answers "
                 "would be within tolerance",
                 100 * promise);
    } else if (report->answered == 0) {
        snprintf(failure, size, "it answers none of the %zu calls", report->rows.count);
    } else if (summary_within(&report->errors) < promise) {
        snprintf(failure, size,
                 "%zu of %zu answered calls (%.3g%%) are out of tolerance, and it promises at "
                 "most %.3g%%",
                 report->wrong, report->answered, 100 * share_of(report->wrong, report->answered),
                 100 * (1 - promise));
    } else if (share_of(report->answered, report->rows.count) < report->options.min_answered) {
        snprintf(failure, size, "it answers %zu of %zu calls, fewer than the %g%% demanded",
                 report->answered, report->rows.count, 100 * report->options.min_answered);
    }
}

static bool measure(const char *folder, struct report *report, struct error *error) {
    struct examiner examiner;
    bool done = examiner_init(&examiner, &report->parts, error);
    if (done) {
        report->outputs = numbers_measure(&examiner, &report->described, &report->output_count);
        done = (report->outputs &&
                trade_off(report->verdicts, report->model->guard.promise, report->answered_at)) ||
               FAIL_MEMORY(error);
    }
    if (done) {
        find_worst(report, &examiner);
        check(report);
        done = measure_speed(folder, report, &examiner, error);
    }
    examiner_release(&examiner);
    return done;
}

bool report_make(const char *folder, const struct report_options *options, struct report *report,
                 struct error *error) {
    *report = (struct report){.options = *options};
    return load_model(folder, report, error) && read_rows(folder, report, error) &&
           examine_all(&report->parts, &report->rows, &report->verdicts, error) &&
           (tally(report) || FAIL_MEMORY(error)) && measure(folder, report, error) &&
           baselines_measure(folder, &report->parts, &report->rows, report->verdicts,
                             &report->baselines, error);
}

void report_free(struct report *report) {
    free(report->outputs);
    free(report->described.indices);
    free(report->verdicts.each);
    free((void *)report->rows.rows);
    cJSON_Delete(report->training);
    module_free(report->running);
    model_free(report->model);
}
