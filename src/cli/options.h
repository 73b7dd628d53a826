/* Reads a subcommand's words, and prints its help. */
#ifndef PHASM_CLI_OPTIONS_H
#define PHASM_CLI_OPTIONS_H

#include "cli/command.h"

/* The option that a word such as --name or --name=value gives, or null. */
const struct option *option_find(const struct command *command, const char *word);
const char *option_dashes(const struct option *option);
bool option_needs_value(const struct option *option);

/* Takes `--name value`, `--name=value` and `--`, before or after the arguments. Reorders `words`.
 */
bool options_parse(char **words, size_t count, struct invocation *invocation, struct error *error);

/* Puts the options that name a setting over the invocation's settings. */
bool options_override(struct invocation *invocation, struct error *error);

/* Each leaves the result alone if the option was not given. */
bool option_integer(const struct invocation *invocation, size_t option, int low, int high,
                    int *value, struct error *error);
bool option_number(const struct invocation *invocation, size_t option, double low, double high,
                   double *value, struct error *error);
bool option_share(const struct invocation *invocation, size_t option, double *share,
                  struct error *error); /* from 0 to 1, or a percentage */
bool option_choice(const struct invocation *invocation, size_t option, const char *const *words,
                   size_t count, int *index, struct error *error);

/* Whether the option, if given, names a file that file_replace may write. */
bool option_output(const struct invocation *invocation, size_t option, struct error *error);

/* The version that PHASM_MODEL_VERSION pins for a surrogate, or 0. */
unsigned options_pin(const struct invocation *invocation, const char *surrogate);

/* For a command that made `version` current: warns if the pin is another. */
void options_warn_of_pin(const struct invocation *invocation, const char *surrogate,
                         unsigned version);

void options_print_help(const struct command *command);

/* Reports wrong usage, and points to the help. */
enum status options_refuse(const struct command *command, const struct error *error);

#endif
