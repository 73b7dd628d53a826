/* Searches for the plugin, loads it without disturbing the host, and checks its version. */
#include "backend/backend.h"

#include "backend/own_blas.h"
#include "base/installation.h"

#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <limits.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static _Atomic(const phasm_backend *) loaded;

/* Held by one loader at a time, lest a second save what the first has yet to restore. */
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

/* What the constructors of libtorch, and of the hundreds of libraries it can bring, may change. */
struct host_state {
    fenv_t environment;
    sigset_t mask;
    struct sigaction actions[NSIG];
    char *locale;
};

static void save_host_state(struct host_state *state) {
    fegetenv(&state->environment);
    fesetenv(FE_DFL_ENV);
    /* Threads that start now inherit the mask, so the host's signals never go to them. */
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &state->mask);
    for (int number = 1; number < NSIG; number++) {
        sigaction(number, NULL, &state->actions[number]);
    }
    state->locale = strdup(setlocale(LC_ALL, NULL));
}

static void restore_host_state(struct host_state *state) {
    if (state->locale && strcmp(state->locale, setlocale(LC_ALL, NULL)) != 0) {
        setlocale(LC_ALL, state->locale);
    }
    free(state->locale);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction now;
        if (sigaction(number, NULL, &now) == 0 &&
            now.sa_handler != state->actions[number].sa_handler) {
            sigaction(number, &state->actions[number], NULL);
        }
    }
    pthread_sigmask(SIG_SETMASK, &state->mask, NULL);
    fesetenv(&state->environment);
}

/* A library that turns out to be no use stays loaded too: its constructors have run. */
static const phasm_backend *open_plugin(const char *path, struct error *error) {
    struct host_state host = {0};
    save_host_state(&host);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    restore_host_state(&host);
    if (!library) {
        const char *cause = dlerror();
        /* The program has its own copy already, and a process holds only one of a name. */
        bool too_old = strstr(cause, "version `") && !strstr(cause, "`GLIBC_");
        error_set(error, PHASM_ERROR_BACKEND, "cannot load the plugin %s (%s); %s", path, cause,
                  too_old ? "that library is too old for libtorch, so run the program with "
                            "LD_PRELOAD naming the one that came with libtorch"
                          : "install the libtorch that it was built with, or build phasm again");
        return NULL;
    }
    const phasm_backend *(*entry)(void) = NULL;
    void *symbol = dlsym(library, PHASM_BACKEND_ENTRY);
    memcpy(&entry, &symbol, sizeof entry);
    const phasm_backend *backend = entry ? entry() : NULL;
    if (!backend) {
        error_set(error, PHASM_ERROR_BACKEND,
                  "%s is not a phasm plugin; point PHASM_PLUGIN_PATH at " BACKEND_PLUGIN_FILE,
                  path);
        return NULL;
    }
    if (backend->version != PHASM_BACKEND_VERSION || backend->size < sizeof *backend) {
        error_set(error, PHASM_ERROR_BACKEND,
                  "the plugin %s has interface version %u with a table of %u bytes, but this phasm "
                  "needs version %d with %zu; use the plugin that was built with it",
                  path, backend->version, backend->size, PHASM_BACKEND_VERSION, sizeof *backend);
        return NULL;
    }
    own_blas_bind(library);
    return backend;
}

/* The plugin file that an entry of the search path stands for, if there is one. */
static bool locate(const char *entry, size_t length, char path[PATH_MAX]) {
    if (length == 0 || length + sizeof "./" + sizeof BACKEND_PLUGIN_FILE > PATH_MAX) {
        return false;
    }
    /* Without a slash, dlopen would search the system's folders instead. */
    int end = sprintf(path, "%s%.*s", memchr(entry, '/', length) ? "" : "./", (int)length, entry);
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        memcpy(path + end, "/" BACKEND_PLUGIN_FILE, sizeof "/" BACKEND_PLUGIN_FILE);
    }
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* The first file found decides: passing over a broken one would hide the user's mistake. */
static const phasm_backend *search(const char *plugin_path, struct error *error) {
    char path[PATH_MAX];
    for (const char *entry = plugin_path; *entry != '\0';) {
        size_t length = strcspn(entry, ":");
        if (locate(entry, length, path)) {
            return open_plugin(path, error);
        }
        entry += length + (entry[length] == ':');
    }
    char *installed = installation_path(INSTALLED_PLUGINS, BACKEND_PLUGIN_FILE);
    const phasm_backend *backend = NULL;
    if (!installed) {
        (void)FAIL_MEMORY(error);
    } else if (locate(installed, strlen(installed), path)) {
        backend = open_plugin(path, error);
    } else {
        error_set(error, PHASM_ERROR_BACKEND,
                  "the libtorch plugin is not at %s%s%s; install libtorch-dev and build phasm "
                  "again, or set PHASM_PLUGIN_PATH to the plugin's folder",
                  installed, *plugin_path ? " or in " : "", plugin_path);
    }
    free(installed);
    return backend;
}

const phasm_backend *backend_load(const char *plugin_path, struct error *error) {
    const phasm_backend *backend = atomic_load(&loaded);
    if (backend) {
        return backend;
    }
    int host_errno = errno;
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&loading);
    backend = atomic_load(&loaded);
    if (!backend) {
        backend = search(plugin_path ? plugin_path : "", error);
        atomic_store(&loaded, backend);
    }
    pthread_mutex_unlock(&loading);
    pthread_setcancelstate(cancel_state, NULL);
    errno = host_errno;
    return backend;
}
