/* The console's end of the line: finds the program, and puts requests to it. */
#ifndef PHASM_AGENT_CONSOLE_CLIENT_H
#define PHASM_AGENT_CONSOLE_CLIENT_H

#include "agent/console/address.h"
#include "base/json.h"

struct client {
    int connection; /* negative once the program is gone */
    pid_t process;
    char program[NAME_MAX + 1];
};

/* `wanted` is a program's name, the number of a process or of one above it, or null for any. Of
 * several, it takes the one with surrogates. It waits for so long if there is none. */
bool client_open(struct client *client, const struct settings *settings, const char *wanted,
                 double seconds, struct error *error);

struct console_reply {
    char *text; /* as it was sent, since cJSON would not print every number exactly */
    cJSON *document;
};

/* Takes over the text, which is null if memory ran out. On failure the reply is all null. */
struct console_reply reply_parse(char *text, struct error *error);
void reply_free(struct console_reply reply);

/* All null if the program is gone. A signal that is handled meanwhile stops a command that is
 * waiting for calls; another one gives up on the program. */
struct console_reply client_ask(struct client *client, struct span line, struct error *error);

void client_close(struct client *client);

#endif
