/* A hash table of the numbers of items that the caller keeps. */
#ifndef PHASM_PREDICT_PROFILE_INDEX_H
#define PHASM_PREDICT_PROFILE_INDEX_H

#include "base/text.h"
#include "discover/arena.h"

/* Start from {0}. */
struct index {
    struct index_slot {
        uint32_t hash;
        uint32_t item; /* 0 in a free slot, so that item 0 cannot be found */
    } * slots;
    size_t capacity;
    size_t count;
};

struct index_search {
    uint32_t hash;
    size_t place;
};

uint64_t span_hash(uint64_t hash, struct span span);

/* Makes room for one more. */
struct index_search index_search(struct index *index, struct arena *arena, uint64_t hash);

/* The next item with the search's hash, for the caller to compare, or 0. */
uint32_t index_next(const struct index *index, struct index_search *search);

/* After index_next has given 0. */
void index_insert(struct index *index, struct index_search search, uint32_t item);

#endif
