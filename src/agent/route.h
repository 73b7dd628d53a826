/* Takes a call that has come to a stub through the runtime, as PHASM_CALL would. */
#ifndef PHASM_AGENT_ROUTE_H
#define PHASM_AGENT_ROUTE_H

#include "agent/protocol.h"
#include "agent/stub.h"

struct route {
    struct detour detour; /* first, so that the stub's pointer is to the route */
    const struct stub *stub;
    const struct replacement_plan *plan;
    phasm_surrogate *_Atomic surrogate;
    /* If there is none, the first call has this make one. The original runs meanwhile. */
    void (*prepare)(struct route *route);
    atomic_bool is_prepared;
};

/* Leaves `resume` and `prepare` to the caller. `calls` is the count in the first stripe. */
void route_init(struct route *route, const struct replacement_plan *plan, void *calls);

void route_set_surrogate(struct route *route, phasm_surrogate *surrogate);

/* A gate that is never open. */
extern const uint32_t route_closed_gate;

#endif
