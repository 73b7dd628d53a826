/* Which parameters the registers and the stack may point into, and how one instruction changes
 * that. */
#ifndef PHASM_AGENT_INSPECT_POINTERS_H
#define PHASM_AGENT_INSPECT_POINTERS_H

#include "agent/inspect/instruction.h"
#include "agent/inspect/usage.h"

/* The bit of an origin that stands for the stack, from the return address on. */
#define FROM_STACK (UINT64_C(1) << MOST_FOLLOWED)

/* In the order of their encoding. */
enum {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    REGISTER_COUNT = 16
};

enum {
    MOST_SLOTS = 64
};

struct pointer {
    uint64_t origins; /* a bit for each parameter; 0 for any other value */
    int64_t offset;
    bool varies;          /* then `offset` is 0 */
    const char *variable; /* a global that it may lead into, or null */
};

static inline struct pointer blurred(uint64_t origins) {
    return (struct pointer){.origins = origins, .varies = origins != 0};
}

/* Eight bytes of the stack. */
struct slot {
    int64_t at;
    struct pointer held;
    bool may_be_argument; /* of a callee */
};

struct pointers {
    struct pointer registers[REGISTER_COUNT];
    struct slot slots[MOST_SLOTS];
    size_t slot_count;
    struct certainty made; /* on every path to here */
};

struct follower {
    struct arena *arena;
    struct usage usage;
    struct pointers now;
    /* The globals of the current instruction, or null. */
    const char *named;          /* by a displacement */
    const char *named_outright; /* by an immediate */
    const char *looked_up;      /* its address is in the slot that the instruction reads */
};

/* Adds the possibilities of `follower->now` to `into`. Returns whether that changed it. */
bool pointers_join(struct follower *follower, struct pointers *into);

void pointers_store(struct follower *follower, struct pointers *state, struct slot slot);

/* For any instruction but a call, a jump or a return. */
void pointers_step(struct follower *follower, const struct instruction *instruction);

/* The pointer goes to code that is not followed, and with it whatever it leads to on the stack. */
void pointers_lose(struct follower *follower, struct pointer pointer);

#endif
