/* Where a console finds a program, and what passes between them.
 *
 * Each process listens on a socket that is named by its number, in a folder of the user's own. It
 * greets a console, and then replies to each request. A greeting or a reply is one line of JSON,
 * in as many packets as it takes. */
#ifndef PHASM_AGENT_CONSOLE_ADDRESS_H
#define PHASM_AGENT_CONSOLE_ADDRESS_H

#include "agent/console/grammar.h"
#include "base/settings.h"

#include <limits.h>
#include <sys/socket.h>
#include <sys/un.h>

#define SOCKET_ENDING ".socket"

/* The first byte of a console's packet. */
enum {
    PACKET_COMMAND = 'C',  /* then the console's folder, a NUL, and the line */
    PACKET_INTERRUPT = 'I' /* ends a command that is waiting, and has no reply of its own */
};

enum {
    LONGEST_PACKET = PATH_MAX + 2 * LONGEST_LINE
};

/* The folder of sockets, for the caller to free. It is made if it is missing, and refused if
 * another user could put a socket in it. */
char *address_folder(const struct settings *settings, struct error *error);

/* In a folder that address_folder gave. `ending` is no longer than SOCKET_ENDING. */
struct sockaddr_un address_of(const char *folder, pid_t process, const char *ending);

bool address_peer_is_same_user(int connection);

#endif
