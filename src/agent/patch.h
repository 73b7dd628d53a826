/* Sends a function's calls to a stub, by a jump over its first bytes. The jump goes to an island: a
 * page within its reach, which leads on to the stub and holds the instructions that were moved. */
#ifndef PHASM_AGENT_PATCH_H
#define PHASM_AGENT_PATCH_H

#include "agent/protocol.h"
#include "agent/stub.h"

struct patch {
    uintptr_t address;
    unsigned char jump[JUMP_BYTES];
    void *island; /* or null */
};

/* Makes the island and sets the detour's `resume`, but changes no code. */
bool patch_prepare(struct patch *patch, const struct patch_site *site, uintptr_t bias,
                   struct detour *detour, struct error *error);

/* For code that no other thread can be running. `flags` are those of its segment. */
bool patch_write(const struct patch *patch, uint32_t flags, struct error *error);

/* For any code: the supervisor holds the threads still meanwhile. */
bool patch_write_while_running(const struct patch *patch, struct error *error);

/* For a patch that was never written, or whose library has gone. */
void patch_discard(struct patch *patch);

#endif
