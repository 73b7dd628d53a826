/* Passes the command's signals on to its child, but for those that the child has had as well. */
#ifndef PHASM_AGENT_SUPERVISOR_SIGNALS_H
#define PHASM_AGENT_SUPERVISOR_SIGNALS_H

#include "base/error.h"

#include <signal.h>
#include <sys/types.h>

struct signal_relay {
    bool is_open;
    int descriptor; /* readable when signals_relay has work */
    sigset_t first_mask;
    struct sigaction first_child_action;
    pid_t witness;
    int witness_socket;
    int wanted_stop; /* the signal of job control that has yet to stop the command, or 0 */
    bool child_is_stopped;
};

/* Blocks every signal. If the command is killed, `last_rites` runs in another process. */
bool signals_open(struct signal_relay *relay, void (*last_rites)(const char *), const char *subject,
                  struct error *error);

/* Gives a forked child the signals that the command started with. */
void signals_restore(const struct signal_relay *relay);

/* Does not wait. False once the child has ended, with its status in `wait_status`. */
bool signals_relay(struct signal_relay *relay, pid_t child, int *wait_status);

void signals_close(struct signal_relay *relay);

#endif
