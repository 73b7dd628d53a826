/* The program's end of the socket to a trainer. */
#include "runtime/trainer.h"

#include "base/clock.h"
#include "base/descriptors.h"
#include "base/files.h"
#include "base/log.h"
#include "runtime/child.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* One that is stopped, or stuck in a file system, ends when it next runs. */
#define LONGEST_WAIT_SECONDS 5

enum {
    POLL_MILLISECONDS = 100
};

static bool is_connected(const struct trainer *trainer) {
    return trainer->running && socket_identity(trainer->descriptor) == trainer->inode;
}

bool trainer_start(struct trainer *trainer, phasm_surrogate *surrogate, unsigned distrusted,
                   struct error *error) {
    int ends[2];
    if (!descriptor_socket_pair(ends)) {
        return FAIL_ERRNO(error, "cannot start a trainer");
    }
    int own = ends[0];
    bool started = child_start_round(surrogate, distrusted, ends[1], error);
    close(ends[1]);
    if (started) {
        *trainer =
            (struct trainer){.running = true, .descriptor = own, .inode = socket_identity(own)};
    } else {
        close(own);
    }
    return started;
}

void trainer_disown(struct trainer *trainer) {
    if (is_connected(trainer)) {
        close(trainer->descriptor);
    }
    *trainer = (struct trainer){0};
}

static void relay_lines(struct trainer *trainer) {
    char *line = trainer->lines;
    for (char *end; (end = memchr(line, '\n', trainer->used)); line = end + 1) {
        *end = '\0';
        trainer->used -= (size_t)(end + 1 - line);
        if (line[0] == 'Z') {
            trainer->finished = true;
        } else if (end - line >= 2) {
            child_relay_line(line, &trainer->failure);
        }
    }
    memmove(trainer->lines, line, trainer->used);
}

enum trainer_news trainer_listen(struct trainer *trainer, struct error *failure) {
    while (is_connected(trainer)) {
        ssize_t length = recv(trainer->descriptor, trainer->lines + trainer->used,
                              sizeof trainer->lines - trainer->used, MSG_DONTWAIT);
        if (length < 0 && (errno == EAGAIN || errno == EINTR)) {
            return TRAINER_WORKING;
        }
        if (length <= 0) {
            break;
        }
        trainer->used += (size_t)length;
        relay_lines(trainer);
    }
    bool finished = trainer->finished;
    *failure = trainer->failure;
    trainer_disown(trainer);
    return !finished                     ? TRAINER_DIED
           : failure->result == PHASM_OK ? TRAINER_FINISHED
                                         : TRAINER_FAILED;
}

void trainer_stop(struct trainer *trainer, const char *name) {
    if (is_connected(trainer)) {
        shutdown(trainer->descriptor, SHUT_WR);
    }
    double end = clock_seconds() + LONGEST_WAIT_SECONDS;
    enum trainer_news news = TRAINER_FINISHED;
    struct error failure;
    while (trainer->running && (news = trainer_listen(trainer, &failure)) == TRAINER_WORKING &&
           clock_seconds() < end) {
        poll(&(struct pollfd){trainer->descriptor, POLLIN, 0}, 1, POLL_MILLISECONDS);
    }
    if (news == TRAINER_DIED || news == TRAINER_WORKING) {
        log_message(PHASM_LOG_INFO,
                    "%s: %s; its rows are kept, for the next run or for `phasm train --adapt %s`",
                    name,
                    news == TRAINER_DIED ? "stopped the training that was under way"
                                         : "the trainer has not yet heeded the call to stop",
                    name);
    }
    trainer_disown(trainer);
}
