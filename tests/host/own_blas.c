/* Stands for a BLAS that libtorch must not call: it only counts its calls. */
#include "own_blas.h"

atomic_int host_blas_calls;
static int threads = 1;

void openblas_set_num_threads(int count) {
    host_blas_calls++;
    threads = count;
}

int openblas_get_num_threads(void) {
    return threads;
}

void sgemm_(const char *transpose_a, const char *transpose_b, const int64_t *size, ...) {
    (void)transpose_a;
    (void)transpose_b;
    (void)size;
    host_blas_calls++;
}

void sgemv_(const char *transpose, const int64_t *size, ...) {
    sgemm_(transpose, "N", size);
}

void dgemm_(const char *transpose_a, const char *transpose_b, const int64_t *size, ...) {
    sgemm_(transpose_a, transpose_b, size);
}
