/* Replaces functions of the process that the agent is in, as the `phasm run` above it directs. */
#ifndef PHASM_AGENT_REPLACE_H
#define PHASM_AGENT_REPLACE_H

#include "base/error.h"

/* Replaces those that `phasm run` was given, now and as libraries are loaded. */
void replace_start(void);

struct replace_wish {
    const char *function;
    const char *binding; /* null, or an absolute path */
    const char *header;  /* likewise */
};

/* Begins replacing a further function while other threads run. On success there is a surrogate of
 * that name, and `*notes` is null or lines for the user, which the caller frees. It fails, having
 * changed nothing, if no loaded file defines the function, or `phasm run` did not start the
 * program. The caller must hold no lock of the runtime. */
bool replace_further(const struct replace_wish *wish, char **notes, struct error *error);

#endif
