/* The allocator, which can fail and counts what is live. */
#include "faults/interposer.h"

#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>

void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *block, size_t size) __asm__("__libc_realloc");
void *real_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");
void real_free(void *block) __asm__("__libc_free");

static atomic_long live_blocks, live_bytes;

long fault_live_blocks(void) {
    return live_blocks;
}

long fault_live_bytes(void) {
    return live_bytes;
}

static bool fails(void) {
    bool struck = fault_strikes(ALLOCATION);
    errno = struck ? ENOMEM : errno;
    return struck;
}

static void *counted(void *block, long sign) {
    live_blocks += block ? sign : 0;
    live_bytes += sign * (long)malloc_usable_size(block);
    return block;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
void *malloc(size_t size) {
    return fails() ? NULL : counted(real_malloc(size), 1);
}

void *calloc(size_t count, size_t size) {
    return fails() ? NULL : counted(real_calloc(count, size), 1);
}

void *realloc(void *block, size_t size) {
    return size > 0 && fails() ? NULL : counted(real_realloc(counted(block, -1), size), 1);
}

void *aligned_alloc(size_t alignment, size_t size) {
    return fails() ? NULL : counted(real_memalign(alignment, size), 1);
}

int posix_memalign(void **block, size_t alignment, size_t size) {
    *block = aligned_alloc(alignment, size);
    return *block ? 0 : ENOMEM;
}

void free(void *block) {
    real_free(counted(block, -1));
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
