/* What the tests of adapt mode share. They wait for events, however long the machine takes. */
#ifndef PHASM_TESTS_ADAPTING_H
#define PHASM_TESTS_ADAPTING_H

#include "runtime/fixture.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

static inline void nap(void) {
    nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
}

static inline phasm_surrogate *adapting(phasm_surrogate *surrogate) {
    assert_int_equal(phasm_set_mode(surrogate, PHASM_MODE_ADAPT), PHASM_OK);
    return surrogate;
}

/* The process that holds the lock in this file, or 0. */
static inline pid_t lock_holder(const char *path) {
    struct flock lock = {.l_type = F_WRLCK};
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    bool held = fcntl(descriptor, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(descriptor);
    return held ? lock.l_pid : 0;
}

#endif
