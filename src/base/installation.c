/* The code runs from libphasm, a plugin or the phasm command; the other folders lie beside each. */
#include "base/installation.h"

#include "base/away.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PLUGIN_PREFIX "libphasm_"

static char home[PATH_MAX];
static bool in_library;

/* At load, since the loader's path may be relative and the host may change directory. */
__attribute__((constructor(101))) static void find_home(void) {
    AWAY_FROM_HOST;
    Dl_info info;
    void *extra = NULL;
    dladdr1(home, &info, &extra, RTLD_DL_LINKMAP);
    const struct link_map *map = extra;
    in_library = map && map->l_name[0] != '\0';
    char *slash =
        realpath(in_library ? map->l_name : "/proc/self/exe", home) ? strrchr(home, '/') : NULL;
    /* A plugin's folder lies in that of libphasm. */
    if (slash && in_library && strncmp(slash + 1, PLUGIN_PREFIX, strlen(PLUGIN_PREFIX)) == 0) {
        *slash = '\0';
        slash = strrchr(home, '/');
    }
    *(slash ? slash : home) = '\0';
}

char *installation_path(enum installed_folder folder, const char *file) {
    const char *to_commands = in_library ? PHASM_LIB_TO_BIN : ".";
    const char *to_plugins = in_library ? "phasm" : PHASM_BIN_TO_LIB "/phasm";
    const char *relative = folder == INSTALLED_COMMANDS ? to_commands : to_plugins;
    char *path = NULL;
    return asprintf(&path, "%s/%s/%s", home, relative, file) < 0 ? NULL : path;
}

const void *installation_plugin(const struct plugin_request *request, struct error *error) {
    char file[NAME_MAX];
    char symbol[NAME_MAX];
    snprintf(file, sizeof file, PLUGIN_PREFIX "%s.so", request->name);
    snprintf(symbol, sizeof symbol, "phasm_%s_plugin", request->name);
    char *path = installation_path(INSTALLED_PLUGINS, file);
    const char *const *version = NULL;
    void *library = NULL;
    if (!path || access(path, F_OK) != 0) {
        error_set(error, PHASM_ERROR_BACKEND,
                  "this phasm was built without %s; install %s and build it again%s",
                  request->library, request->package, request->alternative);
    } else if (!(library = dlopen(path, RTLD_NOW | request->flags))) {
        error_set(error, PHASM_ERROR_BACKEND, "cannot load %s (%s); install %s", request->library,
                  dlerror(), request->package);
    } else if (!(version = (const char *const *)dlsym(library, symbol)) ||
               strcmp(*version, PHASM_VERSION) != 0) {
        error_set(error, PHASM_ERROR_BACKEND, "%s is of another version; install phasm again",
                  path);
        version = NULL;
    }
    free(path);
    return (const void *)version;
}
