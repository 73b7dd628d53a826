/* phasm use: makes a stored version the current one. */
#include "base/log.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/survey.h"
#include "store/current.h"
#include "store/folder.h"

#include <stdlib.h>
#include <string.h>

enum {
    DIRECTORY,
    JSON,
    OPTION_COUNT
};

static const struct option options[OPTION_COUNT] = {
    [DIRECTORY] = OPTION_DIRECTORY,
    [JSON] = OPTION_JSON,
};

static bool read_version(const struct invocation *invocation, unsigned *version,
                         struct error *error) {
    if (invocation->argument_count < 2) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "name a surrogate and a version; `phasm info NAME` lists the versions");
    }
    const char *word = invocation->arguments[1];
    *version = settings_parse_version(span_trimmed(word, strlen(word)));
    return *version > 0 || FAIL(error, PHASM_ERROR_ARGUMENT,
                                "\"%.40s\" is not a version; give a number from 1", word);
}

static bool announce(const struct invocation *invocation, unsigned version, struct error *error) {
    const char *name = invocation->arguments[0];
    log_message(PHASM_LOG_INFO, "%s: model %u is current, until a newer one is stored", name,
                version);
    options_warn_of_pin(invocation, name, version);
    if (!invocation->values[JSON]) {
        return true;
    }
    struct json_writer writer = {0};
    cJSON *root = json_add_object(&writer, NULL, NULL);
    json_add_string(&writer, root, "name", name);
    json_add_integer(&writer, root, "model", version);
    return output_json(&writer, error);
}

static enum status run(const struct invocation *invocation) {
    struct error error;
    unsigned version = 0;
    if (!read_version(invocation, &version, &error)) {
        return options_refuse(invocation->command, &error);
    }
    const char *name = invocation->arguments[0];
    char *folder = survey_locate(invocation->directory, name, &error);
    struct binding *binding = NULL;
    bool done = folder && folder_binding_if_any(folder, &binding, &error) &&
                current_choose(folder, version, binding, &error) &&
                announce(invocation, version, &error);
    if (!done) {
        messages_fail(folder ? name : NULL, &error);
    }
    binding_free(binding);
    free(folder);
    return done ? STATUS_DONE : STATUS_FAILED;
}

const struct command use_command = {
    .name = "use",
    .arguments = "NAME VERSION",
    .most_arguments = 2,
    .placeholders = {.first = "NAME", .later = "VERSION"},
    .summary = "make a stored version of a model the current one",
    .description = "Checks that the version loads, fits the binding and keeps its promise.\n"
                   "It stays current until a newer model is stored that keeps its own.",
    .options = options,
    .option_count = OPTION_COUNT,
    .run = run,
};
