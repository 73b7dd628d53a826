/* The calls of a surrogate that a console watches. They reach this by the way of explore mode, so
 * that no other call pays for it. */
#ifndef PHASM_RUNTIME_WATCH_H
#define PHASM_RUNTIME_WATCH_H

#include "runtime/observe.h"

/* Whether the call is to go through watch_begin, or else as its mode has it. */
bool watch_wants(const phasm_surrogate *surrogate);

/* Both return a phasm_step. */
int watch_begin(phasm_call *call, phasm_surrogate *surrogate, const void *const *pointers,
                size_t count, const unsigned char *types, phasm_mode mode);
int watch_end(phasm_call *call);

/* Of a call that seems to be exploring, which would have its exploration there. */
static inline bool watch_is_under_way(const phasm_call *call) {
    return !call->opaque[CALL_FRAME];
}

#endif
