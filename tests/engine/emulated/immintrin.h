/* Stands in for the compiler's header, so that the x86 kernels' source runs on any CPU. */
#ifndef PHASM_TESTS_ENGINE_EMULATED_IMMINTRIN_H
#define PHASM_TESTS_ENGINE_EMULATED_IMMINTRIN_H

#define SIMDE_NO_NATIVE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#ifndef _MM_SHUFFLE
#define _MM_SHUFFLE SIMDE_MM_SHUFFLE
#endif

/* SIMDe 0.7.2 lacks this one. Two quads come from each operand, picked by two bits each. */
#ifndef _mm512_shuffle_f32x4
static inline __m512 _mm512_shuffle_f32x4(__m512 a, __m512 b, int picks) {
    __m512 result;
    for (int lane = 0; lane < 16; lane++) {
        int from = (picks >> lane / 4 * 2 & 3) * 4 + lane % 4;
        result[lane] = lane < 8 ? a[from] : b[from];
    }
    return result;
}
#endif

/* It lacks this too, which is made nearly as wrong as the instruction may be. */
#ifndef _mm512_rcp14_ps
static inline __m512 _mm512_rcp14_ps(__m512 x) {
    return (1 + 0x1.fp-15f) / x;
}
#endif

#endif
