/* The kernel for x86 CPUs with AVX-512F. */
#include <immintrin.h>

#define LANES 16
#define TILE_VECTORS 4 /* sixteen sums, of 32 registers */
#define COMPACTS true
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

SIMD_INLINE floats simd_swap_quads(floats x, size_t distance) {
    switch (distance) {
    case 1:
        return _mm512_shuffle_f32x4(x, x, _MM_SHUFFLE(2, 3, 0, 1));
    case 2:
        return _mm512_shuffle_f32x4(x, x, _MM_SHUFFLE(1, 0, 3, 2));
    case 3:
        return _mm512_shuffle_f32x4(x, x, _MM_SHUFFLE(0, 1, 2, 3));
    default:
        return x;
    }
}

#include "engine/kernel_body.h"

const struct kernel kernel_avx512 = KERNEL("avx512");
