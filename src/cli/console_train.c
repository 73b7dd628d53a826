/* The console's `train`: a child of the console's own, which has the terminal for its progress. */
#include "cli/console.h"

#include "base/installation.h"
#include "cli/options.h"
#include "store/model.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OWN_WORDS = 7 /* beside the user's */
};

/* Any other would train something else, or somewhere else, than what is then swapped in. */
static bool check_options(const struct statement *statement, struct error *error) {
    char *words[MOST_WORDS];
    memcpy((void *)words, (const void *)(statement->words + 1), sizeof words);
    struct invocation invocation = {.command = &train_command};
    if (!options_parse(words, statement->word_count - 1, &invocation, error)) {
        return FAIL_WITHIN(error, "`phasm train --help` lists the options: ");
    }
    bool is_plain = invocation.argument_count == 0 && !invocation.wants_help;
    for (size_t i = 0; i < invocation.given_count; i++) {
        static const char *const refused[] = {"dir", "json", "child"};
        const char *name = invocation.given[i].option->name;
        is_plain &= span_find(span_of(name), refused, COUNT_OF(refused)) < 0;
    }
    return is_plain || FAIL(error, PHASM_ERROR_ARGUMENT,
                            "train takes the options of `phasm train` but --dir and --json, and no "
                            "name; `select` chooses the surrogate");
}

/* The console's own settings come before the program's. The first entry of a name counts. */
static char **make_environment(const cJSON *settings, size_t *first_owned) {
    static char alone[] = "PHASM_RANK=0/1";
    size_t count = 0;
    while (environ && environ[count]) {
        count++;
    }
    char **all = calloc(count + (size_t)cJSON_GetArraySize(settings) + 2, sizeof *all);
    if (!all) {
        return NULL;
    }
    all[0] = alone;
    for (size_t i = 0; i < count; i++) {
        all[i + 1] = environ[i];
    }
    *first_owned = ++count;
    for (const cJSON *item = settings ? settings->child : NULL; item; item = item->next) {
        all[count] =
            cJSON_IsString(item) ? text_format("%s=%s", item->string, item->valuestring) : NULL;
        count += all[count] != NULL;
    }
    return all;
}

static bool run_child(const char **words, const cJSON *settings, struct error *error) {
    size_t owned = 0;
    char **environment = make_environment(settings, &owned);
    if (!environment) {
        return FAIL_MEMORY(error);
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    pid_t child = 0;
    int failure = posix_spawn(&child, words[0], &actions, NULL, (char **)words, environment);
    posix_spawn_file_actions_destroy(&actions);
    for (; environment[owned]; owned++) {
        free(environment[owned]);
    }
    free((void *)environment);
    if (failure != 0) {
        errno = failure;
        return FAIL_ERRNO(error, "cannot start %s", words[0]);
    }
    int status = 0;
    return (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0) ||
           FAIL(error, PHASM_ERROR_TRAINING, "training failed, so no model is swapped in");
}

static bool train(const cJSON *reply, const struct statement *statement, struct error *error) {
    char *command = installation_path(INSTALLED_COMMANDS, "phasm");
    char *directory = text_format("--dir=%s", json_text_in(reply, "directory"));
    char *seconds = text_format("--original-seconds=%s",
                                number_text(number_in(reply, "original_seconds")).digits);
    const char *words[MOST_WORDS + OWN_WORDS] = {command, "train", directory, seconds};
    size_t count = 4;
    for (size_t i = 1; i < statement->word_count; i++) {
        words[count++] = statement->words[i];
    }
    words[count++] = "--";
    words[count] = json_text_in(reply, "surrogate");
    bool trained = ((command && directory && seconds) || FAIL_MEMORY(error)) &&
                   run_child(words, cJSON_GetObjectItem(reply, "settings"), error);
    free(seconds);
    free(directory);
    free(command);
    return trained;
}

unsigned console_train(const cJSON *reply, const struct statement *statement, struct error *error) {
    char *folder =
        text_format("%s/%s", json_text_in(reply, "directory"), json_text_in(reply, "surrogate"));
    unsigned before = 0;
    unsigned after = 0;
    bool trained = (folder || FAIL_MEMORY(error)) && check_options(statement, error) &&
                   model_last_number(folder, &before, error) && train(reply, statement, error) &&
                   model_last_number(folder, &after, error) &&
                   (after > before || FAIL(error, PHASM_ERROR_TRAINING,
                                           "training stored no model, so none is swapped in"));
    free(folder);
    return trained ? after : 0;
}
