/* Loads this installation's plugin for source code. */
#include "base/installation.h"
#include "discover/source/source.h"

#include <dlfcn.h>

const struct source_plugin *source_load(struct error *error) {
    static const struct plugin_request request = {
        "source", "libclang", "libclang-19-dev and libclang-common-19-dev", "", RTLD_LOCAL};
    return installation_plugin(&request, error);
}
