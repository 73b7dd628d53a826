/* One loop, which the compiler vectorises for each instruction set. */
#include "silu.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

/* Beyond it the sigmoid is far less than a rounding from 0 or 1, and products would underflow. */
static const float limit = 40;

INLINE uint32_t bits_of(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE float from_bits(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* By masks, since gcc may turn a condition into a branch, and then leave the loop scalar. */
INLINE float by_sign(float value, float if_negative, float otherwise) {
    uint32_t mask = 0U - (bits_of(value) >> 31);
    return from_bits((bits_of(if_negative) & mask) | (bits_of(otherwise) & ~mask));
}

/* With |x| = n ln 2 + r, e^-|x| is small / large: 2^-n times the [3/3] Padé approximant of e^-r. */
INLINE float sigmoid(float x) {
    /* Adding this rounds to a whole number, and leaves it in the low bits as a biased exponent. */
    const float rounder = 0x1.8p23F + 127;
    float size = by_sign(fabsf(x) - limit, fabsf(x), limit);
    float rounded = rounder - size * 1.44269504F;
    float r = size - (rounder - rounded) * 0.693147181F;
    float even = 1 + r * r * (1.0F / 10);
    float odd = r * (1.0F / 2 + r * r * (1.0F / 120));
    float small = (even - odd) * from_bits(bits_of(rounded) << 23);
    float large = even + odd;
    return by_sign(x, small, large) / (small + large);
}

INLINE void run(float *restrict values, float *restrict results, size_t count) {
    for (size_t i = 0; i < count; i++) {
        float gate = sigmoid(values[i]);
        results[i] = values[i] * gate;
        values[i] = gate + results[i] * (1 - gate);
    }
}

#if defined(__x86_64__)
__attribute__((target("avx512f"))) static void run_avx512(float *values, float *results,
                                                          size_t count) {
    run(values, results, count);
}

__attribute__((target("avx2,fma"))) static void run_avx2(float *values, float *results,
                                                         size_t count) {
    run(values, results, count);
}
#endif

void silu_with_slopes(float *values, float *results, size_t count) {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f")) {
        run_avx512(values, results, count);
        return;
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        run_avx2(values, results, count);
        return;
    }
#endif
    run(values, results, count);
}
