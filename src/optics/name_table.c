/* Open addressing, at most half full. */
#include "optics/name_table.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 32
};

struct name_slot {
    const char *name;
    void *item;
};

/* The name's slot, or the empty one where it belongs. */
static struct name_slot *slot_of(const struct name_table *table, const char *name) {
    size_t place = text_hash(0, name) % table->capacity;
    while (table->slots[place].name && strcmp(table->slots[place].name, name) != 0) {
        place = (place + 1) % table->capacity;
    }
    return &table->slots[place];
}

void *name_table_find(const struct name_table *table, const char *name) {
    return table->count > 0 ? slot_of(table, name)->item : NULL;
}

static bool grow(struct name_table *table) {
    size_t capacity = table->capacity > 0 ? 2 * table->capacity : FIRST_CAPACITY;
    struct name_table larger = {calloc(capacity, sizeof *larger.slots), capacity, table->count};
    if (!larger.slots) {
        return false;
    }
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->slots[i].name) {
            *slot_of(&larger, table->slots[i].name) = table->slots[i];
        }
    }
    free(table->slots);
    *table = larger;
    return true;
}

bool name_table_add(struct name_table *table, const char *name, void *item) {
    if (2 * table->count >= table->capacity && !grow(table)) {
        return false;
    }
    *slot_of(table, name) = (struct name_slot){name, item};
    table->count++;
    return true;
}
