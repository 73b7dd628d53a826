/* Finds each thread's copy of a thread-local variable from the address of one thread's. */
#ifndef PHASM_OPTICS_THREAD_LOCAL_H
#define PHASM_OPTICS_THREAD_LOCAL_H

#include <stdbool.h>
#include <stddef.h>

struct thread_place {
    size_t module;
    ptrdiff_t offset;
};

/* False if the address is not in this thread's thread-local storage. */
bool thread_local_find(const void *address, struct thread_place *variable);

void *thread_local_address(const struct thread_place *variable);

#endif
