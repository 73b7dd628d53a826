/* Decides which calls are struck. */
#include "faults/interposer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Atomic enum fault_kind chosen;
static atomic_long first, last, counted;
static const char *folder;
static const char *log_path;

__attribute__((constructor)) static void read_fault(void) {
    static const char *const names[] = {"",           "kill",    "disk",      "short",
                                        "descriptor", "chatter", "allocation"};
    const char *fault = getenv("FAULT");
    char *numbers = fault ? strchr(fault, ' ') : NULL;
    folder = getenv("FAULT_FOLDER");
    log_path = getenv("FAULT_LOG");
    for (enum fault_kind kind = KILL; numbers && kind <= ALLOCATION; kind++) {
        if (strncmp(fault, names[kind], strlen(names[kind])) == 0) {
            first = strtol(numbers, &numbers, 10);
            last = strtol(numbers, NULL, 10);
            chosen = kind;
        }
    }
}

static void note(char mark) {
    int saved_errno = errno;
    long descriptor = syscall(SYS_openat, AT_FDCWD, log_path, O_WRONLY | O_APPEND | O_CLOEXEC);
    syscall(SYS_write, descriptor, &mark, 1);
    syscall(SYS_close, descriptor);
    errno = saved_errno;
}

bool fault_strikes(enum fault_kind kind) {
    if (kind != chosen) {
        return false;
    }
    long number = ++counted;
    if (first == 0 || number == first) {
        note(first == 0 ? '.' : '!');
    }
    return first > 0 && number >= first && number <= last;
}

bool fault_concerns(const char *path) {
    return chosen != NO_FAULT && folder && strncmp(path, folder, strlen(folder)) == 0;
}

bool fault_aim_at_allocation(long number) {
    bool reached = chosen == ALLOCATION && counted >= first;
    chosen = NO_FAULT;
    first = last = number;
    counted = 0;
    chosen = number > 0 ? ALLOCATION : NO_FAULT;
    return reached;
}
