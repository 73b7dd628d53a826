/* Options from a table, so that parsing and help cannot disagree. */
#include "cli/options.h"

#include "base/log.h"
#include "base/text.h"
#include "cli/messages.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define WRONG(...) FAIL(error, PHASM_ERROR_ARGUMENT, __VA_ARGS__)

enum {
    USAGE_COLUMNS = 21
};

bool option_needs_value(const struct option *option) {
    return option->value && option->value[0] != '[';
}

const char *option_dashes(const struct option *option) {
    return option->name[1] ? "--" : "-";
}

const struct option *option_find(const struct command *command, const char *word) {
    size_t length = strcspn(word, "=");
    for (size_t i = 0; i < command->option_count; i++) {
        const char *name = command->options[i].name;
        size_t dash_count = strlen(option_dashes(&command->options[i]));
        if (length == dash_count + strlen(name) && strspn(word, "-") == dash_count &&
            memcmp(word + dash_count, name, length - dash_count) == 0) {
            return &command->options[i];
        }
    }
    return NULL;
}

/* Moves `*index` on if the option's value is the next word. */
static bool take_option(char **words, size_t count, size_t *index, struct invocation *invocation,
                        struct error *error) {
    const char *word = words[*index];
    const struct option *option = option_find(invocation->command, word);
    if (!option) {
        return WRONG("there is no option %.100s", word);
    }
    const char *equals = strchr(word, '=');
    const char *value = equals ? equals + 1 : "";
    if (equals && !option->value) {
        return WRONG("%s%s takes no value", option_dashes(option), option->name);
    }
    if (!equals && option_needs_value(option) && *index + 1 < count &&
        strncmp(words[*index + 1], "--", 2) != 0) {
        value = words[++*index];
    }
    invocation->values[option - invocation->command->options] = value;
    invocation->given[invocation->given_count++ % COMMAND_MAX_GIVEN] =
        (struct given_option){option, value};
    return value[0] || !option_needs_value(option) ||
           WRONG("%s%s needs a value", option_dashes(option), option->name);
}

bool options_parse(char **words, size_t count, struct invocation *invocation, struct error *error) {
    invocation->arguments = words;
    bool only_arguments = false;
    for (size_t i = 0; i < count; i++) {
        if (only_arguments || words[i][0] != '-' || words[i][1] == '\0') {
            words[invocation->argument_count++] = words[i];
        } else if (strcmp(words[i], "--") == 0 && invocation->command->takes_rest) {
            invocation->rest = words + i + 1;
            invocation->rest_count = count - i - 1;
            break;
        } else if (strcmp(words[i], "--") == 0) {
            only_arguments = true;
        } else if (strcmp(words[i], "--help") == 0 || strcmp(words[i], "-h") == 0) {
            invocation->wants_help = true;
            return true;
        } else if (!take_option(words, count, &i, invocation, error)) {
            return false;
        }
    }
    size_t most = invocation->command->most_arguments;
    return invocation->argument_count <= most ||
           WRONG("\"%.100s\" is one argument too many", words[most]);
}

static bool blame(const struct invocation *invocation, size_t option, struct error *error) {
    return FAIL_WITHIN(error, "--%s %.100s: ", invocation->command->options[option].name,
                       invocation->values[option]);
}

bool options_override(struct invocation *invocation, struct error *error) {
    for (size_t i = 0; i < invocation->command->option_count; i++) {
        const char *setting = invocation->command->options[i].setting;
        if (setting && invocation->values[i] &&
            !settings_override(&invocation->settings, setting, invocation->values[i], error)) {
            return blame(invocation, i, error);
        }
    }
    return true;
}

unsigned options_pin(const struct invocation *invocation, const char *surrogate) {
    unsigned pin = 0;
    struct error reported_at_start;
    (void)settings_pin(&invocation->settings, surrogate, &pin, &reported_at_start);
    return pin;
}

void options_warn_of_pin(const struct invocation *invocation, const char *surrogate,
                         unsigned version) {
    unsigned pin = options_pin(invocation, surrogate);
    if (pin > 0 && pin != version) {
        log_message(PHASM_LOG_ERROR, "%s: warning: PHASM_MODEL_VERSION still pins model %u here",
                    surrogate, pin);
    }
}

bool option_integer(const struct invocation *invocation, size_t option, int low, int high,
                    int *value, struct error *error) {
    if (!invocation->values[option]) {
        return true;
    }
    double number = 0;
    const char *rest = number_parse(invocation->values[option], &number);
    if (!rest || *rest || !(number >= low && number <= high) || number != floor(number)) {
        error_set(error, PHASM_ERROR_ARGUMENT, "use a whole number from %d to %d", low, high);
        return blame(invocation, option, error);
    }
    *value = (int)number;
    return true;
}

bool option_number(const struct invocation *invocation, size_t option, double low, double high,
                   double *value, struct error *error) {
    if (!invocation->values[option]) {
        return true;
    }
    const char *rest = number_parse(invocation->values[option], value);
    if (!rest || *rest || !(*value >= low && *value <= high)) {
        error_set(error, PHASM_ERROR_ARGUMENT, "use a number from %g to %g", low, high);
        return blame(invocation, option, error);
    }
    return true;
}

bool option_share(const struct invocation *invocation, size_t option, double *share,
                  struct error *error) {
    if (!invocation->values[option]) {
        return true;
    }
    const char *rest = number_parse(invocation->values[option], share);
    if (rest && *rest == '%') {
        *share /= 100;
        rest++;
    }
    if (!rest || *rest || !(*share >= 0 && *share <= 1)) {
        error_set(error, PHASM_ERROR_ARGUMENT, "give a share from 0 to 1, such as 0.95 or 95%%");
        return blame(invocation, option, error);
    }
    return true;
}

/* Replacing is by renaming, which would destroy a device or a pipe. */
bool option_output(const struct invocation *invocation, size_t option, struct error *error) {
    const char *path = invocation->values[option];
    struct stat status;
    if (path && (!path[0] || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))) {
        error_set(error, PHASM_ERROR_ARGUMENT, "that is not a plain file; give the name of one");
        return blame(invocation, option, error);
    }
    return true;
}

bool option_choice(const struct invocation *invocation, size_t option, const char *const *words,
                   size_t count, int *index, struct error *error) {
    const char *value = invocation->values[option];
    if (!value || !value[0]) {
        return true;
    }
    *index = span_find(span_trimmed(value, strlen(value)), words, count);
    if (*index >= 0) {
        return true;
    }
    error_set(error, PHASM_ERROR_ARGUMENT, " or %s", words[count - 1]);
    for (size_t i = count - 1; i-- > 0;) {
        error_prefix(error, "%s%s", i > 0 ? ", " : "use ", words[i]);
    }
    return blame(invocation, option, error);
}

void options_print_help(const struct command *command) {
    printf("Usage: phasm %s [OPTION...]%s%s\n\n%s\n\nOptions:\n", command->name,
           command->arguments[0] ? " " : "", command->arguments, command->description);
    for (size_t i = 0; i < command->option_count; i++) {
        const struct option *option = &command->options[i];
        if (!option->help) {
            continue;
        }
        char usage[64];
        snprintf(usage, sizeof usage, "%s%s%s%s", option_dashes(option), option->name,
                 option_needs_value(option) ? " " : "", option->value ? option->value : "");
        bool fits = strlen(usage) <= USAGE_COLUMNS;
        if (!fits) {
            printf("  %s\n", usage);
        }
        printf("  %-*s  %s", USAGE_COLUMNS, fits ? usage : "", option->help);
        if (option->setting) {
            printf(" (%s)", option->setting);
        }
        printf("\n");
    }
    printf("  %-*s  print this help\n", USAGE_COLUMNS, "--help");
}

enum status options_refuse(const struct command *command, const struct error *error) {
    struct error framed;
    error_set(&framed, error->result, "%s; see phasm %s%s--help", error->text,
              command ? command->name : "", command ? " " : "");
    messages_fail(NULL, &framed);
    return STATUS_USAGE;
}
