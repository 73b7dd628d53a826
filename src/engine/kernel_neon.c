/* The kernel for 64-bit Arm CPUs. */
#include <arm_neon.h>

#define LANES 4
#define TILE_VECTORS 4 /* sixteen sums, for cores with four multipliers */
#define BLOCK_UNITS 8  /* 24 sums, of 32 registers */
#define COMPACTS 0
#include "engine/simd.h"

SIMD_INLINE floats simd_repeat(float value) {
    return vdupq_n_f32(value);
}

SIMD_INLINE floats simd_repeat_quad(const float *quad) {
    return vld1q_f32(quad);
}

SIMD_INLINE floats simd_multiply_add(floats a, floats b, floats c) {
    return vfmaq_f32(c, a, b);
}

SIMD_INLINE floats simd_min(floats a, floats b) {
    return vminq_f32(a, b);
}

SIMD_INLINE floats simd_max(floats a, floats b) {
    return vmaxq_f32(a, b);
}

SIMD_INLINE floats simd_swap_neighbours(floats x) {
    return vrev64q_f32(x);
}

SIMD_INLINE floats simd_swap_pairs(floats x) {
    return vextq_f32(x, x, 2);
}

SIMD_INLINE floats simd_swap_quads(floats x, size_t distance) {
    (void)distance;
    return x;
}

#include "engine/kernel_body.h"

const struct kernel kernel_neon = KERNEL("neon", false);
