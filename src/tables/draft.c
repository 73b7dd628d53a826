/* Keeps the list of unfinished files. */
#include "tables/draft.h"

#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static struct draft *drafts;

static void on_signal(int number) {
    for (const struct draft *draft = drafts; draft; draft = draft->next) {
        unlink(draft->path);
    }
    signal(number, SIG_DFL);
    raise(number);
}

/* Returns the mask to restore once the list is consistent again. */
static sigset_t hold_signals(void) {
    static const int numbers[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL) {
            sigaction(numbers[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
        }
        sigaddset(&held, numbers[i]);
    }
    sigset_t previous;
    sigprocmask(SIG_BLOCK, &held, &previous);
    return previous;
}

struct draft *draft_new(const char *destination, struct error *error) {
    /* Passing ulimit -f is then a failed write, which can be explained. */
    signal(SIGXFSZ, SIG_IGN);
    sigset_t previous = hold_signals();
    struct draft *draft = calloc(1, sizeof *draft);
    if ((draft || FAIL_MEMORY(error)) &&
        (draft->path = file_write_temporary(destination, "", 0, error))) {
        draft->next = drafts;
        drafts = draft;
    } else {
        free(draft);
        draft = NULL;
    }
    sigprocmask(SIG_SETMASK, &previous, NULL);
    return draft;
}

bool draft_sync(const struct draft *draft, struct error *error) {
    int descriptor = open(draft->path, O_WRONLY | O_CLOEXEC);
    bool synced = (descriptor >= 0 && (fsync(descriptor) == 0 || errno == EINVAL)) ||
                  FAIL_ERRNO(error, "cannot write %s", draft->path);
    if (descriptor >= 0) {
        close(descriptor);
    }
    return synced;
}

bool draft_replace(const struct draft *draft, const char *destination, struct error *error) {
    if (!draft_sync(draft, error)) {
        return false;
    }
    struct stat status;
    if (stat(destination, &status) == 0) {
        chmod(draft->path, status.st_mode & ACCESSPERMS);
    }
    return rename(draft->path, destination) == 0 ||
           FAIL_ERRNO(error, "cannot replace %s", destination);
}

void draft_free(struct draft *draft) {
    if (!draft) {
        return;
    }
    sigset_t previous = hold_signals();
    struct draft **link = &drafts;
    while (*link != draft) {
        link = &(*link)->next;
    }
    *link = draft->next;
    unlink(draft->path);
    sigprocmask(SIG_SETMASK, &previous, NULL);
    free(draft->path);
    free(draft);
}
