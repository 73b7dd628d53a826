/* phasm discover: reads a function's source, and tells its inputs and outputs. */
#include "cli/delivery.h"
#include "cli/options.h"
#include "discover/source/source.h"

enum {
    BUILD_FOLDER = DELIVERY_OPTION_COUNT,
    OPTION_COUNT
};

static const struct option options[OPTION_COUNT] = {
    DELIVERY_OPTIONS,
    [BUILD_FOLDER] = {"p", "FOLDER", NULL, "the folder that holds compile_commands.json"},
};

static bool describe(const struct invocation *invocation, const void *context,
                     struct description *description, struct error *error) {
    (void)context;
    const struct source_request request = {
        .function = invocation->arguments[0],
        .files = {(const char *const *)invocation->arguments + 1, invocation->argument_count - 1},
        .build_folder = invocation->values[BUILD_FOLDER],
        .flags = {(const char *const *)invocation->rest, invocation->rest_count},
    };
    if (!request.build_folder && request.files.count == 0) {
        return true; /* all comes from the files to merge */
    }
    const struct source_plugin *plugin = source_load(error);
    return plugin && plugin->describe(&request, description, error);
}

static enum status run(const struct invocation *invocation) {
    struct error error;
    bool needs_files = !invocation->values[BUILD_FOLDER] && !invocation->values[DELIVERY_MERGE];
    if (invocation->argument_count < (needs_files ? 2U : 1U)) {
        error_set(&error, PHASM_ERROR_ARGUMENT,
                  "name a function, and its source files or a build folder (-p)");
        return options_refuse(invocation->command, &error);
    }
    return deliver(invocation, describe, NULL);
}

const struct command discover_command = {
    .name = "discover",
    .arguments = "FUNCTION [FILE...] [-- FLAGS]",
    .most_arguments = SIZE_MAX,
    .takes_rest = true,
    .placeholders = {.later = "FILE"},
    .summary = "find a function's inputs and outputs in its source, and write its binding",
    .description =
        "Follows the function's calls through the files, or through those of the build folder.\n"
        "Prints what it reads and writes, what makes it impure, and what was not understood.\n"
        "FLAGS go to the compiler. FILE:NAME picks one of several functions of a name.",
    .options = options,
    .option_count = OPTION_COUNT,
    .run = run,
};
