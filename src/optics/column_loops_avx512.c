/* The column loops for AVX-512. */
#define LANES 8
#include "optics/column_loops_body.h"

#include <immintrin.h>

static inline doubles widen(const float *values) {
    return _mm512_cvtps_pd(_mm256_loadu_ps(values));
}

const struct column_loops column_loops_avx512 = COLUMN_LOOPS;
