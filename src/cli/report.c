/* phasm report: writes a model's page, and gates a build on its promise. */
#include "report/report.h"

#include "base/files.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/survey.h"
#include "predict/forecast.h"
#include "predict/scenario.h"
#include "report/html.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    DIRECTORY,
    VERSION,
    ROWS,
    OUTPUT,
    AUDIT,
    CHECK,
    MIN_ANSWERED,
    JSON,
    OPTION_COUNT
};

static const struct option options[OPTION_COUNT] = {
    [DIRECTORY] = OPTION_DIRECTORY,
    [VERSION] = {"version", "VERSION", NULL, "the model to judge, in place of the current one"},
    [ROWS] = {"rows", "validation|held-out", NULL, "which rows; the former if there are any"},
    [OUTPUT] = {"output", "FILE", NULL, "in place of report.html in the surrogate's folder"},
    [AUDIT] = {"audit", "SHARE", "PHASM_AUDIT", "of calls, for the expected speed"},
    [CHECK] = {"check", NULL, NULL, "exit with 1 unless the model keeps its promise"},
    [MIN_ANSWERED] = {"min-answered", "SHARE", NULL, "check that it answers this share too"},
    [JSON] = {"json", NULL, NULL, "print the figures as JSON; a page only with --output"},
};

static bool read_options(const struct invocation *invocation, struct report_options *chosen,
                         struct error *error) {
    const char *const *values = invocation->values;
    if (invocation->argument_count == 0) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "name a surrogate; `phasm info` lists them");
    }
    if (values[OUTPUT] && !values[OUTPUT][0]) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "--output needs the name of a file");
    }
    int version = (int)options_pin(invocation, invocation->arguments[0]);
    int rows = REPORT_ANY_ROWS;
    double share = 0;
    bool read = option_integer(invocation, VERSION, 1, INT_MAX, &version, error) &&
                option_choice(invocation, ROWS, report_rows_names, REPORT_ANY_ROWS, &rows, error) &&
                option_share(invocation, MIN_ANSWERED, &share, error);
    *chosen = (struct report_options){(unsigned)version, (enum report_rows)rows,
                                      invocation->settings.audit, share,
                                      backend_place_of(&invocation->settings)};
    return read;
}

/* For the share of fallbacks that the report has found. A model can be judged without a prediction,
 * so the section may only say what is lacking. Null if memory ran out. */
static char *predict(const struct invocation *invocation, const char *folder,
                     const struct report *report) {
    struct scenario_options chosen = scenario_defaults();
    chosen.version = report->options.version;
    if (report->model->guard.kept) {
        chosen.fallback_share = 1 - share_of(report->answered, report->rows.count);
    }
    struct forecast forecast;
    struct error error;
    if (!scenario_gather(invocation->directory, folder, &invocation->settings, &chosen,
                         &forecast.scenario, &error)) {
        return text_format("<p>There is no prediction: %s.", escaped(error.text).text);
    }
    forecast.prediction = scenario_predict(&forecast.scenario);
    struct text html = {0};
    forecast_section(&forecast, &html);
    return text_take(&html);
}

static bool write_page(const struct invocation *invocation, const char *folder,
                       const struct report *report, const char *path, struct error *error) {
    /* Replacing is by renaming, which would destroy a device or a pipe. */
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "%s is not a plain file; give --output the name of one", path);
    }
    char *prediction = predict(invocation, folder, report);
    if (!prediction) {
        return FAIL_MEMORY(error);
    }
    char *page = report_page(report, prediction, error);
    free(prediction);
    bool written = page && file_replace(path, page, strlen(page), error);
    free(page);
    return written;
}

static bool publish(const struct invocation *invocation, const char *folder,
                    const struct report *report, struct error *error) {
    const char *output = invocation->values[OUTPUT];
    if (invocation->values[JSON]) {
        if (output && !write_page(invocation, folder, report, output, error)) {
            return false;
        }
        struct json_writer writer = {0};
        report_json(report, &writer);
        output_embed(&writer, writer.root, "training", report->model->report);
        return output_json(&writer, error);
    }
    char *path = output ? strdup(output) : text_format("%s/report.html", folder);
    bool written = path ? write_page(invocation, folder, report, path, error) : FAIL_MEMORY(error);
    if (written) {
        puts(path);
    }
    free(path);
    return written;
}

static bool passes(const struct invocation *invocation, const struct report *report,
                   struct error *error) {
    const char *advice = report->model->guard.kept ? NULL : report_advice(report);
    return !(invocation->values[CHECK] || invocation->values[MIN_ANSWERED]) ||
           !report->failure[0] ||
           FAIL(error, PHASM_ERROR_TRAINING, "model %u fails the check on its %s rows: %s%s%s",
                report->options.version, report_rows_names[report->options.rows], report->failure,
                advice ? "; " : "", advice ? advice : "");
}

static enum status run(const struct invocation *invocation) {
    struct report_options chosen;
    struct error error;
    if (!read_options(invocation, &chosen, &error)) {
        return options_refuse(invocation->command, &error);
    }
    const char *name = invocation->arguments[0];
    struct report report = {0};
    backend_prepare_process();
    char *folder = survey_locate(invocation->directory, name, &error);
    bool done = folder && report_make(folder, &chosen, &report, &error) &&
                publish(invocation, folder, &report, &error) && passes(invocation, &report, &error);
    if (!done) {
        messages_fail(folder ? name : NULL, &error);
    }
    report_free(&report);
    free(folder);
    return done ? STATUS_DONE : STATUS_FAILED;
}

const struct command report_command = {
    .name = "report",
    .arguments = "NAME",
    .most_arguments = 1,
    .placeholders = {.first = "NAME"},
    .summary = "show how well a model does, as a web page",
    .description = "Judges a model on calls that it was not trained on, writes one HTML page with\n"
                   "the verdict and plots, and prints its path.",
    .options = options,
    .option_count = OPTION_COUNT,
    .run = run,
};
