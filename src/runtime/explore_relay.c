/* The copy writes records of one size to a pipe, each at once. */
#include "runtime/explore_relay.h"

#include "base/descriptors.h"
#include "base/log.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* Between looks at the copy itself, since a fork by another thread may keep the pipe open. */
    PATIENCE_MILLISECONDS = 200
};

struct record {
    int level; /* 0 for the outcome */
    char message[1200];
    struct exploration_outcome outcome;
};

_Static_assert(sizeof(struct record) <= PIPE_BUF, "a record is never split");

static int to_program = -1;

static void send_record(const struct record *record) {
    (void)!TEMP_FAILURE_RETRY(write(to_program, record, sizeof *record));
}

static void send_message(void *context, phasm_log_level level, const char *message) {
    (void)context;
    struct record record = {.level = (int)level};
    snprintf(record.message, sizeof record.message, "%s", message);
    send_record(&record);
}

void relay_finish(const struct exploration_outcome *outcome) {
    send_record(&(struct record){.outcome = *outcome});
    /* ThreadSanitizer's _exit would write out the program's buffered output a second time. */
    syscall(SYS_exit_group, EXIT_SUCCESS);
    __builtin_unreachable();
}

static void listen_to(struct detached *copy, int descriptor, struct exploration_outcome *outcome) {
    error_set(&outcome->error, PHASM_ERROR_TRAINING,
              "exploring was cut short by a signal; the samples so far are kept");
    for (;;) {
        struct record record;
        bool has_ended = detached_has_ended(copy, false);
        if (poll(&(struct pollfd){descriptor, POLLIN, 0}, 1,
                 has_ended ? 0 : PATIENCE_MILLISECONDS) <= 0) {
            if (has_ended) {
                return;
            }
        } else if (read(descriptor, &record, sizeof record) != sizeof record) {
            return;
        } else if (record.level == 0) {
            *outcome = record.outcome;
            return;
        } else {
            log_message((phasm_log_level)record.level, "%s", record.message);
        }
    }
}

enum detach_side relay_detach(struct exploration_outcome *outcome) {
    int ends[2];
    if (!descriptor_pipe(ends)) {
        error_set_errno(&outcome->error, "cannot make a pipe");
        return DETACH_FAILED;
    }
    struct detached *copy = NULL;
    enum detach_side side = detach(&copy, &outcome->error);
    if (side == DETACH_IN_COPY) {
        close(ends[0]);
        to_program = ends[1];
        log_redirect(send_message, NULL);
        return side;
    }
    close(ends[1]);
    if (side == DETACH_IN_HOST) {
        listen_to(copy, ends[0], outcome);
        detached_has_ended(copy, true);
    }
    close(ends[0]);
    return side;
}
