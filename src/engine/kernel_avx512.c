/* The kernel for x86 CPUs with AVX-512F. */
#include <immintrin.h>

#define LANES 16
#define TILE_VECTORS 2 /* eight sums keep two multipliers of latency four busy */
#include "engine/simd.h"

SIMD_INLINE floats simd_repeat(float value) {
    return _mm512_set1_ps(value);
}

SIMD_INLINE floats simd_repeat_quad(const float *quad) {
    return _mm512_broadcast_f32x4(_mm_load_ps(quad));
}

SIMD_INLINE floats simd_multiply_add(floats a, floats b, floats c) {
    return _mm512_fmadd_ps(a, b, c);
}

SIMD_INLINE floats simd_min(floats a, floats b) {
    return _mm512_min_ps(a, b);
}

SIMD_INLINE floats simd_max(floats a, floats b) {
    return _mm512_max_ps(a, b);
}

SIMD_INLINE floats simd_swap_neighbours(floats x) {
    return _mm512_shuffle_ps(x, x, _MM_SHUFFLE(2, 3, 0, 1));
}

SIMD_INLINE floats simd_swap_pairs(floats x) {
    return _mm512_shuffle_ps(x, x, _MM_SHUFFLE(1, 0, 3, 2));
}

SIMD_INLINE floats simd_add_quads(floats x) {
    __m128 low = _mm512_castps512_ps128(x) + _mm512_extractf32x4_ps(x, 1);
    __m128 high = _mm512_extractf32x4_ps(x, 2) + _mm512_extractf32x4_ps(x, 3);
    return _mm512_insertf32x4(_mm512_setzero_ps(), low + high, 0);
}

#include "engine/kernel_body.h"

const struct kernel kernel_avx512 = {"avx512", LANES, TILE_VECTORS, run_plan};
