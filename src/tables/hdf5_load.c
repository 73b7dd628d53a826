/* Loads the HDF5 plugin of this installation. */
#include "base/installation.h"
#include "tables/hdf5_plugin.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const struct hdf5_plugin *hdf5_load(struct error *error) {
    char *path = installation_path(INSTALLED_PLUGINS, "libphasm_hdf5.so");
    const struct hdf5_plugin *plugin = NULL;
    void *library = NULL;
    if (!path || access(path, F_OK) != 0) {
        error_set(error, PHASM_ERROR_BACKEND,
                  "this phasm was built without HDF5; install libhdf5-dev and build it again, or "
                  "use CSV");
    } else if (!(library = dlopen(path, RTLD_NOW | RTLD_LOCAL))) {
        error_set(error, PHASM_ERROR_BACKEND, "cannot load HDF5 (%s); install libhdf5-dev",
                  dlerror());
    } else if (!(plugin = dlsym(library, "phasm_hdf5_plugin")) ||
               strcmp(plugin->version, PHASM_VERSION) != 0) {
        error_set(error, PHASM_ERROR_BACKEND, "%s is of another version; install phasm again",
                  path);
        plugin = NULL;
    }
    free(path);
    return plugin;
}
