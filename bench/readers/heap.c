/* Stands in for the C library's allocator, and passes each call on. */
#include "heap.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

static size_t held;
static size_t start;
static size_t peak;

size_t heap_take_peak(void) {
    size_t growth = peak - start;
    start = peak = held;
    return growth;
}

static void *counted(void *block) {
    held += malloc_usable_size(block);
    peak = held > peak ? held : peak;
    return block;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */
void *malloc(size_t size) {
    return counted(__libc_malloc(size));
}

void *calloc(size_t count, size_t size) {
    return counted(__libc_calloc(count, size));
}

void *realloc(void *block, size_t size) {
    held -= malloc_usable_size(block);
    return counted(__libc_realloc(block, size));
}

void *aligned_alloc(size_t alignment, size_t size) {
    return counted(__libc_memalign(alignment, size));
}

int posix_memalign(void **block, size_t alignment, size_t size) {
    *block = aligned_alloc(alignment, size);
    return *block ? 0 : ENOMEM;
}

void free(void *block) {
    held -= malloc_usable_size(block);
    __libc_free(block);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
