/* Sets up OpenBLAS, which reads its environment once, when libtorch loads it. */
#include "backend/backend.h"

#include <stdlib.h>

/* OpenBLAS picks kernels by CPU model, and gives a model newer than itself old ones. */
static const char *widest_openblas_kernels(void) {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq")) {
        return "SkylakeX";
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        return "Haswell";
    }
#endif
    return NULL;
}

void backend_prepare_process(void) {
    const char *kernels = widest_openblas_kernels();
    if (kernels) {
        setenv("OPENBLAS_CORETYPE", kernels, 0);
    }
    /* A trainer that is given more threads starts them itself. */
    setenv("OPENBLAS_NUM_THREADS", "1", 0);
}
