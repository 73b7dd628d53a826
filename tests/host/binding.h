/* The variables of every host's function. */
#ifndef PHASM_TESTS_HOST_BINDING_H
#define PHASM_TESTS_HOST_BINDING_H

#include <phasm/phasm.h>

static inline void bind_function(phasm_builder *b, const char *output) {
    phasm_set_mlp(b, 1, 8);
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_IN), 0, 1);
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "y", PHASM_IN), 0, 1);
    phasm_tolerance(PHASM_LOCAL_PRIMITIVE(b, double, output, PHASM_OUT), 0.25, 0);
}

#endif
