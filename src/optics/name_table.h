/* Finds things by name, so that building a binding takes time in proportion to its variables. */
#ifndef PHASM_OPTICS_NAME_TABLE_H
#define PHASM_OPTICS_NAME_TABLE_H

#include <stdbool.h>
#include <stddef.h>

/* Start from {0}. */
struct name_table {
    struct name_slot *slots; /* for the owner to free */
    size_t capacity;
    size_t count;
};

/* Null if there is no such name. */
void *name_table_find(const struct name_table *table, const char *name);

/* The name is new, and outlives the table. False when out of memory. */
bool name_table_add(struct name_table *table, const char *name, void *item);

#endif
