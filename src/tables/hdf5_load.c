/* Loads the HDF5 plugin of this installation. */
#include "base/installation.h"
#include "tables/hdf5_plugin.h"

#include <dlfcn.h>

const struct hdf5_plugin *hdf5_load(struct error *error) {
    static const struct plugin_request request = {"hdf5", "HDF5", "libhdf5-dev", ", or use CSV",
                                                  RTLD_LOCAL};
    return installation_plugin(&request, error);
}
