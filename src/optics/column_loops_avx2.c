/* The column loops for AVX2. */
#define LANES 4
#include "optics/column_loops_body.h"

#include <immintrin.h>

static inline doubles widen(const float *values) {
    return _mm256_cvtps_pd(_mm_loadu_ps(values));
}

const struct column_loops column_loops_avx2 = COLUMN_LOOPS;
