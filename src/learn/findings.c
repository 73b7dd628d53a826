/* Puts the findings of a training run into words and into JSON. */
#include "learn/findings.h"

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
/* A model that answers less than this share of calls comes with advice. */
static const double expected_share = 0.9;

#define GROSS_SHARE_WORTH_SAYING 2e-4
#define SWEEP_ADVICE                                                                               \
    "If the calls are an ordered sweep, a narrow feature may lie in a held-out block: capture "    \
    "them in random order"

static const struct reason {
    size_t offset;
    const char *key;
    const char *words;
} reasons[] = {
    {offsetof(struct codec_census, failed), "failed",
     "whose status was not success, or that threw or moved their outputs"},
    {offsetof(struct codec_census, other_fixed), "other_fixed",
     "with an earlier value of a fixed variable"},
    {offsetof(struct codec_census, not_finite), "not_finite", "with a NaN or infinity"},
    {offsetof(struct codec_census, out_of_bounds), "out_of_bounds", "outside the declared bounds"},
    {offsetof(struct codec_census, outside_iso), "outside_iso",
     "with a value that an iso cannot take, such as the log of zero, or an integer output from "
     "2^53 up"},
    {offsetof(struct codec_census, rare_aliasing), "rare_aliasing",
     "whose buffers overlap in a rare way"},
};

static size_t rows_left_out(const struct codec_census *census, const struct reason *reason) {
    size_t count = 0;
    memcpy(&count, (const char *)census + reason->offset, sizeof count);
    return count;
}

struct finding_text findings_census(const struct codec_census *census) {
    struct finding_text list = {""};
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

static void add_outputs(struct json_writer *writer, const struct accuracy *accuracy) {
    cJSON *outputs = json_add_array(writer, writer->root, "outputs");
    for (size_t i = 0; i < accuracy->output_count; i++) {
        const struct output_accuracy *output = &accuracy->outputs[i];
        cJSON *entry = json_add_object(writer, outputs, NULL);
        json_add_string(writer, entry, "name", output->variable->name);
        json_add_count(writer, entry, "calls", output->calls);
        json_add_number(writer, entry, "standard_deviation", output->deviation);
        if (output->calls > 0) {
            json_add_number(writer, entry, "rmse", output->rmse);
            json_add_number(writer, entry, "worst_error", output->worst);
            json_add_number(writer, entry, "within_tolerance", output->within);
        }
    }
}

static void add_rows(struct json_writer *writer, const struct findings *findings) {
    cJSON *rows = json_add_object(writer, writer->root, "rows");
    json_add_count(writer, rows, "files", findings->captures.totals.files);
    json_add_count(writer, rows, "captured", findings->captures.totals.rows);
    json_add_count(writer, rows, "read", findings->captures.count);
    cJSON *left_out = json_add_object(writer, rows, "left_out");
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        json_add_count(writer, left_out, reasons[i].key,
                       rows_left_out(&findings->census, &reasons[i]));
    }
    json_add_count(writer, left_out, "repeated", findings->split.repeated);
    json_add_count(writer, rows, "training", findings->trained_rows);
    if (findings->beyond_split) {
        json_add_bool(writer, rows, "beyond_split", true);
    }
    json_add_count(writer, rows, "tuning", findings->split.tuning.count);
    json_add_count(writer, rows, "calibration", findings->split.calibration.count);
    json_add_count(writer, rows, "distinct_inputs", findings->split.distinct);
    json_add_count(writer, rows, "conflicting_inputs", findings->split.conflicting);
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
    json_add_count(writer, training, "ranks", findings->ranks ? findings->ranks : 1);
    json_add_count(writer, training, "seed", options->seed);
    json_add_number(writer, training, "default_tolerance", findings->default_tolerance);
    const struct search_result *search = &findings->search;
    json_add_count(writer, training, "steps", search->steps);
    json_add_number(writer, training, "seconds", search->seconds);
    json_add_bool(writer, training, "interrupted", search->interrupted);
    if (findings->adapted) {
        json_add_bool(writer, training, "adapted", true);
    }
    if (findings->parent > 0) {
        json_add_count(writer, training, "parent", findings->parent);
    }
    if (findings->module) {
        json_add_bool(writer, training, "fine_tuned", findings->fine_tuned);
    }
    if (findings->original_seconds > 0) {
        json_add_number(writer, training, "original_seconds", findings->original_seconds);
    }
}

/* Four digits are plenty for a plot, and keep the model's header small. */
static void add_rounded(struct json_writer *writer, cJSON *parent, const char *key, double value) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.4g", value);
    json_add_number(writer, parent, key, strtod(digits, NULL));
}

static void add_trials(struct json_writer *writer, const struct search_result *search) {
    cJSON *trials = json_add_array(writer, writer->root, "trials");
    for (size_t i = 0; i < search->trial_count; i++) {
        const struct trial *trial = &search->trials[i];
        cJSON *entry = json_add_object(writer, trials, NULL);
        json_add_integer(writer, entry, "layers", trial->size.layers);
        json_add_integer(writer, entry, "width", trial->size.width);
        json_add_bool(writer, entry, "chosen", i == search->chosen);
        json_add_bool(writer, entry, "inherited", trial->inherited);
        json_add_count(writer, entry, "steps", trial->fit.steps);
        add_rounded(writer, entry, "training_loss", trial->fit.training_loss);
        add_rounded(writer, entry, "tuning_loss", trial->fit.held_out_loss);
        add_rounded(writer, entry, "answered", trial->answered);
        add_rounded(writer, entry, "network_seconds", trial->network_seconds);
        add_rounded(writer, entry, "expected_seconds", trial->expected_seconds);
        cJSON *curve = json_add_array(writer, entry, "curve");
        for (const struct curve_point *point = search->curve;
             point < search->curve + search->curve_count; point++) {
            if (point->trial == i) {
                cJSON *triple = json_add_array(writer, curve, NULL);
                add_rounded(writer, triple, NULL, point->seconds);
                add_rounded(writer, triple, NULL, point->training_loss);
                add_rounded(writer, triple, NULL, point->tuning_loss);
            }
        }
    }
}

static void add_promise(struct json_writer *writer, const struct findings *findings) {
    const struct outcome *outcome = &findings->outcome;
    cJSON *promise = json_add_object(writer, writer->root, "promise");
    json_add_number(writer, promise, "share", findings->promise);
    json_add_number(writer, promise, "confidence", CALIBRATION_CONFIDENCE);
    json_add_bool(writer, promise, "kept", findings->kept);
    json_add_count(writer, promise, "rows", outcome->rows);
    json_add_count(writer, promise, "answered", outcome->answered);
    json_add_count(writer, promise, "wrong", outcome->wrong);
    json_add_count(writer, promise, "independent", (uint64_t)outcome->independent);
    add_rounded(writer, promise, "wrong_at_most", outcome->bound);
    add_rounded(writer, promise, "grossly_wrong", findings->gross_share);
    add_rounded(writer, promise, "decoys_answered", findings->decoys_answered);
    struct finding_text advice = findings_advice(findings);
    if (advice.text[0]) {
        json_add_string(writer, promise, "advice", advice.text);
    }
}

char *findings_json(const struct findings *findings) {
    struct json_writer writer = {0};
    json_add_object(&writer, NULL, NULL);
    add_promise(&writer, findings);
    add_outputs(&writer, &findings->accuracy);
    add_rows(&writer, findings);
    add_training(&writer, findings);
    add_trials(&writer, &findings->search);
    return json_finish(&writer, false);
}

/* ---- Messages ------------------------------------------------------------------------------- */

static double relative_error(const struct output_accuracy *output) {
    return output->deviation > 0 ? output->rmse / output->deviation : 0;
}

/* Rounded down, so that 100% means every call. */
static double percent(size_t part, size_t whole) {
    return floor(1000 * (double)part / (double)whole) / 10;
}

static const struct output_accuracy *worst_output(const struct accuracy *accuracy) {
    const struct output_accuracy *worst = accuracy->outputs;
    for (const struct output_accuracy *output = worst;
         output < accuracy->outputs + accuracy->output_count; output++) {
        if (output->calls > 0 &&
            (output->within != worst->within ? output->within < worst->within
                                             : relative_error(output) > relative_error(worst))) {
            worst = output;
        }
    }
    return worst;
}

static bool is_as_imported(const struct findings *findings) {
    return findings->module && !findings->fine_tuned;
}

static void advise_on_fit(struct text *text, const struct findings *findings) {
    const struct fit_result *fit = &findings->search.trials[findings->search.chosen].fit;
    const char *name = worst_output(&findings->accuracy)->variable->name;
    if (!isfinite(findings->needed_tolerance)) {
        text_append(text,
                    "too many calls fail, or have a category, length or value of \"%s\" that the "
                    "model misses; keep such calls away with phasm_bounds, or ",
                    name);
    } else {
        /* The worst errors are those that the loss gave up on, and would shrink with a wider
         * tolerance. */
        double factor =
            fmax(1.5, fmin(1.2 * findings->needed_tolerance, 10 * findings->typical_error));
        text_append(
            text,
            "its errors, most of all in \"%s\", are too large; allow %.*f times the tolerance, or ",
            name, factor < 10 ? 1 : 0, factor);
    }
    text_append(text, "%s",
                is_as_imported(findings) ? "fine-tune it with `phasm train --from`"
                : fit->held_out_loss > 2 * fit->training_loss
                    ? "capture more calls, since it fits its training rows much better than others"
                    : "train for longer");
}

struct finding_text findings_advice(const struct findings *findings) {
    const struct outcome *outcome = &findings->outcome;
    const struct output_accuracy *worst = worst_output(&findings->accuracy);
    struct text text = {0};
    if (findings->kept && (double)outcome->answered >= expected_share * (double)outcome->rows) {
        return (struct finding_text){""};
    }
    if (findings->is_draft) {
        text_append(&text, "it is a draft that guided exploring, and is not meant to answer");
    } else if (2 * findings->accuracy.answered < outcome->rows && findings->needed_tolerance <= 1) {
        text_append(&text, "most held-out calls lie away from the rest; capture calls that cover "
                           "their ranges, in several runs");
    } else if (relative_error(worst) > useless_error) {
        text_append(&text,
                    "its error in \"%s\" (%.2g) is not well below the standard deviation (%.2g); "
                    "%s",
                    worst->variable->name, worst->rmse, worst->deviation,
                    is_as_imported(findings)
                        ? "check the order and units of its inputs and outputs, and whether it "
                          "expects isos or raw values"
                        : "look for noise, or an input that is not bound");
    } else if (!findings->kept && outcome->bound <= 1 - findings->promise) {
        text_append(&text, "it is wrong on inputs that the program repeats very often; train for "
                           "longer, or allow a wider tolerance");
    } else if (findings->kept && findings->needed_tolerance <= 1) {
        text_append(&text, "the calls that it refuses lie outside the bounds, or where few were "
                           "captured; capture more calls like them, in several runs");
    } else if (findings->needed_tolerance <= 1) {
        text_append(&text,
                    "%zu of %zu answered calibration calls were wrong, but they are worth only "
                    "%.0f independent ones; capture more calls, in several runs",
                    outcome->wrong, outcome->answered, outcome->independent);
        text_append(&text, ". " SWEEP_ADVICE);
    } else {
        advise_on_fit(&text, findings);
    }
    struct finding_text advice;
    char *words = text_take(&text);
    snprintf(advice.text, sizeof advice.text, "%s", words ? words : "capture more calls");
    free(words);
    return advice;
}

static void describe_errors(struct text *text, const struct accuracy *accuracy) {
    bool many = accuracy->output_count > MOST_OUTPUTS_NAMED;
    const char *lead = many ? "; RMSE of the worst output, " : "; RMSE ";
    for (size_t i = 0; i < (many ? 1 : accuracy->output_count); i++) {
        const struct output_accuracy *output =
            many ? worst_output(accuracy) : &accuracy->outputs[i];
        const phasm_variable *variable = output->variable;
        if (output->calls > 0 && output->deviation > 0 && !variable->is_status &&
            !variable_is_category(variable)) {
            text_append(text, "%s%s %.2g (%.1e of its standard deviation)", lead, variable->name,
                        output->rmse, relative_error(output));
            lead = ", ";
        }
    }
}

static struct finding_text describe_work(const struct findings *findings, unsigned version) {
    const struct search_result *search = &findings->search;
    struct network_size size = search->trials[search->chosen].size;
    struct finding_text work;
    int length = findings->module
                     ? snprintf(work.text, sizeof work.text, "%s %s as model %u",
                                findings->fine_tuned ? "fine-tuned" : "imported",
                                findings->module->origin.name, version)
                     : snprintf(work.text, sizeof work.text, "trained model %u (%dx%d)", version,
                                size.layers, size.width);
    char ranks[40] = "";
    if (findings->ranks > 0) {
        snprintf(ranks, sizeof ranks, " with %zu ranks", findings->ranks);
    }
    if (!is_as_imported(findings)) {
        snprintf(work.text + length, sizeof work.text - (size_t)length,
                 " on %zu rows in %.*f s%s%s", findings->trained_rows, search->seconds < 10 ? 1 : 0,
                 search->seconds, ranks, search->interrupted ? " (interrupted)" : "");
    }
    return work;
}

void findings_announce(const struct findings *findings, unsigned version) {
    const char *name = findings->binding->name;
    const struct search_result *search = &findings->search;
    const struct outcome *outcome = &findings->outcome;
    if (findings->split.conflicting > 0) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: %zu of %zu distinct inputs gave different outputs on different "
                    "calls; the function is random, has changed, or reads something that is not "
                    "bound",
                    name, findings->split.conflicting, findings->split.distinct);
    }
    if (!findings->kept) {
        return;
    }
    struct text text = {0};
    describe_errors(&text, &findings->accuracy);
    char *errors = text_take(&text);
    log_message(PHASM_LOG_INFO,
                "%s: %s; it answers %g%% of held-out calls, %g%% of those within tolerance%s", name,
                describe_work(findings, version).text, percent(outcome->answered, outcome->rows),
                percent(outcome->answered - outcome->wrong, outcome->answered),
                errors ? errors : "");
    free(errors);
    if (findings->gross_share > GROSS_SHARE_WORTH_SAYING) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: model %u would answer %.2f%% of the captured calls with over %d "
                    "times the tolerance; the promise allows that. " SWEEP_ADVICE,
                    name, version, 100 * findings->gross_share, FINDINGS_GROSS_ERROR);
    }
    double refused = 1 - (double)outcome->answered / (double)outcome->rows;
    double expected =
        search->trials[search->chosen].network_seconds + refused * findings->original_seconds;
    if (findings->original_seconds > 0 && expected > findings->original_seconds) {
        log_message(
            PHASM_LOG_INFO,
            "%s: the original takes only %.0f ns per call, so model %u will not speed it up", name,
            1e9 * findings->original_seconds, version);
    }
    if (findings->decoys_answered > 1 - findings->promise) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: the captured calls fill only part of their ranges, and model %u "
                    "answers %.1f%% of made-up calls from the rest, where it may be wrong; capture "
                    "more varied calls, or train for longer",
                    name, version, 100 * findings->decoys_answered);
    }
    struct finding_text advice = findings_advice(findings);
    if (advice.text[0]) {
        log_message(PHASM_LOG_ERROR, "%s: warning: model %u leaves many calls to the original: %s",
                    name, version, advice.text);
    }
}
