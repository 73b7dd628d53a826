/* Runs the user's program as a child of the command, so that it seems to have been started
 * directly: it has the same streams, process group, signal mask and dispositions, it gets each
 * signal once, and the command stops and ends as it does. For a command with one thread. */
#ifndef PHASM_AGENT_SUPERVISOR_PROGRAM_H
#define PHASM_AGENT_SUPERVISOR_PROGRAM_H

#include "agent/supervisor/signals.h"

#include <poll.h>

struct program {
    char **words; /* its name as typed, and its arguments */
    char *path;
    char *folder; /* private to the user, with a short and plain path; program_close removes it */
    char **variables;
    size_t variable_count;
    bool diverts_output; /* its stdout is the command's stderr; set it before the start */
    struct signal_relay relay;
    pid_t process;
    int wait_status; /* once it has ended */
};

/* Finds words[0] as a shell would, and makes the folder. Call program_close whatever it returns. */
bool program_open(struct program *program, char **words, struct error *error);

/* Sets an environment variable for the program alone. */
bool program_set(struct program *program, const char *name, const char *value, struct error *error);

/* Has the agent loaded into the program, and into whatever that starts, after the libraries of the
 * user's own LD_PRELOAD. */
bool program_preload_agent(struct program *program, struct error *error);

/* The same for another file among the plugins. */
bool program_preload(struct program *program, const char *file, struct error *error);

/* From here to program_close the command's signals are blocked, and are the program's. */
bool program_start(struct program *program, struct error *error);

/* For a command that prints no result: the other end of stdin or stdout then learns when the
 * program closes it. */
void program_give_streams(void);

/* Waits as poll does, but may return early. False once the program has ended. */
bool program_poll(struct program *program, struct pollfd *watched, size_t count, int milliseconds);

void program_close(struct program *program);

/* The status for the command to exit with. If a signal ended the program, the same signal ends the
 * command here. */
int program_pass_on(int wait_status);

#endif
