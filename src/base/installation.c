/* The code runs from libphasm or from the phasm command; the other folders lie beside either. */
#include "base/installation.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char home[PATH_MAX];
static bool in_library;

/* At load, since the loader's path may be relative and the host may change directory. */
__attribute__((constructor(101))) static void find_home(void) {
    Dl_info info;
    void *extra = NULL;
    dladdr1(home, &info, &extra, RTLD_DL_LINKMAP);
    const struct link_map *map = extra;
    in_library = map && map->l_name[0] != '\0';
    char *slash =
        realpath(in_library ? map->l_name : "/proc/self/exe", home) ? strrchr(home, '/') : NULL;
    *(slash ? slash : home) = '\0';
}

char *installation_path(enum installed_folder folder, const char *file) {
    const char *to_commands = in_library ? PHASM_LIB_TO_BIN : ".";
    const char *to_plugins = in_library ? "phasm" : PHASM_BIN_TO_LIB "/phasm";
    const char *relative = folder == INSTALLED_COMMANDS ? to_commands : to_plugins;
    char *path = NULL;
    return asprintf(&path, "%s/%s/%s", home, relative, file) < 0 ? NULL : path;
}
