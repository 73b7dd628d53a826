/* The short cut of direct.h for many calls, a column at a time. The calls' series are apart. */
#ifndef PHASM_OPTICS_DIRECT_BLOCK_H
#define PHASM_OPTICS_DIRECT_BLOCK_H

#include "optics/direct.h"
#include "optics/series.h"

/* Some consecutive calls. Features are stored by columns that start `pitch` apart. */
struct direct_block {
    const struct direct *direct;
    const struct series *roots;
    size_t first; /* call */
    size_t count;
    size_t pitch;
};

/* These two return whether every call passed its checks, and set `doubtful` for those that did not.
 * The second checks the network's outputs, which the third writes. */
bool direct_block_read(const struct direct_block *block, float *features, bool *doubtful);
bool direct_block_check(const struct direct_block *block, const float *features, bool *doubtful);
void direct_block_write(const struct direct_block *block, const float *features);

/* Strictly, so that a NaN is not. */
bool floats_are_between(const float *values, size_t count, float low, float high);

#endif
