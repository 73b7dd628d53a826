/* The table of subcommands. */
#include "cli/command.h"

#include <string.h>

const struct command *const commands[] = {
    &train_command,   &info_command,     &report_command,   &export_command,
    &import_command,  &use_command,      &run_command,      &console_command,
    &push_command,    &pull_command,     &discover_command, &trace_command,
    &profile_command, &roofline_command, &predict_command,  NULL};

const struct command *command_find(const char *name) {
    size_t i = 0;
    while (commands[i] && strcmp(name, commands[i]->name) != 0) {
        i++;
    }
    return commands[i];
}
