/* The kernel for x86 CPUs with AVX-512 F, BW and DQ. */
#include <immintrin.h>

#define LANES 16
#define TILE_VECTORS 4 /* sixteen sums, of 32 registers */
#define BLOCK_UNITS 8  /* 24 sums, fed by eleven loads */
#define COMPACTS 1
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

SIMD_INLINE floats simd_clamp(floats x, float limit) {
    enum {
        SMALLER_MAGNITUDE_WITH_FIRST_SIGN = 2
    };
    return _mm512_range_ps(x, simd_repeat(limit), SMALLER_MAGNITUDE_WITH_FIRST_SIGN);
}

/* The estimate has 14 bits, and a step of Newton's method doubles them. */
SIMD_INLINE floats simd_divide_by_multiplying(floats a, floats b) {
    floats reciprocal = _mm512_rcp14_ps(b), rough = a * reciprocal;
    return simd_multiply_add(simd_multiply_add(-b, rough, a), reciprocal, rough);
}

SIMD_INLINE words simd_compact_fourth(const words stored[COMPACT_WORDS]) {
    const __m512i low_bytes = _mm512_set4_epi32(0x0c0c0c0c, 0x08080808, 0x04040404, 0);
    const uint64_t top = 0x8888888888888888;
    __m512i fourth = _mm512_maskz_shuffle_epi8(top, (__m512i)stored[0], low_bytes);
    fourth = _mm512_mask_shuffle_epi8(fourth, top >> 1, (__m512i)stored[1], low_bytes);
    return (words)_mm512_mask_shuffle_epi8(fourth, top >> 2, (__m512i)stored[2], low_bytes);
}

/* A shift has fewer ports to choose from. */
SIMD_INLINE words simd_raise_low_halves(words x) {
    const __m512i bytes = _mm512_set4_epi32(0x0d0c8080, 0x09088080, 0x05048080, 0x01008080);
    return (words)_mm512_shuffle_epi8((__m512i)x, bytes);
}

#include "engine/kernel_body.h"

const struct kernel kernel_avx512 = KERNEL("avx512", false);
const struct kernel kernel_avx512_paired = KERNEL("avx512", true);
