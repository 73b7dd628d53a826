/* The short cut of direct.h for many calls, a column at a time. The calls' series are apart. */
#ifndef PHASM_OPTICS_DIRECT_BLOCK_H
#define PHASM_OPTICS_DIRECT_BLOCK_H

#include "optics/column_loops.h"

/* Some consecutive calls. Features are stored by columns that start `pitch` apart. */
struct direct_block {
    const struct column_loops *loops;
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

#endif
