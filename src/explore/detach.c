/* Only a child that clone made without an exit signal is hidden, but only fork readies malloc's
 * locks for a child. So a hidden *keeper*, which shares the program's memory and stands in for the
 * calling thread, calls fork. It then waits for the copy, which goes on from the caller's stack. */
#include "explore/detach.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

/* These run while two processes share one thread's state, which no sanitizer expects. */
#define UNWATCHED __attribute__((no_sanitize("address", "thread"), noinline))

/* clone, under the name that sanitizers do not take for a fork. */
int plain_clone(int (*function)(void *), void *stack, int flags, void *argument,
                ...) __asm__("__clone");

enum {
    STACK_BYTES = 1 << 20 /* the program's fork handlers run on it */
};

/* It lies above the keeper's stack, in one mapping. */
struct detached {
    ucontext_t caller;
    pid_t host;
    pid_t keeper;
    int forking; /* the keeper clears it, or else the kernel when the keeper dies */
    int failure; /* an errno value */
    bool is_copy;
    bool has_ended;
};

/* False if the parent has gone already. */
UNWATCHED static bool end_with_parent(pid_t parent) {
    syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    return getppid() == parent;
}

UNWATCHED static int keep(void *argument) {
    struct detached *detached = argument;
    pid_t keeper = getpid();
    pid_t copy = end_with_parent(detached->host) ? fork() : -1;
    if (copy == 0) {
        detached->is_copy = true;
        if (end_with_parent(keeper)) {
            setcontext(&detached->caller);
        }
        return EXIT_FAILURE;
    }
    detached->failure = copy < 0 ? errno : 0;
    __atomic_store_n(&detached->forking, 0, __ATOMIC_RELEASE);
    syscall(SYS_futex, &detached->forking, FUTEX_WAKE, 1, NULL, NULL, 0);
    if (copy > 0) {
        syscall(SYS_wait4, copy, NULL, 0, NULL);
    }
    return EXIT_SUCCESS;
}

UNWATCHED static void start_keeper(struct detached *detached) {
    detached->forking = 1;
    detached->failure = ECHILD;
    getcontext(&detached->caller);
    if (__atomic_load_n(&detached->is_copy, __ATOMIC_RELAXED)) {
        return;
    }
    detached->keeper = plain_clone(keep, detached, CLONE_VM | CLONE_CHILD_CLEARTID, detached, NULL,
                                   NULL, &detached->forking);
    if (detached->keeper < 0) {
        detached->failure = errno;
        detached->has_ended = true;
    }
    while (!detached->has_ended && __atomic_load_n(&detached->forking, __ATOMIC_ACQUIRE)) {
        syscall(SYS_futex, &detached->forking, FUTEX_WAIT, 1, NULL, NULL, 0);
    }
}

enum detach_side detach(struct detached **detached, struct error *error) {
    char *memory = mmap(NULL, STACK_BYTES + sizeof **detached, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED) {
        (void)FAIL_MEMORY(error);
        return DETACH_FAILED;
    }
    struct detached *own = *detached = (struct detached *)(void *)(memory + STACK_BYTES);
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    own->host = getpid();
    start_keeper(own);
    if (own->is_copy) {
        return DETACH_IN_COPY;
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    int failure = own->failure;
    if (failure == 0) {
        return DETACH_IN_HOST;
    }
    detached_has_ended(own, true);
    errno = failure;
    error_set_errno(error, "set PHASM_WORKERS=0, since the program cannot fork");
    return DETACH_FAILED;
}

bool detached_has_ended(struct detached *detached, bool wait) {
    if (!detached->has_ended) {
        int options = (int)__WCLONE | (wait ? 0 : WNOHANG);
        detached->has_ended = TEMP_FAILURE_RETRY(waitpid(detached->keeper, NULL, options)) != 0;
    }
    if (wait) {
        munmap((char *)detached - STACK_BYTES, STACK_BYTES + sizeof *detached);
    }
    return wait || detached->has_ended;
}
