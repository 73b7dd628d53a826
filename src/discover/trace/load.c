/* Loads this installation's plugin for traces. */
#include "base/installation.h"
#include "discover/trace/trace.h"

#include <dlfcn.h>

const struct trace_plugin *trace_load(struct error *error) {
    static const struct plugin_request request = {"trace", "libdw or Valgrind for x86-64",
                                                  "libdw-dev and valgrind", "", RTLD_LOCAL};
    return installation_plugin(&request, error);
}
