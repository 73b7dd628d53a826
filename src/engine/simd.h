/* The SIMD layer. A kernel_*.c file defines LANES, TILE_VECTORS, BLOCK_UNITS and COMPACTS, includes
 * this, supplies the functions declared here, and then includes kernel_body.h. Arithmetic,
 * comparisons and shifts use the operators of the compiler's vector types. */
#ifndef PHASM_ENGINE_SIMD_H
#define PHASM_ENGINE_SIMD_H

#include "engine/compact.h"

#include <stddef.h>
#include <stdint.h>

#if defined(__has_feature) && !defined(SIMD_PLAIN)
#if __has_feature(address_sanitizer)
#define SIMD_PLAIN
#endif
#endif

/* Sums stay in registers only if everything is inlined and the loops over them are unrolled. With a
 * sanitizer's checks in every copy that takes minutes to compile, so such builds go without. */
#if defined(SIMD_PLAIN) || defined(__SANITIZE_ADDRESS__) || !defined(__OPTIMIZE__)
#define SIMD_INLINE static inline
#define UNROLL
#define UNROLL_SOME
#define FOR_UP_TO(index, count, most) for (size_t index = 0; (index) < (count); (index)++)
#else
#define SIMD_INLINE static inline __attribute__((always_inline))
#define UNROLL_SOME _Pragma("GCC unroll 4")
/* An unrolled loop whose bound is a constant even before inlining, as clang needs of nested ones.
 */
#define FOR_UP_TO(index, count, most)                                                              \
    UNROLL for (size_t index = 0; (index) < (most); (index)++) if ((index) < (count))
#if defined(__clang__)
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif
#endif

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

/* ---- The AVX-512 kernel has quicker ways for these ------------------------------------------ */

/* Into [-limit, limit]. What a NaN gives is left open. */
SIMD_INLINE floats simd_clamp(floats x, float limit);

/* a / b to within a rounding, for b far from 0 and infinity, leaving the divider to other work. */
SIMD_INLINE floats simd_divide_by_multiplying(floats a, floats b);

SIMD_INLINE words simd_compact_fourth(const words stored[COMPACT_WORDS]);
SIMD_INLINE words simd_raise_low_halves(words x);

#if LANES != 16
SIMD_INLINE floats simd_clamp(floats x, float limit) {
    return simd_min(simd_max(x, simd_repeat(-limit)), simd_repeat(limit));
}

SIMD_INLINE floats simd_divide_by_multiplying(floats a, floats b) {
    return a / b;
}

SIMD_INLINE words simd_compact_fourth(const words stored[COMPACT_WORDS]) {
    return COMPACT_FOURTH(stored);
}

SIMD_INLINE words simd_raise_low_halves(words x) {
    return x << 16;
}
#endif

#endif
