/* The inner loops of direct_block.h, compiled from one source for each instruction set. All give
 * the same bits. */
#ifndef PHASM_OPTICS_COLUMN_LOOPS_H
#define PHASM_OPTICS_COLUMN_LOOPS_H

#include "optics/direct.h"
#include "optics/series.h"

struct column_loops {
    /* direct_feature and direct_value of `count` calls, with no check. */
    void (*read)(const struct direct_column *input, struct series place, size_t count,
                 float *features);
    void (*write)(const struct direct_column *output, struct series place, size_t count,
                  const float *features);
    /* Strictly, so that a NaN is not. */
    bool (*are_between)(const float *values, size_t count, float low, float high);
};

extern const struct column_loops column_loops_portable, column_loops_avx2, column_loops_avx512;

/* Those that need no more of the CPU than the engine's kernel of this name does. */
static inline const struct column_loops *column_loops_beside(const char *kernel) {
#ifdef __x86_64__
    if (strncmp(kernel, "avx", strlen("avx")) == 0) {
        return strcmp(kernel, "avx512") == 0 ? &column_loops_avx512 : &column_loops_avx2;
    }
#endif
    (void)kernel;
    return &column_loops_portable;
}

static inline double column_load(const char *place, bool is_float) {
    return is_float ? (double)*(float *)memcpy(&(float){0}, place, sizeof(float))
                    : *(double *)memcpy(&(double){0}, place, sizeof(double));
}

#endif
