/* Nothing tells a process whether a signal was sent to it alone or to its whole group, where the
 * child has had it too. So a witness stands in the group: a process that blocks every signal, and
 * says whether it has this one. Linux signals a group's newest process first. */
#include "agent/supervisor/signals.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t only(int signal_number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal_number);
    return set;
}

static bool take_if_pending(int signal_number) {
    sigset_t set = only(signal_number);
    return sigtimedwait(&set, NULL, &(struct timespec){0}) == signal_number;
}

static void bear_witness(int socket) {
    prctl(PR_SET_NAME, "signal-witness"); /* so that `pkill phasm` is for the command alone */
    int signal_number = 0;
    while (TEMP_FAILURE_RETRY(recv(socket, &signal_number, sizeof signal_number, 0)) > 0) {
        bool had = take_if_pending(signal_number);
        send(socket, &had, sizeof had, MSG_NOSIGNAL);
    }
}

bool signals_open(struct signal_relay *relay, void (*last_rites)(const char *), const char *subject,
                  struct error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        return FAIL_ERRNO(error, "cannot watch for signals");
    }
    *relay = (struct signal_relay){.is_open = true, .witness_socket = ends[0]};
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &relay->first_mask);
    /* While it is ignored, a child leaves no status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &relay->first_child_action);
    relay->witness = fork();
    if (relay->witness == 0) {
        close(ends[0]);
        close(STDIN_FILENO); /* as program_give_streams does for the command */
        close(STDOUT_FILENO);
        bear_witness(ends[1]);
        last_rites(subject);
        _exit(0);
    }
    close(ends[1]);
    relay->descriptor = relay->witness < 0 ? -1 : signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
    return relay->descriptor >= 0 || FAIL_ERRNO(error, "cannot watch for signals");
}

void signals_restore(const struct signal_relay *relay) {
    sigaction(SIGCHLD, &relay->first_child_action, NULL);
    sigprocmask(SIG_SETMASK, &relay->first_mask, NULL);
}

static bool group_had(const struct signal_relay *relay, int signal_number) {
    bool had = false;
    siginfo_t stopped = {0};
    /* After a SIGSTOP to the group, and a SIGCONT to the command alone, it could not answer. */
    if (waitid(P_PID, (id_t)relay->witness, &stopped, WSTOPPED | WNOHANG) == 0 && stopped.si_pid) {
        kill(relay->witness, SIGCONT);
        (void)!send(relay->witness_socket, &(int){SIGCONT}, sizeof(int), MSG_NOSIGNAL);
        (void)!recv(relay->witness_socket, &had, sizeof had, 0);
    }
    return send(relay->witness_socket, &signal_number, sizeof signal_number, MSG_NOSIGNAL) > 0 &&
           TEMP_FAILURE_RETRY(recv(relay->witness_socket, &had, sizeof had, 0)) > 0 && had;
}

static void pass_on(struct signal_relay *relay, pid_t child, const struct signalfd_siginfo *info) {
    int signal_number = (int)info->ssi_signo;
    if (signal_number == SIGTSTP || signal_number == SIGTTIN || signal_number == SIGTTOU) {
        relay->wanted_stop = signal_number;
    } else if (signal_number == SIGCONT) {
        relay->wanted_stop = 0;
    }
    pid_t sender = info->ssi_code <= 0 ? (pid_t)info->ssi_pid : 0;
    if (signal_number == SIGCHLD || group_had(relay, signal_number) || sender == child ||
        sender == getpid()) {
        return;
    }
    if (info->ssi_code == SI_QUEUE) {
        sigqueue(child, signal_number, (union sigval){.sival_ptr = (void *)info->ssi_ptr});
    } else {
        kill(child, signal_number);
    }
}

/* Returns when the command is continued. */
static void stop_by(int signal_number) {
    sigset_t set = only(signal_number);
    raise(signal_number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

bool signals_relay(struct signal_relay *relay, pid_t child, int *wait_status) {
    struct signalfd_siginfo info;
    while (read(relay->descriptor, &info, sizeof info) == sizeof info) {
        pass_on(relay, child, &info);
    }
    while (waitpid(child, wait_status, WNOHANG | WUNTRACED | WCONTINUED) == child) {
        if (WIFEXITED(*wait_status) || WIFSIGNALED(*wait_status)) {
            return false;
        }
        relay->child_is_stopped = WIFSTOPPED(*wait_status);
    }
    /* A child that was stopped alone will be continued alone, and the command must see that. */
    if (relay->wanted_stop && relay->child_is_stopped) {
        stop_by(relay->wanted_stop);
        relay->wanted_stop = 0;
    }
    return true;
}

void signals_close(struct signal_relay *relay) {
    if (!relay->is_open) {
        return;
    }
    if (relay->witness > 0) {
        kill(relay->witness, SIGKILL);
        waitpid(relay->witness, NULL, 0);
    }
    /* Those that came too late for the program must not change its status. */
    struct signalfd_siginfo info;
    while (read(relay->descriptor, &info, sizeof info) > 0) {
    }
    close(relay->descriptor);
    close(relay->witness_socket);
    signals_restore(relay);
    relay->is_open = false;
}
