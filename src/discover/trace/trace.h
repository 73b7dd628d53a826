/* The analysis of a running program's trace. It is behind a plugin, so that only a command that
 * needs libdw loads it. The caller runs the program under the tracer; the plugin listens. */
#ifndef PHASM_DISCOVER_TRACE_TRACE_H
#define PHASM_DISCOVER_TRACE_TRACE_H

#include "discover/description.h"

struct trace_request {
    /* As binary_functions_named takes them. A call of one during another is part of the other. */
    const char *const *functions;
    size_t function_count;
    uint64_t most_calls; /* 0 for all */
    const char *socket;  /* the path to listen at */
};

enum trace_state {
    TRACE_IS_IDLE, /* until the descriptor is readable */
    TRACE_IS_BUSY,
    TRACE_IS_OVER /* it has its calls, or cannot succeed, and has ended the traced processes */
};

struct trace_session;

struct trace_plugin {
    const char *version; /* first; it must be the command's */
    /* The request's strings must outlive the session. Null on failure. */
    struct trace_session *(*open)(const struct trace_request *request, int *descriptor,
                                  struct error *error);
    /* Takes in some of what has arrived, without waiting. */
    enum trace_state (*serve)(struct trace_session *session);
    /* Whether any process got as far as to connect. */
    bool (*has_started)(const struct trace_session *session);
    /* Once for each function. Fills in a description that starts as {0}; free it even after a
     * failure. `warning` is null or lives as long as the session. */
    bool (*describe)(struct trace_session *session, size_t function,
                     struct description *description, const char **warning, struct error *error);
    void (*close)(struct trace_session *session); /* or null */
};

/* Null on failure, with the packages to install. */
const struct trace_plugin *trace_load(struct error *error);

#endif
