/* Patches a process whose threads are running. */
#ifndef PHASM_AGENT_SUPERVISOR_STANDSTILL_H
#define PHASM_AGENT_SUPERVISOR_STANDSTILL_H

#include "agent/inspect/inspect.h"

#include <sys/types.h>

/* Stops every thread for an instant, at which none may be among the bytes that the jump covers.
 * On failure nothing has changed. */
bool standstill_patch(pid_t process, uint64_t address, const unsigned char jump[JUMP_BYTES],
                      struct error *error);

#endif
