/* Counts the threads that are inside libtorch, and closes it to more. */
#include "runtime/torch_gate.h"

#include "base/clock.h"
#include "runtime/host.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* For the calls under way at an exit or fork. The first may be loading libtorch from a slow file
 * system. */
#define LONGEST_WAIT_SECONDS 60

/* For a fork by another thread, which may itself be waiting for a lock that this one holds. */
#define FORK_SECONDS 2

enum {
    LEAST_STACK_KIB = 128 /* libtorch 1.13 loads in 48, and not in 32 */
};

enum gate {
    OPEN,
    CLOSED_BY_EXIT,
    CLOSED_BY_FORK
};

static _Atomic enum gate gate;
static atomic_size_t inside;
static atomic_size_t forks; /* under way */
static atomic_bool was_entered;
static atomic_bool was_loaded;
static atomic_bool outlives_no_fork;

/* A thread's thread-locals, and so libtorch's, are destroyed before any exit handler runs. */
static _Thread_local bool thread_is_watched;
static _Thread_local bool thread_is_ending;
static _Thread_local bool thread_is_forking;
static _Thread_local bool thread_has_stack;

/* Its share of `inside`, for an exit from the handler of a fault in libtorch. */
static _Thread_local unsigned char thread_depth;

/* glibc's way to the destructors of C++ thread-locals. `library` is any address in this one. */
int add_thread_destructor(void (*destructor)(void *), void *argument,
                          void *library) __asm__("__cxa_thread_atexit_impl");

/* Null unless the program has LeakSanitizer. */
__attribute__((weak)) void leaks_ignore(void) __asm__("__lsan_disable");
__attribute__((weak)) void leaks_heed(void) __asm__("__lsan_enable");

/* glibc never frees its record if the main thread leaves by pthread_exit, which must not fail the
 * program's own check for leaks. */
static void at_thread_end(void (*destructor)(void *)) {
    if (leaks_ignore) {
        leaks_ignore();
    }
    add_thread_destructor(destructor, NULL, &inside);
    if (leaks_heed) {
        leaks_heed();
    }
}

struct affinity torch_gate_note_affinity(void) {
    struct affinity now;
    now.is_known = sched_getaffinity(0, sizeof now.processors, &now.processors) == 0;
    return now;
}

void torch_gate_restore_affinity(const struct affinity *affinity) {
    struct affinity now = torch_gate_note_affinity();
    if (affinity->is_known && now.is_known && !CPU_EQUAL(&now.processors, &affinity->processors)) {
        sched_setaffinity(0, sizeof affinity->processors, &affinity->processors);
    }
}

static void note_thread_end(void *unused) {
    (void)unused;
    thread_is_ending = true;
}

static enum gate gate_for_thread(void) {
    return thread_is_ending ? CLOSED_BY_EXIT : gate;
}

static void wait_for_count(const atomic_size_t *count, size_t most, double seconds) {
    for (double end = clock_seconds() + seconds; *count > most && clock_seconds() < end;) {
        clock_sleep(1e-4);
    }
}

static void step_inside(void) {
    inside++;
    double end =
        forks > 0 && thread_depth == 0 && !thread_is_forking ? clock_seconds() + FORK_SECONDS : 0;
    while (forks > 0 && clock_seconds() < end) {
        inside--;
        wait_for_count(&forks, 0, end - clock_seconds());
        inside++;
    }
}

static bool check_stack(struct error *error) {
    size_t bytes = SIZE_MAX;
    pthread_attr_t attributes;
    if (!thread_has_stack && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstacksize(&attributes, &bytes);
        pthread_attr_destroy(&attributes);
    }
    thread_has_stack = bytes >> 10 >= LEAST_STACK_KIB;
    return thread_has_stack ||
           FAIL(
               error, PHASM_ERROR_BACKEND,
               "a calling thread has a stack of %zu KiB, which libtorch could overflow; give it %d",
               bytes >> 10, LEAST_STACK_KIB);
}

bool torch_gate_enter(struct error *error) {
    if (!check_stack(error)) {
        return false;
    }
    if (!was_entered && !atomic_exchange(&was_entered, true)) {
        atexit(torch_gate_close); /* for an exit that comes before libtorch's constructors */
    }
    step_inside();
    enum gate now = gate_for_thread();
    if (now == OPEN) {
        thread_depth++;
    } else {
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
        at_thread_end(note_thread_end);
    }
    thread_depth--;
    inside--;
}

void torch_gate_close(void) {
    AWAY_FROM_HOST;
    if (atomic_exchange(&gate, CLOSED_BY_EXIT) == OPEN) {
        wait_for_count(&inside, thread_depth, LONGEST_WAIT_SECONDS);
    }
}

static void note_exit(void *unused) {
    (void)unused;
    torch_gate_close();
}

/* While libtorch loads, its destructors are registered one by one, each ahead of any handler of
 * ours. The destructors of the main thread's thread-locals run only at exit, and ahead of them all.
 */
__attribute__((constructor(102))) static void watch_main_thread(void) {
    if (syscall(SYS_gettid) == getpid()) {
        at_thread_end(note_exit);
    }
}

/* OpenBLAS stops its threads before a fork, and a call in another thread would start them again. */
static void before_fork(void) {
    AWAY_FROM_HOST;
    thread_is_forking = true;
    forks++;
    wait_for_count(&inside, thread_depth, LONGEST_WAIT_SECONDS);
}

static void after_fork_in_parent(void) {
    thread_is_forking = false;
    forks--;
}

void torch_gate_note_loaded(struct backend_place place) {
    if (!atomic_exchange(&was_loaded, true)) { /* only now, so that it runs before OpenBLAS's */
        pthread_atfork(before_fork, after_fork_in_parent, NULL);
    }
    if (place.threads > 1 || backend_place_is_gpu(place)) {
        outlives_no_fork = true;
    }
    atexit(torch_gate_close); /* only now, so that it runs before all that libtorch has set up */
}

bool torch_gate_is_past_exit(void) {
    return gate_for_thread() == CLOSED_BY_EXIT;
}

void torch_gate_after_fork_in_child(void) {
    if (inside > 0 || outlives_no_fork) {
        gate = CLOSED_BY_FORK;
    }
    inside = forks = 0;
    thread_is_forking = false;
}
