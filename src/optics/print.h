/* The printers behind binding_print. */
#ifndef PHASM_OPTICS_PRINT_H
#define PHASM_OPTICS_PRINT_H

#include "optics/binding.h"

#define BINDING_FORMAT "phasm-binding"
enum {
    BINDING_VERSION = 1
};

char *binding_print_json(const struct binding *binding);

#endif
