/* Sets up OpenBLAS, which reads its environment once, when libtorch loads it. */
#include "backend/backend.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static bool has_avx2(void) {
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
    return false;
#endif
}

/* OpenBLAS picks kernels by CPU model, and gives a model that it does not know those of a
 * Pentium 4. It is unloaded after the question, so that it will choose again. */
static bool openblas_falls_back(void) {
    void *library = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        return false;
    }
    char *(*kernels)(void) = NULL;
    void *symbol = dlsym(library, "openblas_get_corename");
    memcpy(&kernels, &symbol, sizeof kernels);
    bool oldest = kernels && strcmp(kernels(), "Prescott") == 0;
    dlclose(library);
    return oldest;
}

void backend_prepare_process(void) {
    /* A trainer that is given more threads starts them itself. */
    setenv("OPENBLAS_NUM_THREADS", "1", 0);
    if (!getenv("OPENBLAS_CORETYPE") && has_avx2() && openblas_falls_back()) {
        setenv("OPENBLAS_CORETYPE", "Haswell", 0);
    }
}
