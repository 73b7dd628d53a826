/* A hash table with open addressing, never more than half full. */
#include "discover/memo.h"

#include <stdint.h>

enum {
    FIRST_CAPACITY = 64
};

struct memo_entry {
    const void *key;
    const void *value;
};

static struct memo_entry *entry_for(const struct memo *memo, const void *key) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    size_t index = (size_t)((uintptr_t)key * golden_ratio >> 32);
    for (;; index++) {
        struct memo_entry *entry = &memo->entries[index & (memo->capacity - 1)];
        if (!entry->key || entry->key == key) {
            return entry;
        }
    }
}

const void *memo_find(const struct memo *memo, const void *key) {
    return memo->count > 0 ? entry_for(memo, key)->value : NULL;
}

void memo_keep(struct arena *arena, struct memo *memo, const void *key, const void *value) {
    if (2 * memo->count >= memo->capacity) {
        struct memo old = *memo;
        memo->capacity = old.capacity > 0 ? 2 * old.capacity : FIRST_CAPACITY;
        memo->entries = ARENA_NEW(arena, struct memo_entry, memo->capacity);
        for (size_t i = 0; i < old.capacity; i++) {
            if (old.entries[i].key) {
                *entry_for(memo, old.entries[i].key) = old.entries[i];
            }
        }
    }
    *entry_for(memo, key) = (struct memo_entry){key, value};
    memo->count++;
}
