/* The kernel for x86 CPUs with AVX2 and FMA. */
#include <immintrin.h>

#define LANES 8
#define TILE_VECTORS 2 /* eight sums, of sixteen registers */
#define BLOCK_UNITS 4  /* twelve sums, three inputs and a weight */
#define COMPACTS 0
#include "engine/simd.h"

SIMD_INLINE floats simd_repeat(float value) {
    return _mm256_set1_ps(value);
}

SIMD_INLINE floats simd_repeat_quad(const float *quad) {
    return _mm256_broadcast_ps((const __m128 *)quad);
}

SIMD_INLINE floats simd_multiply_add(floats a, floats b, floats c) {
    return _mm256_fmadd_ps(a, b, c);
}

SIMD_INLINE floats simd_min(floats a, floats b) {
    return _mm256_min_ps(a, b);
}

SIMD_INLINE floats simd_max(floats a, floats b) {
    return _mm256_max_ps(a, b);
}

SIMD_INLINE floats simd_swap_neighbours(floats x) {
    return _mm256_shuffle_ps(x, x, _MM_SHUFFLE(2, 3, 0, 1));
}

SIMD_INLINE floats simd_swap_pairs(floats x) {
    return _mm256_shuffle_ps(x, x, _MM_SHUFFLE(1, 0, 3, 2));
}

SIMD_INLINE floats simd_swap_quads(floats x, size_t distance) {
    return distance ? (floats)_mm256_permute2f128_ps(x, x, 1) : x;
}

#include "engine/kernel_body.h"

const struct kernel kernel_avx2 = KERNEL("avx2", false);
