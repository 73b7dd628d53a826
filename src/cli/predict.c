/* phasm predict: says whether a surrogate will pay. */
#include "base/files.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/survey.h"
#include "predict/forecast.h"
#include "predict/scenario.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DIRECTORY,
    MACHINE,
    TRACE,
    VERSION,
    LAYERS,
    WIDTH,
    ACTIVATION,
    BATCH,
    THREADS,
    DEVICE,
    FALLBACK,
    AUDIT,
    SHARE,
    PLAIN,
    EVENTS,
    TRAINING,
    OUTPUT,
    JSON,
    OPTION_COUNT
};

static const struct option options[OPTION_COUNT] = {
    [DIRECTORY] = OPTION_DIRECTORY,
    [MACHINE] = {"machine", "FILE", NULL, "in place of " MACHINE_FILE " in that folder"},
    [TRACE] = {"trace", "FILE", NULL, "from `phasm trace --json`, for the original's FLOPs"},
    [VERSION] = {"version", "VERSION", NULL, "the model, in place of the current one"},
    [LAYERS] = {"layers", "N", NULL, "hidden layers, in place of a trained model"},
    [WIDTH] = {"width", "N", NULL, "units in each hidden layer"},
    [ACTIVATION] = OPTION_ACTIVATION,
    [BATCH] = {"batch", "N", NULL, "calls in each batch; 1 by default"},
    [THREADS] = {"threads", "N", "PHASM_THREADS", "that share a batch"},
    [DEVICE] = OPTION_DEVICE,
    [FALLBACK] = {"fallback", "SHARE", NULL, "of calls that the model refuses"},
    [AUDIT] = {"audit", "SHARE", "PHASM_AUDIT", "of calls that also run the original"},
    [SHARE] = {"share", "SHARE", NULL, "of the run in the function, in place of the timed one"},
    [PLAIN] = {"plain-seconds", "S", NULL, "what the same run takes without phasm"},
    [EVENTS] = {"events", "N", NULL, "in a run; one for each call by default"},
    [TRAINING] = {"train-seconds", "S", NULL, "the training that calls are to repay"},
    [OUTPUT] = {"output", "FILE", NULL, "write a web page with the plots"},
    [JSON] = OPTION_JSON,
};

static bool read_model_options(const struct invocation *invocation, struct scenario_options *chosen,
                               struct error *error) {
    const char *const *values = invocation->values;
    if (values[VERSION] && (values[LAYERS] || values[WIDTH] || values[ACTIVATION])) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "give --version for a trained model or a size for an untrained one, not both");
    }
    int version = (int)options_pin(invocation, invocation->arguments[0]);
    bool read =
        option_integer(invocation, VERSION, 1, INT_MAX, &version, error) &&
        option_integer(invocation, LAYERS, 0, NETWORK_MAX_HIDDEN_LAYERS, &chosen->layers, error) &&
        option_integer(invocation, WIDTH, 1, NETWORK_MAX_WIDTH, &chosen->width, error) &&
        option_choice(invocation, ACTIVATION, activation_names, ACTIVATION_COUNT,
                      &chosen->activation, error);
    chosen->version = (unsigned)version;
    return read;
}

static bool read_options(const struct invocation *invocation, struct scenario_options *chosen,
                         struct error *error) {
    if (invocation->argument_count == 0) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "name a surrogate; `phasm info` lists them");
    }
    const double least_share = 1e-9;
    *chosen = scenario_defaults();
    chosen->machine = invocation->values[MACHINE];
    chosen->trace = invocation->values[TRACE];
    return read_model_options(invocation, chosen, error) &&
           option_integer(invocation, BATCH, 1, MOST_BATCH_ROWS, &chosen->batch, error) &&
           option_share(invocation, FALLBACK, &chosen->fallback_share, error) &&
           option_share(invocation, SHARE, &chosen->run_share, error) &&
           (!invocation->values[SHARE] || chosen->run_share >= least_share ||
            FAIL(error, PHASM_ERROR_ARGUMENT, "--share must be above 0")) &&
           option_number(invocation, PLAIN, 1e-6, 1e9, &chosen->plain_seconds, error) &&
           option_number(invocation, EVENTS, 1, 1e18, &chosen->events, error) &&
           option_number(invocation, TRAINING, 0, 1e9, &chosen->training_seconds, error) &&
           option_output(invocation, OUTPUT, error);
}

static bool write_page(const struct forecast *forecast, const char *path, struct error *error) {
    char *page = forecast_page(forecast);
    bool written = page ? file_replace(path, page, strlen(page), error) : FAIL_MEMORY(error);
    free(page);
    return written;
}

static bool print(const struct forecast *forecast, struct error *error) {
    struct text table = {0};
    forecast_rows(forecast, &table);
    text_append(&table, "\n");
    for (unsigned i = 0; i < CAUTION_COUNT; i++) {
        if (forecast->scenario.cautions >> i & 1U) {
            text_append(&table, "%s\n", caution_words[i]);
        }
    }
    text_append(&table, "%s%s\n", forecast->scenario.cautions ? "\n" : "",
                forecast_sentence(forecast).text);
    return output_table(&table, error);
}

static bool publish(const struct invocation *invocation, const struct forecast *forecast,
                    struct error *error) {
    const char *output = invocation->values[OUTPUT];
    if (output && !write_page(forecast, output, error)) {
        return false;
    }
    if (!invocation->values[JSON]) {
        return print(forecast, error);
    }
    struct json_writer writer = forecast_json(forecast);
    return output_json(&writer, error);
}

static enum status run(const struct invocation *invocation) {
    struct scenario_options chosen;
    struct error error;
    if (!read_options(invocation, &chosen, &error)) {
        return options_refuse(invocation->command, &error);
    }
    const char *name = invocation->arguments[0];
    struct forecast forecast;
    char *folder = survey_locate(invocation->directory, name, &error);
    bool done = folder && scenario_gather(invocation->directory, folder, &invocation->settings,
                                          &chosen, &forecast.scenario, &error);
    if (done) {
        forecast.prediction = scenario_predict(&forecast.scenario);
        done = publish(invocation, &forecast, &error);
    }
    if (!done) {
        messages_fail(folder ? name : NULL, &error);
    }
    free(folder);
    return done ? STATUS_DONE : STATUS_FAILED;
}

const struct command predict_command = {
    .name = "predict",
    .arguments = "NAME",
    .most_arguments = 1,
    .placeholders = {.first = "NAME"},
    .summary = "say whether a surrogate will pay",
    .description =
        "Works out how much faster the whole program would run, from a run in summary or\n"
        "capture mode and the machine file of `phasm roofline`. It needs no trained model.",
    .options = options,
    .option_count = OPTION_COUNT,
    .run = run,
};
