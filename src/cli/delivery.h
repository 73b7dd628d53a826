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

/* Start from {0}. */
struct delivery {
    struct bind_options options;
    struct description merged; /* of the files that --merge names; no evidence if there are none */
};

/* Before the analysis, so that a mistake costs no time: checks the options, reads the files to
 * merge, and refuses to write over an argument. Says what is wrong unless it gives STATUS_DONE. */
enum status delivery_prepare(const struct invocation *invocation, struct delivery *delivery);

/* Merges into the description, prints it and writes the files. Says what went wrong. */
enum status delivery_finish(const struct invocation *invocation, const struct delivery *delivery,
                            struct description *description);

void delivery_free(struct delivery *delivery);

#endif
