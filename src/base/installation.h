/* Finds the other files of this installation, wherever it has been moved. */
#ifndef PHASM_BASE_INSTALLATION_H
#define PHASM_BASE_INSTALLATION_H

enum installed_folder {
    INSTALLED_COMMANDS, /* bin */
    INSTALLED_PLUGINS,  /* lib/phasm */
};

/* The path that `file` has in that folder, whether or not it exists. The caller frees it. Null when
 * out of memory. */
char *installation_path(enum installed_folder folder, const char *file);

#endif
