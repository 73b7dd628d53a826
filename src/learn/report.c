/* Puts the findings of a training run into words and into JSON. */
#include "learn/report.h"

#include "base/json.h"
#include "base/log.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    MOST_OUTPUTS_NAMED = 4 /* in messages; the report has them all */
};

/* An RMSE above this share of the standard deviation is little better than answering the mean. */
static const double useless_error = 0.5;
/* Below this share of calls within tolerance, or answered, the user is warned. */
static const double expected_share = 0.9;

static const struct reason {
    size_t offset;
    const char *key;
    const char *words;
} reasons[] = {
    {offsetof(struct codec_census, failed), "failed", "whose status was not success"},
    {offsetof(struct codec_census, other_fixed), "other_fixed",
     "with an earlier value of a fixed variable"},
    {offsetof(struct codec_census, not_finite), "not_finite", "with a NaN or infinity"},
    {offsetof(struct codec_census, out_of_bounds), "out_of_bounds", "outside the declared bounds"},
    {offsetof(struct codec_census, outside_iso), "outside_iso",
     "with a value that an iso cannot take, such as the log of zero"},
    {offsetof(struct codec_census, rare_aliasing), "rare_aliasing",
     "whose buffers overlap in a rare way"},
};

static size_t rows_left_out(const struct codec_census *census, const struct reason *reason) {
    size_t count = 0;
    memcpy(&count, (const char *)census + reason->offset, sizeof count);
    return count;
}

struct census_text report_census(const struct codec_census *census) {
    struct census_text list = {""};
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        size_t used = strlen(list.text);
        size_t count = rows_left_out(census, &reasons[i]);
        if (count > 0) {
            snprintf(list.text + used, sizeof list.text - used, "%s%zu %s", used ? ", " : "", count,
                     reasons[i].words);
        }
    }
    return list;
}

/* ---- JSON ----------------------------------------------------------------------------------- */

static void add_count(struct json_writer *writer, cJSON *parent, const char *key, uint64_t count) {
    json_add_integer(writer, parent, key, (int64_t)count);
}

static void add_outputs(struct json_writer *writer, const struct accuracy *accuracy) {
    cJSON *outputs = json_add_array(writer, writer->root, "outputs");
    for (size_t i = 0; i < accuracy->output_count; i++) {
        const struct output_accuracy *output = &accuracy->outputs[i];
        cJSON *entry = json_add_object(writer, outputs, NULL);
        json_add_string(writer, entry, "name", output->variable->name);
        add_count(writer, entry, "calls", output->calls);
        json_add_number(writer, entry, "standard_deviation", output->deviation);
        if (output->calls > 0) {
            json_add_number(writer, entry, "rmse", output->rmse);
            json_add_number(writer, entry, "worst_error", output->worst);
        }
        if (output->calls > 0 && output->variable->has_tolerance) {
            json_add_number(writer, entry, "within_tolerance", output->within);
        }
    }
}

static void add_rows(struct json_writer *writer, const struct findings *findings) {
    cJSON *rows = json_add_object(writer, writer->root, "rows");
    add_count(writer, rows, "files", findings->captures.totals.files);
    add_count(writer, rows, "captured", findings->captures.totals.rows);
    add_count(writer, rows, "read", findings->captures.count);
    cJSON *left_out = json_add_object(writer, rows, "left_out");
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        add_count(writer, left_out, reasons[i].key, rows_left_out(&findings->census, &reasons[i]));
    }
    add_count(writer, left_out, "repeated", findings->split.repeated);
    add_count(writer, rows, "training", findings->split.training.count);
    add_count(writer, rows, "held_out", findings->split.held_out.count);
    add_count(writer, rows, "held_out_unanswered", findings->accuracy.unanswered);
    add_count(writer, rows, "distinct_inputs", findings->split.distinct);
    add_count(writer, rows, "conflicting_inputs", findings->split.conflicting);
}

static void add_training(struct json_writer *writer, const struct findings *findings) {
    char date[32] = "";
    time_t now = time(NULL);
    struct tm parts;
    if (gmtime_r(&now, &parts)) {
        strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", &parts);
    }
    const struct fit_options *options = findings->options;
    cJSON *training = json_add_object(writer, writer->root, "training");
    json_add_string(writer, training, "date", date);
    json_add_string(writer, training, "phasm", PHASM_VERSION);
    json_add_string(writer, training, "backend", findings->backend);
    json_add_string(writer, training, "device", options->device ? options->device : "cpu");
    json_add_integer(writer, training, "threads", options->threads);
    add_count(writer, training, "seed", options->seed);
    add_count(writer, training, "steps", findings->fit.steps);
    json_add_number(writer, training, "seconds", findings->fit.seconds);
    json_add_bool(writer, training, "interrupted", findings->fit.interrupted);
    json_add_number(writer, training, "training_loss", findings->fit.training_loss);
    json_add_number(writer, training, "held_out_loss", findings->fit.held_out_loss);
}

char *report_json(const struct findings *findings) {
    struct json_writer writer = {0};
    json_add_object(&writer, NULL, NULL);
    add_outputs(&writer, &findings->accuracy);
    add_rows(&writer, findings);
    add_training(&writer, findings);
    return json_finish(&writer, false);
}

/* ---- Messages ------------------------------------------------------------------------------- */

static double relative_error(const struct output_accuracy *output) {
    return output->deviation > 0 ? output->rmse / output->deviation : 0;
}

/* Rounded down, so that 100% means every call. */
static double percent(double share) {
    return floor(1000 * share) / 10;
}

static void describe_output(struct text *text, const struct output_accuracy *output) {
    const char *name = output->variable->name;
    if (output->calls == 0) {
        text_append(text, "%s unknown", name);
        return;
    }
    text_append(text, "%s %.2g (", name, output->rmse);
    if (output->deviation > 0) {
        text_append(text, "%.1e of its spread", relative_error(output));
    } else {
        text_append(text, "a constant");
    }
    if (output->variable->has_tolerance) {
        text_append(text, ", %g%% within tolerance", percent(output->within));
    }
    text_append(text, ")");
}

static const struct output_accuracy *worst_output(const struct accuracy *accuracy) {
    const struct output_accuracy *worst = accuracy->outputs;
    for (size_t i = 1; i < accuracy->output_count; i++) {
        if (relative_error(&accuracy->outputs[i]) > relative_error(worst)) {
            worst = &accuracy->outputs[i];
        }
    }
    return worst;
}

static void summarise(const struct findings *findings, unsigned version) {
    const struct accuracy *accuracy = &findings->accuracy;
    struct text text = {0};
    if (accuracy->output_count > MOST_OUTPUTS_NAMED) {
        text_append(&text, "; held-out RMSE of the worst of %zu outputs, ", accuracy->output_count);
        describe_output(&text, worst_output(accuracy));
    } else {
        for (size_t i = 0; i < accuracy->output_count; i++) {
            text_append(&text, "%s", i == 0 ? "; held-out RMSE " : ", ");
            describe_output(&text, &accuracy->outputs[i]);
        }
    }
    char *errors = text_take(&text);
    double seconds = findings->fit.seconds;
    log_message(PHASM_LOG_INFO, "%s: trained model %u on %zu rows in %.*f s%s%s",
                findings->binding->name, version, findings->split.training.count,
                seconds < 10 ? 1 : 0, seconds, findings->fit.interrupted ? " (interrupted)" : "",
                errors ? errors : "");
    free(errors);
}

static bool warn_about(const char *surrogate, unsigned version,
                       const struct output_accuracy *output) {
    const char *name = output->variable->name;
    if (output->calls == 0) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: the error of \"%s\" is unknown, since no answered held-out call "
                    "had it; capture more calls",
                    surrogate, name);
    } else if (relative_error(output) > useless_error) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: model %u is no good for \"%s\": its error (%.2g) is not well "
                    "below the standard deviation (%.2g); look for an input that is not bound or "
                    "for noise, or else capture more calls and train longer",
                    surrogate, version, name, output->rmse, output->deviation);
    } else if (output->variable->has_tolerance && output->within < expected_share) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: model %u keeps \"%s\" within its tolerance on only %g%% of "
                    "held-out calls; capture more calls, train longer or use a larger network",
                    surrogate, version, name, percent(output->within));
    } else {
        return false;
    }
    return true;
}

void report_announce(const struct findings *findings, unsigned version) {
    summarise(findings, version);
    const char *surrogate = findings->binding->name;
    const struct accuracy *accuracy = &findings->accuracy;
    const struct split *split = &findings->split;
    size_t warnings = 0;
    for (size_t i = 0; i < accuracy->output_count && warnings < MOST_OUTPUTS_NAMED; i++) {
        warnings += warn_about(surrogate, version, &accuracy->outputs[i]);
    }
    if (split->conflicting > 0) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: %zu of %zu distinct inputs gave different outputs on different "
                    "calls; the function is random, has changed, or reads something that is not "
                    "bound",
                    surrogate, split->conflicting, split->distinct);
    }
    if ((double)accuracy->unanswered > (1 - expected_share) * (double)split->held_out.count) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: model %u gives no usable answer to %zu of %zu held-out calls; "
                    "such calls will go to the original",
                    surrogate, version, accuracy->unanswered, split->held_out.count);
    }
}
