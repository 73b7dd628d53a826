/* The phasm command: finds the subcommand, reads its options and the settings, and runs it. */
#include "base/descriptors.h"
#include "cli/completion.h"
#include "cli/manual.h"
#include "cli/messages.h"
#include "cli/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_usage(FILE *stream) {
    fprintf(stream, "Usage: phasm COMMAND [OPTION...] [ARGUMENT...]\n\n"
                    "Trains and inspects the surrogates of programs that use phasm.\n\n"
                    "Commands:\n");
    for (size_t i = 0; commands[i]; i++) {
        fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    }
    fprintf(stream, "\nphasm COMMAND --help lists a command's options, and phasm --version prints "
                    "the version.\nThe exit status is 0 when done, 1 after a failure and 2 for "
                    "wrong usage.\n");
}

static enum status invoke(const struct command *command, char **words, size_t count) {
    struct invocation invocation = {.command = command};
    struct error error;
    if (!options_parse(words, count, &invocation, &error)) {
        return options_refuse(command, &error);
    }
    if (invocation.wants_help) {
        options_print_help(command);
        return STATUS_DONE;
    }
    /* A program that starts the command has reported its own bad settings, and gone on without. */
    bool from_program = command->is_child && command->is_child(&invocation);
    if (from_program && !messages_send_to_parent()) {
        error_set(&error, PHASM_ERROR_ARGUMENT, "--child needs descriptor 3 to be open");
        return options_refuse(command, &error);
    }
    if (!settings_read(&invocation.settings, &error) && !from_program) {
        messages_fail(NULL, &error);
        return STATUS_USAGE;
    }
    if (!options_override(&invocation, &error)) {
        return options_refuse(command, &error);
    }
    invocation.directory = settings_folder(&invocation.settings);
    if (!invocation.directory) {
        error_set(&error, PHASM_ERROR_MEMORY, "out of memory");
        messages_fail(NULL, &error);
        return STATUS_FAILED;
    }
    enum status status = command->run(&invocation);
    free(invocation.directory);
    return status;
}

static enum status dispatch(char **words, size_t count) {
    if (count == 0) {
        print_usage(stderr);
        return STATUS_USAGE;
    }
    if (strcmp(words[0], "--version") == 0) {
        printf("phasm %s\n", PHASM_VERSION);
        return STATUS_DONE;
    }
    /* These two serve the build and the shells' scripts, and help leaves them out. */
    if (strcmp(words[0], "--man-page") == 0) {
        manual_print();
        return STATUS_DONE;
    }
    if (strcmp(words[0], "--complete") == 0 && count > 1) {
        completion_print(words + 1, count - 1);
        return STATUS_DONE;
    }
    bool wants_help = strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 ||
                      strcmp(words[0], "help") == 0;
    if (wants_help && count == 1) {
        print_usage(stdout);
        return STATUS_DONE;
    }
    const char *name = words[wants_help ? 1 : 0];
    const struct command *command = command_find(name);
    if (!command) {
        struct error error;
        error_set(&error, PHASM_ERROR_ARGUMENT, "there is no command \"%.100s\"%s", name,
                  name[0] == '-' ? ", and options follow the command" : "");
        return options_refuse(NULL, &error);
    }
    if (wants_help) {
        options_print_help(command);
        return STATUS_DONE;
    }
    return invoke(command, words + 1, count - 1);
}

int main(int argc, char **argv) {
    descriptors_reserve_standard();
    messages_start();
    enum status status = dispatch(argv + 1, argc > 0 ? (size_t)argc - 1 : 0);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        struct error error;
        error_set_errno(&error, "cannot write the results");
        messages_fail(NULL, &error);
        return STATUS_FAILED;
    }
    return (int)status;
}
