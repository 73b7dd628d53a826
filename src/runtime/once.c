/* Builds a surrogate once. No lock is held meanwhile, since a definition is the program's own code
 * and may wait for other threads, fork or throw. */
#include "runtime/host.h"

#include <phasm/phasm.h>

#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Otherwise the state is the number of the thread that builds. */
enum {
    UNTRIED = 0,
    BUILT = -1
};

enum turn {
    TURN_OVER,
    TURN_TAKEN,
    TURN_HELD, /* by this thread already */
};

/* Waits while another thread builds. One that has gone, as in the child of a fork, is replaced. */
static enum turn take_turn(phasm_once *once) {
    AWAY_FROM_HOST;
    int self = (int)syscall(SYS_gettid);
    for (;;) {
        int state = __atomic_load_n(&once->state, __ATOMIC_ACQUIRE);
        if (state == BUILT || state == self) {
            return state == BUILT ? TURN_OVER : TURN_HELD;
        }
        if (state != UNTRIED && syscall(SYS_tgkill, getpid(), state, 0) == 0) {
            nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
        } else if (__atomic_compare_exchange_n(&once->state, &state, self, false, __ATOMIC_ACQ_REL,
                                               __ATOMIC_ACQUIRE)) {
            return TURN_TAKEN;
        }
    }
}

static bool is_built(const phasm_once *once) {
    return __atomic_load_n(&once->state, __ATOMIC_ACQUIRE) == BUILT;
}

static void publish(phasm_once *once, phasm_builder *builder) {
    __atomic_store_n(&once->surrogate, phasm_finish(builder), __ATOMIC_RELEASE);
    __atomic_store_n(&once->state, BUILT, __ATOMIC_RELEASE);
}

/* A definition that calls its own surrogate gets null, and so the original. */
phasm_surrogate *phasm_build_once(phasm_once *once, const char *name,
                                  void (*define)(phasm_builder *builder)) {
    if (!is_built(once) && take_turn(once) == TURN_TAKEN) {
        AWAY_FROM_HOST;
        phasm_builder *builder = phasm_builder_new(name);
        define(builder);
        publish(once, builder);
    }
    return __atomic_load_n(&once->surrogate, __ATOMIC_ACQUIRE);
}

int phasm_build_step(phasm_once *once, phasm_builder **builder) {
    enum turn turn = is_built(once) ? TURN_OVER : take_turn(once);
    if (turn == TURN_HELD) {
        publish(once, *builder);
        *builder = NULL;
    }
    return turn == TURN_TAKEN;
}
