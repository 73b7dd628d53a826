/* A host with no libraries of its own, and the many ways in which it may call, fork and end. */
#include "host.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* ---- Calls ---------------------------------------------------------------------------------- */

static void two_calls(void) {
    call_each(1, 1);
    call_each(REFUSED(0), 1);
}

static sigjmp_buf escape;

static void jump_out(struct call *call) {
    (void)call;
    siglongjmp(escape, 1);
}

static void call_and_jump_out(size_t mode) {
    struct call call = call_for(mode, REFUSED(1000));
    call.within = jump_out;
    if (!sigsetjmp(escape, 0)) {
        wrapper_call(&call);
        REQUIRE(false);
    }
}

static void call_again(struct call *outer) {
    struct call inner = call_for(outer->mode, outer->id + 8);
    inner.within = inner.id < REFUSED(103) ? call_again : NULL;
    call_and_jump_out(outer->mode);
    call_and_print(inner);
}

static void calls(void) {
    static const double odd[] = {NAN, __builtin_nans(""), -HUGE_VAL, DBL_MAX, DBL_TRUE_MIN, 1e-40};
    call_each(1, 100);
    call_each_batch(200, 500);
    for (size_t i = 0; i < mode_count; i++) {
        for (unsigned k = 0; k < sizeof odd / sizeof *odd; k++) {
            struct call call = call_for(modes[i], 104 + k);
            call.x = odd[k];
            call_and_print(call);
        }
        call_and_jump_out(modes[i]);
    }
    call_each_within(REFUSED(100), call_again);
    call_each(1000, scene_number);
}

__attribute__((noinline)) static void call_from_deep_down(void) {
    volatile char depth[4096];
    depth[0] = 0;
    call_each(1, 100);
    depth[sizeof depth - 1] = depth[0];
}

static void deeper_after_jump(void) {
    call_and_jump_out(modes[0]);
    call_from_deep_down();
    call_each_within(REFUSED(100), call_again);
}

/* The first folder comes before any use of phasm, and the second is gone by the end. */
static void changes_of_folder(void) {
    REQUIRE(mkdir("first", 0700) == 0 && chdir("first") == 0);
    call_each(1, 50);
    REQUIRE(mkdir("second", 0700) == 0 && chdir("second") == 0);
    call_each(100, 50);
    REQUIRE(rmdir("../second") == 0);
    call_each(200, 50);
}

/* ---- Threads -------------------------------------------------------------------------------- */

static pthread_t start_thread(void *(*body)(void *), size_t argument, size_t stack_bytes) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    REQUIRE(!stack_bytes || pthread_attr_setstacksize(&attributes, stack_bytes) == 0);
    REQUIRE(pthread_create(&thread, &attributes, body, (void *)argument) == 0);
    pthread_attr_destroy(&attributes);
    return thread;
}

static pthread_key_t parting;

static void call_in_parting(void *id) {
    call_each((unsigned)(size_t)id, 1);
}

/* Some call again from a destructor of their own, which may run after phasm's. */
static void *call_and_go(void *number) {
    size_t id = 2 * (size_t)number + 1;
    call_each((unsigned)id, 1);
    if (id % 5 == 0) {
        pthread_setspecific(parting, (void *)(id + 1));
    }
    return NULL;
}

static void passing_threads(void) {
    pthread_t threads[4];
    size_t at_once = sizeof threads / sizeof *threads;
    pthread_key_create(&parting, call_in_parting);
    for (size_t i = 0; i < scene_number + at_once; i++) {
        if (i >= at_once) {
            pthread_join(threads[i % at_once], NULL);
        }
        if (i < scene_number) {
            threads[i % at_once] = start_thread(call_and_go, i, 0);
        }
    }
}

static void *do_everything(void *unused) {
    (void)unused;
    calls();
    exit(0);
}

static void small_stack(void) {
    size_t bytes = (size_t)scene_number << 10;
    size_t least = (size_t)PTHREAD_STACK_MIN;
    scene_number = 0;
    pthread_join(start_thread(do_everything, 0, bytes > least ? bytes : least), NULL);
}

/* Calls with this id are not printed, and the harness does not count their rows. */
#define UNSEEN 65000

static atomic_uint busy_threads;

static void *call_for_ever(void *unused) {
    for (unsigned round = 0;; round++) {
        for (size_t i = 0; i < mode_count; i++) {
            struct call call = call_for(modes[i], UNSEEN);
            wrapper_call(&call);
        }
        busy_threads += round == 0;
        if (round % 16 == 0) {
            usleep(100);
        }
    }
    return unused;
}

static void start_busy_threads(unsigned count) {
    for (unsigned i = busy_threads; i < count; i++) {
        pthread_detach(start_thread(call_for_ever, 0, 0));
    }
    while (busy_threads < count) {
        usleep(1000);
    }
}

/* ---- Forks ---------------------------------------------------------------------------------- */

static void wait_for_children(void) {
    for (int status; wait(&status) > 0;) {
        REQUIRE(status == 0);
    }
}

static void fork_a_caller(unsigned first, void (*leave)(int), bool has_child) {
    if (fork() == 0) {
        call_each(first, 10);
        if (has_child) {
            fork_a_caller(first + 40, leave, false);
        }
        call_each_batch(first + 20, 20);
        wait_for_children();
        leave(0);
    }
}

static void fork_in_original(struct call *call) {
    if (fork() == 0) {
        call_and_print(call_for(call->mode, call->id + 1));
        _exit(0);
    }
}

/* The parent has unwritten rows at each fork. */
static void forks(void) {
    call_each(1, 20);
    fork_a_caller(1000, exit, false);
    call_each(21, 20);
    fork_a_caller(2000, _exit, true);
    call_each_within(REFUSED(10), fork_in_original);
    wait_for_children();
    start_busy_threads(2);
    for (unsigned i = 0; i < scene_number; i++) {
        call_each(100 + i, 1);
        fork_a_caller(3000 + 80 * i, _exit, true);
        wait_for_children();
    }
}

/* ---- Exits ---------------------------------------------------------------------------------- */

static void *call_and_exit(void *has_called) {
    if (has_called) {
        call_each(100, 20);
    }
    exit(7);
}

static void exit_from_thread(void) {
    call_each(1, 20);
    start_busy_threads(3);
    pthread_join(start_thread(call_and_exit, scene_number, 0), NULL);
}

static bool calls_at_the_end;

static void call_in_exit_handler(void) {
    call_each(100, 20);
    call_each_batch(200, 200);
}

__attribute__((destructor)) static void call_in_destructor(void) {
    if (calls_at_the_end) {
        call_each(500, 20);
    }
}

/* With the number 0, those are the first calls of all. */
static void calls_while_exiting(void) {
    calls_at_the_end = atexit(call_in_exit_handler) == 0;
    call_each(1, scene_number);
}

/* ---- Jumps out of a signal handler ---------------------------------------------------------- */

enum {
    LONG_BATCH = 4000
};

static void jump_from_handler(int number) {
    siglongjmp(escape, number); /* NOLINT(bugprone-signal-handler) */
}

/* It calls from far down, since phasm takes any later call below that for a handler's. */
static void call_until_alarm(struct call *batch, bool singly, long microseconds) {
    volatile char depth[1 << 16];
    depth[0] = 0;
    if (sigsetjmp(escape, 1)) {
        depth[sizeof depth - 1] = depth[0];
        return;
    }
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = microseconds}, NULL);
    for (;;) {
        singly ? wrapper_call(batch) : wrapper_call_batch(batch, LONG_BATCH);
    }
}

static void require_no_late_answers(struct call *batch) {
    for (size_t row = LONG_BATCH; row-- > 0;) {
        *(volatile double *)&batch[row].z = -1;
    }
    usleep(200);
    for (size_t row = 0; row < LONG_BATCH; row++) {
        REQUIRE(*(volatile double *)&batch[row].z == -1);
    }
}

/* As an interpreter does at Ctrl-C. */
static void jumps_from_handler(void) {
    static struct call batch[LONG_BATCH];
    call_each(1, 20);
    signal(SIGALRM, jump_from_handler);
    for (size_t i = 0; i < mode_count; i++) {
        for (size_t row = 0; row < LONG_BATCH; row++) {
            batch[row] = call_for(modes[i], UNSEEN);
        }
        for (unsigned jump = 0; jump < scene_number; jump++) {
            call_until_alarm(batch, 4 * jump >= 3 * scene_number, 10 + jump * 37 % 200);
            require_no_late_answers(batch);
        }
    }
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    call_each_batch(200, 500);
}

const struct scene scenes[] = {SCENE(two_calls),
                               SCENE(calls),
                               SCENE(deeper_after_jump),
                               SCENE(changes_of_folder),
                               SCENE(passing_threads),
                               SCENE(small_stack),
                               SCENE(forks),
                               SCENE(exit_from_thread),
                               SCENE(calls_while_exiting),
                               SCENE(jumps_from_handler),
                               {0}};
