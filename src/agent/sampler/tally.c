/* Counts a stack into the shared tree. */
#include "agent/sampler/tally.h"

#include "agent/sampler/unwind.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_PROBES = 128 /* after which a table counts as full */
};

static uint64_t mixed(uint64_t bits) {
    bits *= 0x9e3779b97f4a7c15U;
    return bits ^ bits >> 29;
}

/* Whether the slot has this key now. */
static bool claim(_Atomic uint64_t *slot, uint64_t key, bool *is_new) {
    uint64_t found = atomic_load_explicit(slot, memory_order_relaxed);
    *is_new = found == 0 && atomic_compare_exchange_strong(slot, &found, key);
    return *is_new || found == key;
}

static bool is_relative(const char *name) {
    return name[0] != '/' && strchr(name, '/');
}

static void write_path(char path[TALLY_PATH_BYTES], const char *name) {
    long used = is_relative(name) ? syscall(SYS_getcwd, path, TALLY_PATH_BYTES - 1) : 0;
    if (used > 0) {
        path[used - 1] = '/';
    }
    size_t start = used > 0 ? (size_t)used : 0;
    memcpy(path + start, name, strnlen(name, TALLY_PATH_BYTES - 1 - start));
}

static uint32_t object_number(struct tally *tally, const struct link_map *map,
                              const char *program) {
    const char *name = map->l_name[0] ? map->l_name : program;
    /* A relative name may mean another file in another process. */
    uint64_t key = is_relative(name) ? map->l_addr : 0;
    for (const char *letter = name; *letter; letter++) {
        key = mixed(key + (unsigned char)*letter);
    }
    for (uint64_t probe = 0; probe < MOST_PROBES; probe++) {
        uint32_t slot = (uint32_t)((key + probe) % TALLY_OBJECTS);
        bool is_new = false;
        if (slot != TALLY_NO_OBJECT && claim(&tally->objects[slot].key, key | 1, &is_new)) {
            if (is_new) {
                write_path(tally->objects[slot].path, name);
            }
            return slot;
        }
    }
    return TALLY_NO_OBJECT;
}

/* The parent, if there is no room. */
static uint32_t node_number(struct tally *tally, struct tally_call call) {
    uint64_t key = tally_key(call);
    uint64_t first = mixed(mixed(key));
    for (uint64_t probe = 0; probe < MOST_PROBES; probe++) {
        uint32_t slot = (uint32_t)((first + probe) % TALLY_NODES);
        bool is_new = false;
        if (claim(&tally->nodes[slot].key, key, &is_new)) {
            return slot;
        }
    }
    return call.parent;
}

void tally_add(struct tally *tally, const struct call_stack *stack, const char *program) {
    uint32_t node = stack->is_whole ? TALLY_ROOT : TALLY_CUT_ROOT;
    const struct link_map *map = NULL;
    uint32_t object = TALLY_NO_OBJECT;
    for (size_t i = stack->depth; i-- > 0;) {
        if (stack->frames[i].map != map) {
            map = stack->frames[i].map;
            object = map ? object_number(tally, map, program) : TALLY_NO_OBJECT;
        }
        uint64_t address = object == TALLY_NO_OBJECT ? 0 : stack->frames[i].function - map->l_addr;
        struct tally_call call = {node, object, address > UINT32_MAX ? 0 : (uint32_t)address};
        node = node_number(tally, call);
        if (node == call.parent) {
            tally->crowded++;
            break;
        }
    }
    if (node < TALLY_NODES) {
        tally->nodes[node].samples++;
    }
}
