/* Memory that is freed all at once, for the many small, linked objects of an analysis. Only the
 * command uses it, never a host, so running out ends the process with a message. */
#ifndef PHASM_DISCOVER_ARENA_H
#define PHASM_DISCOVER_ARENA_H

#include "base/error.h"

/* Start from {0}. */
struct arena {
    struct arena_block *newest;
};

/* Zeroed, and aligned for any type. */
__attribute__((returns_nonnull)) void *arena_allocate(struct arena *arena, size_t count,
                                                      size_t size);
#define ARENA_NEW(arena, type, count) ((type *)arena_allocate(arena, count, sizeof(type)))

__attribute__((returns_nonnull)) void *arena_copy(struct arena *arena, const void *items,
                                                  size_t count, size_t size);

/* Null for null. */
const char *arena_string(struct arena *arena, const char *string);
PRINTF_LIKE(2) const char *arena_format(struct arena *arena, const char *format, ...);

/* Adds an element to an array that starts null and grows only this way. The elements may move. */
#define ARENA_APPEND(arena, items, count, ...)                                                     \
    ((items) = arena_grow(arena, items, count, sizeof(__typeof__(*(items)))),                      \
     (items)[count] = (__VA_ARGS__), (void)(count)++)
__attribute__((returns_nonnull)) void *arena_grow(struct arena *arena, void *items, size_t count,
                                                  size_t size);

void arena_free(struct arena *arena);

#endif
