/* The tree of calls that all threads and processes of a program count their samples into. It is a
 * file that the command makes, each process maps, and the command reads afterwards. So it takes no
 * lock and no descriptor, does not grow with the length of the run, and outlives a crash. */
#ifndef PHASM_AGENT_SAMPLER_TALLY_H
#define PHASM_AGENT_SAMPLER_TALLY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TALLY_VARIABLE "PHASM_SAMPLER_TALLY" /* the file's path */

enum {
    TALLY_OBJECT_BITS = 11,
    TALLY_OBJECTS = 1 << TALLY_OBJECT_BITS,
    TALLY_NODE_BITS = 19,
    TALLY_NODES = 1 << TALLY_NODE_BITS,
    TALLY_PATH_BYTES = 1016,
    TALLY_NO_OBJECT = 0,
    /* Parents that have no slot: of a whole stack, and of one whose outer calls are unknown. */
    TALLY_ROOT = TALLY_NODES,
    TALLY_CUT_ROOT = TALLY_NODES + 1
};

/* A function, as called along one path. */
struct tally_call {
    uint32_t parent;
    uint32_t object;
    uint32_t address; /* of the function, in the object's own terms */
};

/* Both tables are hashed. A key of 0 marks a free slot, and a key never changes. */
struct tally {
    _Atomic uint64_t nanoseconds; /* of processor time that the samples stand for */
    _Atomic uint64_t crowded;     /* samples that a full table left with a caller */
    struct tally_object {
        _Atomic uint64_t key;
        char path[TALLY_PATH_BYTES];
    } objects[TALLY_OBJECTS];
    struct tally_node {
        _Atomic uint64_t key;
        _Atomic uint64_t samples; /* in the function itself */
    } nodes[TALLY_NODES];
};

static inline uint64_t tally_key(struct tally_call call) {
    uint64_t parent = (uint64_t)call.parent + 1;
    return (parent << TALLY_OBJECT_BITS | call.object) << 32 | call.address;
}

static inline struct tally_call tally_call(uint64_t key) {
    return (struct tally_call){(uint32_t)(key >> (32 + TALLY_OBJECT_BITS)) - 1,
                               (uint32_t)(key >> 32) % TALLY_OBJECTS, (uint32_t)key};
}

struct call_stack;

/* Safe in a signal handler. `program` is the executable's path, which the loader does not keep. */
void tally_add(struct tally *tally, const struct call_stack *stack, const char *program);

#endif
