/* The kernel for any CPU: the compiler turns its vectors into whatever the baseline has. */

#define LANES 4
#define TILE_VECTORS 2 /* eight sums fit any register file */
#define BLOCK_UNITS 3  /* nine sums leave room for products that are not fused */
#define COMPACTS 0
#include "engine/simd.h"

SIMD_INLINE floats simd_repeat(float value) {
    return (floats){value, value, value, value};
}

SIMD_INLINE floats simd_repeat_quad(const float *quad) {
    return *(const floats *)quad;
}

SIMD_INLINE floats simd_multiply_add(floats a, floats b, floats c) {
    return a * b + c;
}

SIMD_INLINE floats simd_min(floats a, floats b) {
    words less = (words)(a < b);
    return (floats)(((words)a & less) | ((words)b & ~less));
}

SIMD_INLINE floats simd_max(floats a, floats b) {
    return -simd_min(-a, -b);
}

SIMD_INLINE floats simd_swap_neighbours(floats x) {
    return (floats){x[1], x[0], x[3], x[2]};
}

SIMD_INLINE floats simd_swap_pairs(floats x) {
    return (floats){x[2], x[3], x[0], x[1]};
}

SIMD_INLINE floats simd_swap_quads(floats x, size_t distance) {
    (void)distance;
    return x;
}

#include "engine/kernel_body.h"

const struct kernel kernel_portable = KERNEL("portable", false);
