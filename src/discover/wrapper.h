/* From a description to a C file that builds its binding and wraps its function. */
#ifndef PHASM_DISCOVER_WRAPPER_H
#define PHASM_DISCOVER_WRAPPER_H

#include "discover/bind.h"

#define WRAPPER_OPENING "/* Written by phasm "

struct wrapper_options {
    struct bind_options bind;
    const char *path; /* where the file will lie, so that it finds its headers */
    bool renames;     /* go into the function's own file, even if the linker could wrap it */
};

/* For the caller to free; null on failure. */
char *description_to_wrapper(const struct description *description,
                             const struct wrapper_options *options, struct error *error);

#endif
