/* The parts of phasm console. */
#ifndef PHASM_CLI_CONSOLE_H
#define PHASM_CLI_CONSOLE_H

#include "agent/console/client.h"
#include "agent/console/editor.h"

#include <stdio.h>

/* ---- console_input.c ---- */

struct console_input {
    FILE *stream;
    const char *name; /* for messages */
    size_t line_number;
    bool is_after_return;
    bool is_terminal;
    const struct editor_plugin *editor; /* or null */
    char line[2 * LONGEST_LINE];
};

/* A null `path`, or "-", is stdin. The client is for completion. */
bool console_input_open(struct console_input *input, const char *path, struct client *client,
                        struct error *error);

/* The next line. Its start is null at the end of the input, and the error's result is then PHASM_OK
 * unless reading failed. */
struct span console_input_read(struct console_input *input, struct error *error);

void console_input_close(struct console_input *input);

/* ---- console_text.c ---- */

/* Prints a reply's tables and message. */
bool console_print(const cJSON *reply, struct error *error);

/* The reply to `help`, for the caller to free. Null when out of memory. */
char *console_help(enum verb topic);

/* ---- console_train.c ---- */

/* Trains as the program's reply to `train` directs. Returns the new version, or 0 on failure. */
unsigned console_train(const cJSON *reply, const struct statement *statement, struct error *error);

#endif
