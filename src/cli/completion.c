/* Says what may come next on a command line, from the table of subcommands and from PHASM_DIR. The
 * line is unfinished, so what is wrong with it is passed over in silence. */
#include "cli/completion.h"

#include "base/text.h"
#include "cli/options.h"
#include "store/folder.h"
#include "store/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void offer_commands(void) {
    for (size_t i = 0; commands[i]; i++) {
        printf("%s\t%s\n", commands[i]->name, commands[i]->summary);
    }
}

static void offer_options(const struct command *command) {
    for (size_t i = 0; i < command->option_count; i++) {
        const struct option *option = &command->options[i];
        if (option->help) {
            printf("%s%s\t%s\n", option_dashes(option), option->name, option->help);
        }
    }
    printf("--help\tlist the options\n");
}

static void offer_surrogates(const struct invocation *invocation) {
    struct error ignored;
    struct names names;
    if (folder_surrogates(invocation->directory, &names, &ignored)) {
        for (size_t i = 0; i < names.count; i++) {
            printf("%s\n", names.items[i]);
        }
        names_free(&names);
    }
}

static void offer_versions(const struct invocation *invocation) {
    struct error ignored;
    struct model_versions versions;
    char *folder = invocation->argument_count > 0
                       ? text_format("%s/%s", invocation->directory, invocation->arguments[0])
                       : NULL;
    if (folder && model_list(folder, &versions, &ignored)) {
        for (size_t i = 0; i < versions.count; i++) {
            printf("%u\n", versions.numbers[i]);
        }
        free(versions.numbers);
    }
    free(folder);
}

static void offer_alternative(const struct invocation *invocation, struct span word) {
    if (strspn(word.start, "abcdefghijklmnopqrstuvwxyz0123456789-") >= word.length) {
        printf("%.*s\n", (int)word.length, word.start);
    } else if (span_is(word, "NAME")) {
        offer_surrogates(invocation);
    } else if (span_is(word, "VERSION")) {
        offer_versions(invocation);
    } else if (span_is(word, "FILE")) {
        printf(":files\n");
    } else if (span_is(word, "FOLDER")) {
        printf(":folders\n");
    } else if (span_is(word, "PROGRAM")) {
        printf(":programs\n");
    }
}

static void offer(const struct invocation *invocation, const char *placeholder) {
    static const char marks[] = "[=|]";
    for (const char *rest = placeholder; rest && *(rest += strspn(rest, marks));) {
        struct span word = {rest, strcspn(rest, marks)};
        offer_alternative(invocation, word);
        rest += word.length;
    }
}

static void offer_argument(const struct invocation *invocation) {
    const struct command *command = invocation->command;
    const char *placeholder =
        invocation->argument_count == 0 ? command->placeholders.first : command->placeholders.later;
    if (placeholder && invocation->argument_count < command->most_arguments) {
        offer(invocation, placeholder);
    } else {
        offer_options(command);
    }
}

/* `waiting` is the option before `typed`, if that needs a value. */
static void offer_next(const struct invocation *invocation, const struct option *waiting,
                       const char *typed) {
    const struct command *command = invocation->command;
    if (invocation->rest) {
        bool is_first = invocation->rest_count == 0 && !waiting;
        offer(invocation, is_first ? command->placeholders.rest : "FILE");
    } else if (waiting) {
        offer(invocation, waiting->value);
    } else if (typed[0] == '-' && strchr(typed, '=')) {
        const struct option *option = option_find(command, typed);
        offer(invocation, option ? option->value : NULL);
    } else if (typed[0] == '-') {
        offer_options(command);
    } else {
        offer_argument(invocation);
    }
}

static void complete_within(const struct command *command, char **earlier, size_t count,
                            const char *typed) {
    const char *previous = count > 0 ? earlier[count - 1] : "";
    const struct option *waiting = strchr(previous, '=') ? NULL : option_find(command, previous);
    waiting = waiting && option_needs_value(waiting) ? waiting : NULL;
    struct invocation invocation = {.command = command};
    struct error ignored;
    (void)options_parse(earlier, count - (waiting != NULL), &invocation, &ignored);
    (void)settings_read(&invocation.settings, &ignored);
    (void)options_override(&invocation, &ignored);
    invocation.directory = settings_folder(&invocation.settings);
    if (invocation.directory) {
        offer_next(&invocation, waiting, typed);
    }
    free(invocation.directory);
}

void completion_print(char **words, size_t count) {
    const char *typed = words[count - 1];
    const struct command *command = count > 1 ? command_find(words[0]) : NULL;
    if (command) {
        complete_within(command, words + 1, count - 2, typed);
    } else if (count == 1 && typed[0] == '-') {
        printf("--help\tlist the commands\n--version\tprint the version\n");
    } else if (count == 1 || (count == 2 && strcmp(words[0], "help") == 0)) {
        offer_commands();
    }
}
