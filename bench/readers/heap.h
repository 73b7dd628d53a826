/* Counts the heap of this program and of its libraries. It has one thread. */
#ifndef PHASM_BENCH_READERS_HEAP_H
#define PHASM_BENCH_READERS_HEAP_H

#include <stddef.h>

/* By how many bytes the heap's peak since the last call exceeded its size at that call. */
size_t heap_take_peak(void);

#endif
