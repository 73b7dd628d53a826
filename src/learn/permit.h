/* Says which rows may be trained on, among more than the sample that was split. Of the sample,
 * those are its training rows. Another row must be as remote from the held-out ones as those are:
 * not within a held-out block, not at a held-out level, and with inputs that no sampled row has. */
#ifndef PHASM_LEARN_PERMIT_H
#define PHASM_LEARN_PERMIT_H

#include "learn/split.h"

struct permit {
    uint64_t rows; /* of which `sampled` are the sample, by captures_sample */
    size_t sampled;
    struct split_levels levels;
    size_t bytes; /* of its table, which holds no pointers either */
};

/* `hashes` are of the sampled rows' inputs, and `kept` is those of the rows that went into the
 * split. Returns the table, for the caller to free; null if memory ran out. */
unsigned char *permit_make(struct permit *permit, uint64_t rows, const uint64_t *hashes,
                           size_t sampled, const struct binding *binding,
                           const struct row_list *kept, const struct split *split);

/* `index` is the row's among all. */
bool permit_allows(const struct permit *permit, const unsigned char *table,
                   const struct binding *binding, uint64_t index, const char *row);

#endif
