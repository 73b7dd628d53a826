/* What `phasm discover` and `phasm trace` do with a description: merge it, print it, and write a
 * binding or a wrapper. */
#ifndef PHASM_CLI_DELIVERY_H
#define PHASM_CLI_DELIVERY_H

#include "cli/command.h"
#include "discover/bind.h"

/* A command's table starts with DELIVERY_OPTIONS, and numbers its own from DELIVERY_OPTION_COUNT.
 */
enum {
    DELIVERY_JSON,
    DELIVERY_EMIT_BINDING,
    DELIVERY_EMIT_C,
    DELIVERY_RENAME,
    DELIVERY_MERGE,
    DELIVERY_LENGTH,
    DELIVERY_MAX_LENGTH,
    DELIVERY_PARTIAL,
    DELIVERY_OPTION_COUNT
};

/* clang-format off */
#define DELIVERY_OPTIONS \
    [DELIVERY_JSON] = OPTION_JSON, \
    [DELIVERY_EMIT_BINDING] = {"emit-binding", "FILE", NULL, "write the binding as JSON"}, \
    [DELIVERY_EMIT_C] = {"emit-c", "FILE", NULL, "write the binding and a wrapper in C"}, \
    [DELIVERY_RENAME] = {"rename", NULL, NULL, "wrap the calls within the function's own file too"}, \
    [DELIVERY_MERGE] = {"merge", "FILE", NULL, "merge with what --json printed; may be repeated"}, \
    [DELIVERY_LENGTH] = {"length", "PATH=N", NULL, "an array's length: a number, or an input's path"}, \
    [DELIVERY_MAX_LENGTH] = {"max-length", "N", NULL, "the most elements of a length that varies (32)"}, \
    [DELIVERY_PARTIAL] = {"partial", NULL, NULL, "bind even what is impure or not understood"}
/* clang-format on */

typedef bool describer(const struct invocation *invocation, const void *context,
                       struct description *description, struct error *error);

/* Checks the options, has the function described, merges, prints, and writes the files. Says what
 * went wrong. */
enum status deliver(const struct invocation *invocation, describer *describe, const void *context);

#endif
