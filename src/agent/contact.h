/* The agent's side of the protocol. */
#ifndef PHASM_AGENT_CONTACT_H
#define PHASM_AGENT_CONTACT_H

#include "agent/protocol.h"

/* Maps the board. Null unless a `phasm run` of this version is above this process. */
struct board *contact_open(void);

/* Too large for a thread's stack. */
struct exchange {
    struct request request;
    struct reply reply;
};

/* Always fills in the reply, and returns its outcome: INSPECTION_ABSENT if the supervisor
 * cannot be reached, since a process that outlives it must be left to run. */
enum inspection contact_ask(struct exchange *exchange);

/* Has the supervisor tell the user. */
void contact_refuse(size_t function, const struct error *error, bool ends_process);

void contact_await(size_t function);

/* For the caller to free. Null on failure. */
struct replacement_plan *contact_read_plan(size_t number, struct error *error);

/* A builder with that plan's binding. */
phasm_builder *contact_load_binding(size_t number);

#endif
