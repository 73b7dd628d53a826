/* Writes each message as one line, to stderr or to the parent process. */
#include "cli/messages.h"

#include "base/log.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    LINE_BYTES = 1400,
    BAR_CELLS = 20,
    USUAL_COLUMNS = 80,
};

static bool quiet;
static bool to_parent;
static int bar_length; /* of what is on the screen */

static void send_line(const char *lead, const char *subject, const char *text) {
    messages_clear_progress();
    char line[LINE_BYTES];
    snprintf(line, sizeof line, "%s%s%s%s", lead, subject ? subject : "", subject ? ": " : "",
             text);
    for (char *c = line; *c; c++) {
        if ((unsigned char)*c < ' ' || *c == '\x7f') {
            *c = '?';
        }
    }
    fflush(stdout);
    dprintf(to_parent ? PARENT_DESCRIPTOR : STDERR_FILENO, "%s\n", line);
}

static void log_line(void *context, phasm_log_level level, const char *message) {
    (void)context;
    if (!quiet || level == PHASM_LOG_ERROR) {
        send_line(!to_parent ? "phasm: " : level == PHASM_LOG_ERROR ? "W " : "I ", NULL, message);
    }
}

void messages_start(void) {
    log_redirect(log_line, NULL);
}

void messages_be_quiet(void) {
    quiet = true;
}

bool messages_send_to_parent(void) {
    /* Closed on exec, so that nothing libtorch starts can keep the parent waiting. */
    to_parent = fcntl(PARENT_DESCRIPTOR, F_SETFD, FD_CLOEXEC) == 0;
    return to_parent;
}

void messages_sign_off(void) {
    send_line("Z", NULL, "");
}

void messages_fail(const char *subject, const struct error *error) {
    send_line(to_parent ? "E " : "phasm: ", to_parent ? NULL : subject, error->text);
}

/* 0 if no bar belongs there. */
static int terminal_columns(void) {
    struct winsize size = {0};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) {
        return 0;
    }
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp()) {
        return 0;
    }
    return size.ws_col > 0 ? size.ws_col : USUAL_COLUMNS;
}

void messages_show_progress(const char *subject, double fraction, const char *detail) {
    int columns = quiet ? 0 : terminal_columns();
    if (columns == 0) {
        return;
    }
    char cells[BAR_CELLS + 1] = {0};
    for (int i = 0; i < BAR_CELLS; i++) {
        cells[i] = i + 1 <= fraction * BAR_CELLS ? '#' : '-';
    }
    char line[LINE_BYTES];
    snprintf(line, sizeof line, "%.24s [%s] %3d%% %s", subject, cells, (int)(100 * fraction),
             detail);
    /* A line that wrapped could not be drawn over. */
    int length = (int)strnlen(line, (size_t)columns - 1);
    dprintf(STDERR_FILENO, "\r%-*.*s", bar_length, length, line);
    bar_length = length;
}

void messages_clear_progress(void) {
    if (bar_length > 0) {
        dprintf(STDERR_FILENO, "\r%*s\r", bar_length, "");
        bar_length = 0;
    }
}
