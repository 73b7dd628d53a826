/* A caller that counts on every register to survive a call, and does not align the stack. */
#ifndef PHASM_TESTS_AGENT_CARELESS_CALLER_H
#define PHASM_TESTS_AGENT_CARELESS_CALLER_H

#include "agent/stub.h"

enum {
    BITS_WITH_WIDE_MASKS = 512 + 64 /* as 512, but the masks have 64 bits */
};

/* Loads the registers, calls the stub with this detour, and stores them again. `bits` is the width
 * of the vector registers that it uses; with 512 it has 32 of them, and masks of 16 bits. */
void call_carelessly(const struct stub *stub, struct detour *detour, struct registers *registers,
                     int bits);

/* Fills every register that a function may clobber. */
void clobber_registers(int bits);

/* Adds 1 to rdi, and leaves the rest alone. */
void add_one_to_rdi(void);

#endif
