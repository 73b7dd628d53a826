/* Traces of the libraries that are built for this purpose. Such a trace starts with the name of its
 * function, and a mapping in it can name only those libraries. */
#ifndef PHASM_TESTS_FUZZ_TRACES_H
#define PHASM_TESTS_FUZZ_TRACES_H

#include "discover/description.h"

enum {
    TRACE_NAME_BYTES = 32
};

/* Makes up a trace of each function in the libraries. */
void traces_invent(void (*take)(const void *bytes, size_t size));

/* Fills in a description that is {0}, which the caller frees whatever the outcome. */
bool trace_describe(const void *bytes, size_t size, struct description *description,
                    struct error *error);

/* Does with it what `phasm trace` does: prints it, and writes its binding and its wrapper. */
void description_use(struct description *description);

#endif
