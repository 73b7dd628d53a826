/* Explore mode: the first call is a template, and its loop runs the original on made-up inputs. */
#ifndef PHASM_RUNTIME_EXPLORE_H
#define PHASM_RUNTIME_EXPLORE_H

#include "runtime/observe.h"

/* Both return a phasm_step. They may do so in a forked worker too, and then only PHASM_RUN. */
int explore_begin(phasm_call *call, phasm_surrogate *surrogate, const void *const *pointers,
                  size_t count, const unsigned char *types);
int explore_next(phasm_call *call);

/* For a loop that was left while a sample ran. */
void explore_abandon(phasm_call *call);

/* A call that is only watched has a worker there. */
static inline bool explore_is_under_way(const phasm_call *call) {
    return call->opaque[CALL_SURROGATE] && !call->opaque[CALL_WORKER];
}

#endif
