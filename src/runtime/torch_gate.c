/* Counts the threads that are inside libtorch, and closes it to more. */
#include "runtime/torch_gate.h"

#include "base/clock.h"
#include "runtime/host.h"

#include <stdatomic.h>
#include <stdlib.h>

/* For the calls under way at exit. Bounded, since the exit may come from one of their threads. */
#define LONGEST_WAIT_SECONDS 2

enum gate {
    OPEN,
    CLOSED_BY_EXIT,
    CLOSED_BY_FORK
};

static _Atomic enum gate gate;
static atomic_size_t inside;
static atomic_bool outlives_no_fork;

/* A thread's thread-locals, and so libtorch's, are destroyed before any exit handler runs. */
static _Thread_local bool thread_is_watched;
static _Thread_local bool thread_is_ending;

/* glibc's way to the destructors of C++ thread-locals. `library` is any address in this one. */
int add_thread_destructor(void (*destructor)(void *), void *argument,
                          void *library) __asm__("__cxa_thread_atexit_impl");

static void note_thread_end(void *unused) {
    (void)unused;
    thread_is_ending = true;
}

static enum gate gate_for_thread(void) {
    return thread_is_ending ? CLOSED_BY_EXIT : gate;
}

bool torch_gate_enter(struct error *error) {
    inside++;
    enum gate now = gate_for_thread();
    if (now != OPEN) {
        inside--;
    }
    return now == OPEN ||
           FAIL(error, PHASM_ERROR_BACKEND, "%s",
                now == CLOSED_BY_EXIT
                    ? "libtorch is shut down, since the program or this thread is ending"
                    : "libtorch cannot be used in this forked process, since its parent was inside "
                      "it, or had given it a GPU or several threads; fork before the first call");
}

void torch_gate_leave(void) {
    if (!thread_is_watched) { /* only now, so that it runs before those of libtorch */
        thread_is_watched = true;
        add_thread_destructor(note_thread_end, NULL, &inside);
    }
    inside--;
}

static void close_at_exit(void) {
    AWAY_FROM_HOST;
    gate = CLOSED_BY_EXIT;
    double end = clock_seconds() + LONGEST_WAIT_SECONDS;
    while (inside > 0 && clock_seconds() < end) {
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    }
}

void torch_gate_note_loaded(struct backend_place place) {
    if (place.threads > 1 || backend_place_is_gpu(place)) {
        outlives_no_fork = true;
    }
    atexit(close_at_exit); /* only now, so that it runs before all that libtorch has set up */
}

bool torch_gate_is_past_exit(void) {
    return gate_for_thread() == CLOSED_BY_EXIT;
}

void torch_gate_after_fork_in_child(void) {
    if (inside > 0 || outlives_no_fork) {
        gate = CLOSED_BY_FORK;
    }
    inside = 0;
}
