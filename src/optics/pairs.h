/* The shortest cut, for a binding of plain doubles in locals: two at a time, straight from the
 * call's pointers. With a small network, the instructions around it decide whether one call can
 * overlap the next. Like direct.h, it changes nothing on any doubt. */
#ifndef PHASM_OPTICS_PAIRS_H
#define PHASM_OPTICS_PAIRS_H

#include "optics/direct.h"

typedef double two_doubles __attribute__((vector_size(16)));
typedef float two_floats __attribute__((vector_size(8)));

/* gcc makes poor code of these from plain vectors. */
#ifdef __SSE2__
#include <emmintrin.h>

static inline bool both_within(two_doubles values, two_doubles low, two_doubles high) {
    return _mm_movemask_pd(_mm_and_pd(_mm_cmple_pd(low, values), _mm_cmple_pd(values, high))) == 3;
}

static inline two_doubles widen_two(const float *values) {
    return _mm_cvtps_pd(_mm_castsi128_ps(_mm_loadl_epi64((const __m128i_u *)values)));
}
#else
static inline bool both_within(two_doubles values, two_doubles low, two_doubles high) {
    return low[0] <= values[0] && values[0] <= high[0] && low[1] <= values[1] &&
           values[1] <= high[1];
}

static inline two_doubles widen_two(const float *values) {
    return (two_doubles){values[0], values[1]};
}
#endif

/* Two columns; after an odd number, the last one twice. */
struct column_pair {
    two_doubles low; /* inclusive, and finite */
    two_doubles high;
    two_doubles center;
    two_doubles factor;
    size_t roots[2];
    size_t offsets[2];
};

struct pairs {
    const struct root_pair *apart; /* every local is in one of these */
    const struct root_pair *apart_end;
    const struct column_pair *outputs; /* where the inputs end */
    const struct column_pair *end;
    struct column_pair inputs[];
};

/* For the caller to free. Null if the binding is not of this kind, or memory ran out. */
struct pairs *pairs_compile(const struct plan *plan, const struct direct *direct);

/* Whether no pointer is null, and no two buffers overlap. */
static inline bool pairs_admit(const struct pairs *pairs, const void *const *locals) {
    const struct root_pair *pair = pairs->apart;
    do {
        uintptr_t a = (uintptr_t)locals[pair->a];
        uintptr_t b = (uintptr_t)locals[pair->b];
        if (__builtin_expect(!a || !b || a - b + pair->bias < pair->span, 0)) {
            return false;
        }
    } while (++pair < pairs->apart_end);
    return true;
}

static inline char *pair_place(const struct column_pair *pair, int lane,
                               const void *const *locals) {
    return (char *)locals[pair->roots[lane]] + pair->offsets[lane];
}

/* `features` has room for an even number. Each value is loaded alone, as the program stored it. */
static inline bool pairs_read(const struct pairs *pairs, const void *const *locals,
                              float *features) {
    const struct column_pair *pair = pairs->inputs;
    const struct column_pair *end = pairs->outputs;
    do {
        double first;
        double second;
        memcpy(&first, pair_place(pair, 0, locals), sizeof first);
        memcpy(&second, pair_place(pair, 1, locals), sizeof second);
        two_doubles values = {first, second};
        if (__builtin_expect(!both_within(values, pair->low, pair->high), 0)) {
            return false;
        }
        two_floats scaled =
            __builtin_convertvector((values - pair->center) * pair->factor, two_floats);
        memcpy(features, &scaled, sizeof scaled);
        features += 2;
    } while (++pair < end);
    return true;
}

/* `features` can be read up to an even number, and `values` has room for as many. */
static inline bool pairs_write(const struct pairs *pairs, const void *const *locals,
                               const float *features, two_doubles *values) {
    const struct column_pair *pair = pairs->outputs;
    const struct column_pair *end = pairs->end;
    two_doubles *next = values;
    do {
        two_doubles value = *next++ = pair->center + pair->factor * widen_two(features);
        features += 2;
        if (__builtin_expect(!both_within(value, pair->low, pair->high), 0)) {
            return false;
        }
    } while (++pair < end);
    pair = pairs->outputs;
    do {
        /* The second first: where the two are one column, the first is the real one. */
        two_doubles value = *values++;
        memcpy(pair_place(pair, 1, locals), &(double){value[1]}, sizeof(double));
        memcpy(pair_place(pair, 0, locals), &(double){value[0]}, sizeof(double));
    } while (++pair < end);
    return true;
}

#endif
