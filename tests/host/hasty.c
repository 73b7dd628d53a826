/* A host that ends while another of its threads loads libtorch. It sees how far that has come by
 * the destructors that libtorch's constructors register. */
#include "host.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef int registrar(void (*destructor)(void *), void *argument, void *library);
registrar __cxa_atexit;

static registrar *real_registrar;
static atomic_uint registered;
static atomic_bool has_called;

int __cxa_atexit(void (*destructor)(void *), void *argument, void *library) {
    if (!real_registrar) {
        void *symbol = dlsym(RTLD_NEXT, "__cxa_atexit");
        memcpy(&real_registrar, &symbol, sizeof real_registrar);
    }
    if (++registered == scene_number) {
        usleep(50000); /* the exit gets ahead, even if there is one processor */
    }
    return real_registrar(destructor, argument, library);
}

static void *call_for_ever(void *unused) {
    for (;;) {
        struct call call = call_for(modes[0], 1);
        wrapper_call(&call);
        has_called = true;
    }
    return unused;
}

static void wait_for_load(void) {
    while (registered < scene_number && !has_called) {
        usleep(100);
    }
}

/* A handler of the host's that takes its time gives the other thread time to come to harm. */
static void linger(void) {
    usleep(100000);
}

static void *wait_and_exit(void *unused) {
    (void)unused;
    wait_for_load();
    exit(0);
}

static void exit_from_main(void) {
    pthread_t thread;
    REQUIRE(atexit(linger) == 0 && pthread_create(&thread, NULL, call_for_ever, NULL) == 0);
    wait_and_exit(NULL);
}

static void exit_from_thread(void) {
    pthread_t thread;
    REQUIRE(atexit(linger) == 0 && pthread_create(&thread, NULL, wait_and_exit, NULL) == 0);
    call_for_ever(NULL);
}

const struct scene scenes[] = {SCENE(exit_from_main), SCENE(exit_from_thread), {0}};
