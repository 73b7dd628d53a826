/* The activations, over the SIMD layer. Each is within a few roundings of the exact function, and
 * turns an infinity or a NaN into a NaN. A tail is zero from where it falls below about 2^-60, so
 * that the next layer meets no denormal. The next layer waits for them, so each has one division,
 * and short chains of dependent operations before it. */
#ifndef PHASM_ENGINE_ACTIVATIONS_H
#define PHASM_ENGINE_ACTIVATIONS_H

#include "engine/simd.h"

#include <phasm/phasm.h>

/* `value` where x is finite and NaN elsewhere. It brings back what clamping x has hidden. */
SIMD_INLINE floats if_finite(floats x, floats value) {
    return simd_multiply_add(x, simd_repeat(0), value);
}

/* `value` where low < high and zero elsewhere. */
SIMD_INLINE floats if_less(floats low, floats high, floats value) {
    return (floats)((words)value & (words)(low < high));
}

/* Held off zero by far less than a rounding of 1, so that no product with it underflows. */
SIMD_INLINE floats squared(floats x) {
    return simd_multiply_add(x, x, simd_repeat(0x1p-40f));
}

/* constant + slope x */
SIMD_INLINE floats line(floats x, float constant, float slope) {
    return simd_multiply_add(x, simd_repeat(slope), simd_repeat(constant));
}

/* c[0] + c[1] x + c[2] x^2 + c[3] x^3 */
SIMD_INLINE floats cubic(floats x, const float c[4]) {
    return simd_multiply_add(line(x, c[2], c[3]), squared(x), line(x, c[0], c[1]));
}

/* constant + x cubic(x) */
SIMD_INLINE floats quartic(floats x, floats constant, const float c[4]) {
    return simd_multiply_add(cubic(x, c), x, constant);
}

/* e^x = scale above / below */
struct exponential {
    floats scale, above, below;
};

/* For |x| < 87. With x = n ln 2 + r, the scale is 2^n and the ratio is the [3/3] Padé approximant
 * of e^r, whose relative error is below 6e-9. The ratio is NaN where `one` is. */
SIMD_INLINE struct exponential exponential(floats x, floats one) {
    /* Adding this rounds to a whole number, and leaves it in the low bits as a biased exponent. */
    const float rounder = 0x1.8p23f + 127;
    floats rounded = line(x, rounder, 1.44269504f);
    floats r = simd_multiply_add(rounded - rounder, simd_repeat(-0.693147181f), x);
    floats square = squared(r);
    floats even = simd_multiply_add(square, simd_repeat(1.0f / 10), one);
    floats odd = line(square, 1.0f / 2, 1.0f / 120);
    return (struct exponential){.scale = (floats)((words)rounded << 23),
                                .above = simd_multiply_add(r, odd, even),
                                .below = simd_multiply_add(-r, odd, even)};
}

/* factor / (1 + e^-x) */
SIMD_INLINE floats times_sigmoid(floats x, floats factor) {
    const float limit = 44;
    struct exponential e = exponential(simd_clamp(x, limit), if_finite(x, simd_repeat(1)));
    /* Here e^-x is below / (scale above). The factor stays out of the division lest it overflow. */
    floats part = e.scale * e.above;
    return if_less(simd_repeat(-limit), x, factor) *
           (part / simd_multiply_add(e.scale, e.above, e.below));
}

/* x P(x^2) / Q(x^2), fitted for the least worst relative error, 1.5e-8, up to the limit, past which
 * tanh is within one rounding of 1. */
static const float tanh_p[] = {0.134032145f, 0.00352193858f, 2.10437593e-05f, 1.39620786e-08f};
static const float tanh_q[] = {0.467365384f, 0.0259772241f, 0.000332875672f, 8.02389309e-07f};
static const float tanh_limit = 8.7f;

SIMD_INLINE floats hyperbolic_tangent(floats x) {
    floats near = simd_clamp(x, tanh_limit);
    /* not waiting for `near` */
    floats square = simd_min(squared(x), simd_repeat(tanh_limit * tanh_limit));
    return simd_multiply_add(cubic(square, tanh_p), near * square, near) /
           quartic(square, if_finite(x, simd_repeat(1)), tanh_q);
}

enum {
    TANH_GROUP = 4
};

/* The same for several vectors, `stride` apart. Their chains are longer, with fewer operations, and
 * advance in turn. Every other one does without the divider, which would hold up the rest. */
SIMD_INLINE void hyperbolic_tangents(floats *values, size_t stride) {
    floats near[TANH_GROUP], square[TANH_GROUP], above[TANH_GROUP], below[TANH_GROUP];
    UNROLL
    for (size_t i = 0; i < TANH_GROUP; i++) {
        near[i] = simd_clamp(values[i * stride], tanh_limit);
        square[i] = near[i] * near[i];
        above[i] = simd_repeat(tanh_p[3]);
        below[i] = simd_repeat(tanh_q[3]);
    }
    UNROLL
    for (size_t term = 1; term <= 3; term++) {
        UNROLL
        for (size_t i = 0; i < TANH_GROUP; i++) {
            above[i] = simd_multiply_add(above[i], square[i], simd_repeat(tanh_p[3 - term]));
            below[i] = simd_multiply_add(below[i], square[i], simd_repeat(tanh_q[3 - term]));
        }
    }
    UNROLL
    for (size_t i = 0; i < TANH_GROUP; i++) {
        floats one = if_finite(values[i * stride], simd_repeat(1));
        above[i] = simd_multiply_add(above[i], near[i] * square[i], near[i]);
        below[i] = simd_multiply_add(below[i], square[i], one);
    }
    UNROLL
    for (size_t i = 0; i < TANH_GROUP; i++) {
        values[i * stride] =
            i % 2 ? simd_divide_by_multiplying(above[i], below[i]) : above[i] / below[i];
    }
}

/* max(x, 0) - a T(a), where a = |x| and T is the upper tail of the normal distribution. T(a) is
 * e^(-a^2 / 2) P(a) / 2 Q(a), fitted for the least worst relative error, 2e-9, up to the limit. */
SIMD_INLINE floats gelu(floats x) {
    static const float p[] = {0.843481183f, 0.342388541f, 0.0732586011f, 0.00706970785f};
    static const float q[] = {1.15200758f, 0.43771404f, 0.0918300673f, 0.00886023324f};
    const floats one = simd_repeat(1), limit = simd_repeat(9);
    floats a = simd_min((floats)((words)x & INT32_MAX), limit);
    floats above = if_less(a, limit, -0.5f * a) * quartic(a, one, p);
    floats below = simd_multiply_add(quartic(a, simd_repeat(1.64136589f), q), a, one);
    struct exponential e = exponential(-0.5f * squared(a), if_finite(x, one));
    return simd_multiply_add(above * e.above / (below * e.below), e.scale,
                             simd_max(x, simd_repeat(0)));
}

#define FOR_EACH_ACTIVATION(X)                                                                     \
    X(PHASM_LINEAR) X(PHASM_SILU) X(PHASM_TANH) X(PHASM_RELU) X(PHASM_GELU) X(PHASM_SIGMOID)

SIMD_INLINE floats activate(phasm_activation activation, floats x) {
    switch (activation) {
    case PHASM_SILU:
        return times_sigmoid(x, x);
    case PHASM_TANH:
        return hyperbolic_tangent(x);
    case PHASM_RELU:
        return if_finite(x, simd_max(x, simd_repeat(0)));
    case PHASM_GELU:
        return gelu(x);
    case PHASM_SIGMOID:
        return times_sigmoid(x, simd_repeat(1));
    default:
        return x;
    }
}

#endif
