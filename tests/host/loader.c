/* A host that is not linked with phasm. It opens and closes PLUGIN, which has the wrapper, while
 * threads that have called through it live on. */
#include "host.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 2
};

static void (*plugin_call)(struct call *call);
static void (*plugin_call_batch)(struct call *calls, size_t count);
static pthread_barrier_t barrier;

void wrapper_call(struct call *call) {
    plugin_call(call);
}

void wrapper_call_batch(struct call *calls, size_t count) {
    plugin_call_batch(calls, count);
}

static void *open_plugin(void) {
    void *plugin = dlopen(PLUGIN, RTLD_NOW | RTLD_LOCAL);
    REQUIRE(plugin != NULL);
    void *symbols[] = {dlsym(plugin, "wrapper_call"), dlsym(plugin, "wrapper_call_batch")};
    memcpy(&plugin_call, &symbols[0], sizeof plugin_call);
    memcpy(&plugin_call_batch, &symbols[1], sizeof plugin_call_batch);
    return plugin;
}

/* It ends only after the last dlclose. */
static void *call_in_each_round(void *number) {
    for (unsigned round = 0; round < scene_number; round++) {
        pthread_barrier_wait(&barrier);
        call_each(300 * round + 10 * (unsigned)(size_t)number + 1, 10);
        pthread_barrier_wait(&barrier);
    }
    pthread_barrier_wait(&barrier);
    return NULL;
}

static void reloads(void) {
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (size_t i = 0; i < THREADS; i++) {
        REQUIRE(pthread_create(&threads[i], NULL, call_in_each_round, (void *)i) == 0);
    }
    for (unsigned round = 0; round < scene_number; round++) {
#ifdef LIBRARY
        void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
        REQUIRE(library && dlclose(library) == 0);
#endif
        void *plugin = open_plugin();
        pthread_barrier_wait(&barrier);
        call_each_batch(300 * round + 100, 100);
        pthread_barrier_wait(&barrier);
        REQUIRE(dlclose(plugin) == 0 && !dlopen(PLUGIN, RTLD_NOW | RTLD_NOLOAD));
    }
    pthread_barrier_wait(&barrier);
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    if (fork() == 0) {
        _exit(0);
    }
    int status = 1;
    REQUIRE(wait(&status) > 0 && status == 0);
}

const struct scene scenes[] = {SCENE(reloads), {0}};
