/* Remembers what was made of something that is known by its address. */
#ifndef PHASM_DISCOVER_MEMO_H
#define PHASM_DISCOVER_MEMO_H

#include "discover/arena.h"

/* Start from {0}. */
struct memo {
    struct memo_entry *entries;
    size_t capacity;
    size_t count;
};

const void *memo_find(const struct memo *memo, const void *key); /* or null */
void memo_keep(struct arena *arena, struct memo *memo, const void *key, const void *value);

#endif
