/* The SIMD layer. A kernel_*.c file defines LANES, TILE_VECTORS and COMPACTS, includes this,
 * supplies the functions declared here, and then includes kernel_body.h. Arithmetic, comparisons
 * and shifts use the operators of the compiler's vector types. */
#ifndef PHASM_ENGINE_SIMD_H
#define PHASM_ENGINE_SIMD_H

#include <stddef.h>
#include <stdint.h>

#define SIMD_INLINE static inline __attribute__((always_inline))

typedef float floats __attribute__((vector_size(LANES * sizeof(float))));
typedef uint32_t words __attribute__((vector_size(LANES * sizeof(float))));

SIMD_INLINE floats simd_repeat(float value);

/* Four aligned floats, in every quad. */
SIMD_INLINE floats simd_repeat_quad(const float *quad);

/* a b + c, fused where the CPU can. */
SIMD_INLINE floats simd_multiply_add(floats a, floats b, floats c);

/* What a NaN gives is left open. */
SIMD_INLINE floats simd_min(floats a, floats b);
SIMD_INLINE floats simd_max(floats a, floats b);

/* Lane i takes lane i ^ 1; lane i ^ 2. */
SIMD_INLINE floats simd_swap_neighbours(floats x);
SIMD_INLINE floats simd_swap_pairs(floats x);

/* Quad i takes quad i ^ distance. */
SIMD_INLINE floats simd_swap_quads(floats x, size_t distance);

/* The words are signed. */
SIMD_INLINE floats simd_from_integers(words x) {
    typedef int32_t integers __attribute__((vector_size(sizeof x)));
    return __builtin_convertvector((integers)x, floats);
}

#endif
