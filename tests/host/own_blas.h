/* The routines of a host's own BLAS, which has 64-bit integers. */
#ifndef PHASM_TESTS_HOST_OWN_BLAS_H
#define PHASM_TESTS_HOST_OWN_BLAS_H

#include <stdatomic.h>
#include <stdint.h>

#pragma GCC visibility push(default)

/* Of any routine that would compute or change something. */
extern atomic_int host_blas_calls;

void openblas_set_num_threads(int count);
int openblas_get_num_threads(void);

void sgemm_(const char *transpose_a, const char *transpose_b, const int64_t *size, ...);
void sgemv_(const char *transpose, const int64_t *size, ...);
void dgemm_(const char *transpose_a, const char *transpose_b, const int64_t *size, ...);

#pragma GCC visibility pop

#endif
