/* phasm trace: watches a function as its program runs, and tells its inputs and outputs. */
#include "base/log.h"
#include "cli/delivery.h"
#include "cli/options.h"
#include "cli/tracing.h"

#include <limits.h>

enum {
    CALLS = DELIVERY_OPTION_COUNT,
    OPTION_COUNT
};

static const struct option options[OPTION_COUNT] = {
    DELIVERY_OPTIONS,
    [CALLS] = {"calls", "N", NULL, "end the program after N calls"},
};

static bool describe(const struct invocation *invocation, const void *context,
                     struct description *description, struct error *error) {
    const int most_calls = *(const int *)context;
    const char *name = invocation->arguments[0];
    struct tracing tracing = {
        .request = {.functions = &name, .function_count = 1, .most_calls = (uint64_t)most_calls},
        .words = invocation->rest,
        .keeps_output_clear = invocation->values[DELIVERY_JSON] != NULL,
    };
    const char *warning = NULL;
    bool has_run = tracing_run(&tracing, error);
    bool done =
        has_run && tracing.plugin->describe(tracing.session, 0, description, &warning, error);
    if (has_run && tracing.mishap) {
        log_message(PHASM_LOG_ERROR, "%s: warning: %s", name, tracing.mishap);
    }
    if (warning) {
        log_message(PHASM_LOG_ERROR, "%s: warning: %s", name, warning);
    }
    tracing_free(&tracing);
    return done;
}

static enum status run(const struct invocation *invocation) {
    struct error error;
    int most_calls = 0;
    if (invocation->argument_count == 0 || invocation->rest_count == 0) {
        error_set(&error, PHASM_ERROR_ARGUMENT,
                  "name a function, and after -- the program that calls it");
        return options_refuse(invocation->command, &error);
    }
    if (!option_integer(invocation, CALLS, 1, INT_MAX, &most_calls, &error)) {
        return options_refuse(invocation->command, &error);
    }
    return deliver(invocation, describe, &most_calls);
}

const struct command trace_command = {
    .name = "trace",
    .arguments = "FUNCTION -- PROGRAM [ARGUMENT...]",
    .most_arguments = 1,
    .takes_rest = true,
    .placeholders = {.rest = "PROGRAM"},
    .summary = "find a function's inputs, outputs and work as its program runs",
    .description =
        "Runs the program under Valgrind, and maps what the function reads and writes to its\n"
        "parameters and to variables. Build with -g. Without that it counts only FLOPs and bytes.\n"
        "With --json the program's own output goes to standard error.",
    .options = options,
    .option_count = OPTION_COUNT,
    .run = run,
};
