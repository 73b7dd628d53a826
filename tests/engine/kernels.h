/* Runs a group of tests once for every kernel, whatever this CPU has. */
#ifndef PHASM_TESTS_ENGINE_KERNELS_H
#define PHASM_TESTS_ENGINE_KERNELS_H

#include "support/test.h"

#include <phasm/backend.h>

/* Natively where the CPU can; the x86 kernels also through SIMDe; NEON under QEMU. The first
 * runs each kernel both row by row and in blocks. Both return the number of failures. */
int test_every_kernel(const struct CMUnitTest *tests, size_t count);
int test_every_block_kernel(const struct CMUnitTest *tests, size_t count);

/* Runs rows through the kernel under test. */
void kernel_run(const phasm_network *network, const float *inputs, size_t rows, float *outputs);

/* `guard` may be null. fenced.h says what a row of results holds. */
void kernel_run_guarded(const phasm_network *network, const phasm_layer *guard, const float *inputs,
                        size_t rows, float *results);

#endif
