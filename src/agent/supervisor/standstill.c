/* A jump covers several instructions, and a thread that is between two of them would go on in the
 * middle of it. Only ptrace tells where every thread is without a signal handler in the program.
 *
 * Nothing here waits for the threads, which could take the program's exit status. */
#include "agent/supervisor/standstill.h"

#if defined(__x86_64__)

#include "base/clock.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#define LONGEST_SECONDS 10.0
#define POLL_SECONDS 1e-4
#define RETRY_SECONDS 2e-3

enum {
    PROC_PATH_BYTES = 64,
    STACK_WORDS = 4096 /* more than a signal's frame and its handler take */
};

struct standstill {
    pid_t process;
    uint64_t address;
    const unsigned char *jump;
    struct error *error;
    struct arena arena;
    pid_t *threads;
    size_t count;
    double deadline;
    bool is_patched;
};

static bool has_ended(pid_t thread) {
    char path[PROC_PATH_BYTES];
    snprintf(path, sizeof path, "/proc/%d/status", thread);
    FILE *status = fopen(path, "re");
    char line[PROC_PATH_BYTES];
    char state = 'X';
    while (status && fgets(line, sizeof line, status) && sscanf(line, "State: %c", &state) != 1) {
    }
    if (status) {
        fclose(status);
    }
    return state == 'Z' || state == 'X';
}

static bool is_held(const struct standstill *own, pid_t thread) {
    for (size_t i = 0; i < own->count; i++) {
        if (own->threads[i] == thread) {
            return true;
        }
    }
    return false;
}

static bool hold_listed(struct standstill *own) {
    char path[PROC_PATH_BYTES];
    snprintf(path, sizeof path, "/proc/%d/task", own->process);
    DIR *listing = opendir(path);
    bool held = listing || FAIL_ERRNO(own->error, "cannot list the threads in %s", path);
    for (const struct dirent *entry; held && (entry = readdir(listing));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        if (thread <= 0 || is_held(own, thread)) {
            continue;
        }
        if (ptrace(PTRACE_SEIZE, thread, NULL, NULL) == 0) {
            ptrace(PTRACE_INTERRUPT, thread, NULL, NULL);
            ARENA_APPEND(&own->arena, own->threads, own->count, thread);
        } else {
            held = has_ended(thread) ||
                   FAIL(own->error, PHASM_ERROR_FILE,
                        "phasm may not stop the program's threads, as under a debugger or where "
                        "ptrace is forbidden; start it again with --replace");
        }
    }
    if (listing) {
        closedir(listing);
    }
    return held;
}

static bool await_stops(const struct standstill *own) {
    struct user_regs_struct registers;
    for (size_t i = 0; i < own->count; i++) {
        while (ptrace(PTRACE_GETREGS, own->threads[i], NULL, &registers) != 0 &&
               !has_ended(own->threads[i])) {
            if (clock_seconds() > own->deadline) {
                return FAIL(own->error, PHASM_ERROR_FILE,
                            "a thread is waiting in the kernel and cannot be stopped; try again");
            }
            clock_sleep(POLL_SECONDS);
        }
    }
    return true;
}

/* A thread may start another before it stops. */
static bool hold_all(struct standstill *own) {
    size_t before = 0;
    do {
        before = own->count;
        if (!hold_listed(own) || !await_stops(own)) {
            return false;
        }
    } while (own->count > before);
    return true;
}

/* One that stopped on its way to a signal handler must still get that signal. */
static void release_all(struct standstill *own) {
    for (size_t i = 0; i < own->count; i++) {
        siginfo_t cause;
        if (ptrace(PTRACE_GETSIGINFO, own->threads[i], NULL, &cause) == 0) {
            bool is_signal = cause.si_code != (cause.si_signo | PTRACE_EVENT_STOP << CHAR_BIT);
            ptrace(PTRACE_DETACH, own->threads[i], NULL,
                   (void *)(intptr_t)(is_signal ? cause.si_signo : 0));
        }
    }
    own->count = 0;
}

static bool is_covered(const struct standstill *own, uint64_t address) {
    return address > own->address && address < own->address + JUMP_BYTES;
}

/* A thread in a signal handler will go back to an address that lies on its stack. */
static bool is_in_the_way(const struct standstill *own, pid_t thread) {
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, thread, NULL, &registers) != 0) {
        return false;
    }
    static uint64_t stack[STACK_WORDS];
    const struct iovec here = {stack, sizeof stack};
    const struct iovec there = {(void *)registers.rsp, sizeof stack};
    ssize_t bytes = process_vm_readv(thread, &here, 1, &there, 1, 0);
    bool in_the_way = is_covered(own, registers.rip);
    for (ssize_t i = 0; i < bytes / (ssize_t)sizeof *stack; i++) {
        in_the_way |= is_covered(own, stack[i]);
    }
    return in_the_way;
}

static bool write_jump(const struct standstill *own) {
    for (size_t i = 0; i < own->count; i++) {
        errno = 0;
        long word = ptrace(PTRACE_PEEKTEXT, own->threads[i], (void *)own->address, NULL);
        memcpy(&word, own->jump, JUMP_BYTES);
        if (errno == 0 &&
            ptrace(PTRACE_POKETEXT, own->threads[i], (void *)own->address, (void *)word) == 0) {
            return true;
        }
    }
    return FAIL_ERRNO(own->error, "cannot change the program's code");
}

static void *patch_when_clear(void *context) {
    struct standstill *own = context;
    while (hold_all(own)) {
        bool is_clear = true;
        for (size_t i = 0; is_clear && i < own->count; i++) {
            is_clear = !is_in_the_way(own, own->threads[i]);
        }
        if (is_clear) {
            own->is_patched = write_jump(own);
            break;
        }
        if (clock_seconds() > own->deadline) {
            error_set(
                own->error, PHASM_ERROR_FILE,
                "a thread is always at its very start; start the program again with --replace");
            break;
        }
        release_all(own);
        clock_sleep(RETRY_SECONDS);
    }
    release_all(own);
    return NULL;
}

/* In a thread, whose end lets go even of those that have yet to stop. */
bool standstill_patch(pid_t process, uint64_t address, const unsigned char jump[JUMP_BYTES],
                      struct error *error) {
    struct standstill own = {process, address, jump, error,
                             .deadline = clock_seconds() + LONGEST_SECONDS};
    pthread_t tracer;
    if ((errno = pthread_create(&tracer, NULL, patch_when_clear, &own)) != 0) {
        return FAIL_ERRNO(error, "cannot start a thread");
    }
    pthread_join(tracer, NULL);
    arena_free(&own.arena);
    return own.is_patched;
}

#else

bool standstill_patch(pid_t process, uint64_t address, const unsigned char jump[JUMP_BYTES],
                      struct error *error) {
    (void)process, (void)address, (void)jump;
    return FAIL(error, PHASM_ERROR_ARGUMENT, "code can be patched only on x86-64");
}

#endif
