/* The server's end of the line to a console: the listening socket, and at most one connection.
 * Unless it says otherwise, each function is for the server's thread. */
#ifndef PHASM_AGENT_CONSOLE_LINE_H
#define PHASM_AGENT_CONSOLE_LINE_H

#include "agent/console/address.h"

/* Before that thread starts. `greet` gives a line for the caller to free, or null. */
bool line_open(const struct settings *settings, char *(*greet)(bool is_busy), struct error *error);

/* After it has ended, or in the child of a fork. */
void line_close(void);

/* For any thread: no console can connect any more, and the server is told to end. */
void line_shut(void);
bool line_is_shut(void);

enum news {
    NEWS_NONE,
    NEWS_PACKET,
    NEWS_HANG_UP, /* said once for each console */
    NEWS_SHUT,
};

struct packet {
    size_t length;
    char bytes[LONGEST_PACKET];
};

/* Waits for up to so long, greeting any console that calls. */
enum news line_listen(int milliseconds, struct packet *packet);

/* Does nothing if the console is gone. */
void line_send(const char *text);

/* For any thread: whether the console is gone, which the server may be too busy to notice. */
bool line_is_dead(void);

#endif
