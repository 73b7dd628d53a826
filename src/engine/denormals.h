/* Many x86 CPUs take a hundred cycles over each denormal unless told to treat it as zero. */
#ifndef PHASM_ENGINE_DENORMALS_H
#define PHASM_ENGINE_DENORMALS_H

#if defined(__x86_64__)
#include <pmmintrin.h>
#endif

/* Returns what denormals_restore takes. */
static inline unsigned denormals_flush(void) {
#if defined(__x86_64__)
    unsigned control = _mm_getcsr();
    _mm_setcsr(control | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    return control;
#else
    return 0;
#endif
}

static inline void denormals_restore(unsigned control) {
#if defined(__x86_64__)
    _mm_setcsr(control);
#else
    (void)control;
#endif
}

#endif
