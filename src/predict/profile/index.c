/* Open addressing, at most half full. */
#include "predict/profile/index.h"

#include "base/random.h"

#include <string.h>

enum {
    FIRST_CAPACITY = 1024
};

/* By words, since a large profile has hundreds of megabytes of names. */
uint64_t span_hash(uint64_t hash, struct span span) {
    uint64_t word = 0;
    size_t done = 0;
    for (; span.length - done >= sizeof word; done += sizeof word) {
        memcpy(&word, span.start + done, sizeof word);
        hash = random_mix(hash + word);
    }
    for (word = 1; done < span.length; done++) {
        word = word << 8 | (unsigned char)span.start[done];
    }
    return random_mix(hash + word);
}

static void grow(struct index *index, struct arena *arena) {
    size_t capacity = index->capacity ? 2 * index->capacity : FIRST_CAPACITY;
    struct index_slot *slots = ARENA_NEW(arena, struct index_slot, capacity);
    for (size_t i = 0; i < index->capacity; i++) {
        if (index->slots[i].item) {
            size_t place = index->slots[i].hash & (capacity - 1);
            while (slots[place].item) {
                place = (place + 1) & (capacity - 1);
            }
            slots[place] = index->slots[i];
        }
    }
    *index = (struct index){slots, capacity, index->count};
}

struct index_search index_search(struct index *index, struct arena *arena, uint64_t hash) {
    if (2 * index->count >= index->capacity) {
        grow(index, arena);
    }
    return (struct index_search){(uint32_t)hash, (uint32_t)hash & (index->capacity - 1)};
}

uint32_t index_next(const struct index *index, struct index_search *search) {
    while (index->slots[search->place].item) {
        struct index_slot slot = index->slots[search->place];
        search->place = (search->place + 1) & (index->capacity - 1);
        if (slot.hash == search->hash) {
            return slot.item;
        }
    }
    return 0;
}

void index_insert(struct index *index, struct index_search search, uint32_t item) {
    index->slots[search.place] = (struct index_slot){search.hash, item};
    index->count++;
}
