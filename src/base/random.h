/* A small seeded generator (SplitMix64), so that phasm never touches the host's rand stream. */
#ifndef PHASM_BASE_RANDOM_H
#define PHASM_BASE_RANDOM_H

#include <stdint.h>

/* Spreads every bit of `bits` over the result. */
static inline uint64_t random_mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

static inline uint64_t random_next(uint64_t *state) {
    *state += UINT64_C(0x9e3779b97f4a7c15);
    return random_mix(*state);
}

/* In [low, high). */
static inline double random_uniform(uint64_t *state, double low, double high) {
    return low + (high - low) * ((double)(random_next(state) >> 11) * 0x1p-53);
}

/* In [0, limit), for a limit far below 2^64. */
static inline uint64_t random_below(uint64_t *state, uint64_t limit) {
    return random_next(state) % limit;
}

#endif
