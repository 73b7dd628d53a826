/* Works out for the agent where each local of a binding lies in a call. */
#ifndef PHASM_AGENT_SUPERVISOR_PLAN_H
#define PHASM_AGENT_SUPERVISOR_PLAN_H

#include "agent/protocol.h"

/* Writes the plan and its binding as the protocol names them. */
bool plan_save(struct replacement *replacement, const char *folder, size_t number,
               struct error *error);

#endif
