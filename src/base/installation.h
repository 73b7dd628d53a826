/* Finds the other files of this installation, wherever it has been moved. */
#ifndef PHASM_BASE_INSTALLATION_H
#define PHASM_BASE_INSTALLATION_H

#include "base/error.h"

enum installed_folder {
    INSTALLED_COMMANDS, /* bin */
    INSTALLED_PLUGINS,  /* lib/phasm */
};

/* The path that `file` has in that folder, whether or not it exists. The caller frees it. Null when
 * out of memory. */
char *installation_path(enum installed_folder folder, const char *file);

/* Loads libphasm_`name`.so of this installation, for good, and gives its phasm_`name`_plugin: a
 * struct that starts with phasm's version. Errors speak of `library`, from the Debian `package`.
 * Null on failure. */
struct plugin_request {
    const char *name;
    const char *library;
    const char *package;
    const char *alternative; /* ends the advice to a build without it */
    int flags;               /* RTLD_LOCAL or RTLD_GLOBAL */
};
const void *installation_plugin(const struct plugin_request *request, struct error *error);

#endif
