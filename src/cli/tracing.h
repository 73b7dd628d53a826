/* Runs a program under the tracer, until it ends or the trace is over. */
#ifndef PHASM_CLI_TRACING_H
#define PHASM_CLI_TRACING_H

#include "discover/trace/trace.h"

/* Start from {0}, with the first three. */
struct tracing {
    struct trace_request request; /* its socket is chosen here */
    char **words;                 /* the program's name and arguments, ending with null */
    bool keeps_output_clear;      /* the program's standard output goes to standard error */

    const struct trace_plugin *plugin;
    struct trace_session *session;
    char *mishap; /* how the program ended, if not well and not by the trace's doing */
};

/* The session then has the descriptions. Call tracing_free whatever it returns. */
bool tracing_run(struct tracing *tracing, struct error *error);
void tracing_free(struct tracing *tracing);

#endif
