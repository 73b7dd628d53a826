/* A child that is cloned with no exit signal raises none, and is hidden from an ordinary wait. An
 * exec would undo both, which is why there is a go-between. */
#include "runtime/orphan.h"

#include <errno.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STACK_BYTES = 64 << 10
};

/* The C library's other name for clone. ThreadSanitizer takes every call of the usual one for a
 * fork, and would wreck its own state in the shared memory. */
int clone_unobserved(int (*function)(void *), void *stack, int flags, void *argument,
                     ...) __asm__("__clone");

int orphan_start(int (*spawn)(void *context), void *context) {
    _Alignas(16) char stack[STACK_BYTES];
    pid_t between = clone_unobserved(spawn, stack + sizeof stack, CLONE_VM | CLONE_VFORK, context);
    int status = 0;
    if (between < 0) {
        return errno;
    }
    (void)TEMP_FAILURE_RETRY(waitpid(between, &status, __WALL));
    return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}
