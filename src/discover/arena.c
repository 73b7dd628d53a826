/* A chain of zeroed blocks, filled from the front. */
#include "discover/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef ARENA_BLOCK_BYTES
#define ARENA_BLOCK_BYTES (64 * 1024)
#endif

struct arena_block {
    struct arena_block *older;
    size_t used;
    size_t capacity;
    alignas(max_align_t) unsigned char bytes[];
};

_Noreturn static void run_out(void) {
    fputs("phasm: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

void *arena_allocate(struct arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) {
        run_out();
    }
    struct arena_block *block = arena->newest;
    if (block) {
        block->used += -block->used % alignof(max_align_t);
    }
    if (!block || block->used + bytes > block->capacity) {
        size_t capacity = bytes > ARENA_BLOCK_BYTES ? bytes : ARENA_BLOCK_BYTES;
        if (!(block = calloc(1, sizeof *block + capacity))) {
            run_out();
        }
        *block = (struct arena_block){.older = arena->newest, .capacity = capacity};
        arena->newest = block;
    }
    void *start = block->bytes + block->used;
    block->used += bytes;
    return start;
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size) {
    void *copy = arena_allocate(arena, count, size);
    return count > 0 ? memcpy(copy, items, count * size) : copy;
}

const char *arena_string(struct arena *arena, const char *string) {
    return string ? arena_copy(arena, string, strlen(string) + 1, 1) : NULL;
}

const char *arena_format(struct arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        run_out();
    }
    const char *copy = arena_string(arena, text);
    free(text);
    return copy;
}

/* The capacity is the count rounded up to a power of two, so it need not be stored. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t size) {
    if ((count & (count - 1)) != 0) {
        return items;
    }
    void *larger = arena_allocate(arena, count > 0 ? 2 * count : 1, size);
    return count > 0 ? memcpy(larger, items, count * size) : larger;
}

void arena_free(struct arena *arena) {
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}
