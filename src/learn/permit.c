/* The table has a byte of marks for each sampled row. If there are other rows, a filter follows,
 * with a bit set for the inputs of each sampled row. It turns a few rows away for nothing, and lets
 * none through that it should not. */
#include "learn/permit.h"

#include "store/captures.h"

#include <stdlib.h>

enum {
    FILTER_BYTES_PER_ROW = 8 /* so that it wrongs under 2% */
};

enum mark {
    MARK_TRAINING = 1,
    MARK_HELD_OUT = 2,
    MARK_AFTER_HELD_OUT = 4 /* the rows since the sampled one before lie in a held-out block */
};

static void mark_list(const struct row_list *list, const uint32_t *origins, enum mark mark,
                      unsigned char *marks) {
    for (size_t i = 0; i < list->count; i++) {
        marks[origins[list->indices[i]]] = (unsigned char)mark;
    }
}

/* Rows that were left out, such as repeats, do not end a block. */
static void mark_blocks(unsigned char *marks, size_t count) {
    size_t start = count; /* just after the last row in any list, if that is held out */
    for (size_t i = 0; i < count; i++) {
        if (marks[i] == MARK_HELD_OUT) {
            for (; start <= i; start++) {
                marks[start] |= MARK_AFTER_HELD_OUT;
            }
            start = i + 1;
        } else if (marks[i] == MARK_TRAINING) {
            start = count;
        }
    }
}

static size_t filter_bit(const struct permit *permit, uint64_t hash) {
    return 8 * permit->sampled + (size_t)(hash % (8 * (permit->bytes - permit->sampled)));
}

unsigned char *permit_make(struct permit *permit, uint64_t rows, const uint64_t *hashes,
                           size_t sampled, const struct binding *binding,
                           const struct row_list *kept, const struct split *split) {
    bool has_others = rows > sampled;
    *permit = (struct permit){rows, sampled, split->levels,
                              sampled * (has_others ? 1 + FILTER_BYTES_PER_ROW : 1)};
    unsigned char *table = calloc(permit->bytes + 1, 1);
    uint32_t *origins = calloc(kept->count + 1, sizeof *origins);
    if (!table || !origins) {
        free(table);
        free(origins);
        return NULL;
    }
    /* Rows are kept in their order, and by their inputs alone. */
    for (size_t i = 0, next = 0; i < sampled && next < kept->count; i++) {
        if (hashes[i] == split_hash_inputs(binding, row_list_at(kept, next))) {
            origins[next++] = (uint32_t)i;
        }
    }
    mark_list(&split->training, origins, MARK_TRAINING, table);
    mark_list(&split->tuning, origins, MARK_HELD_OUT, table);
    mark_list(&split->calibration, origins, MARK_HELD_OUT, table);
    mark_blocks(table, sampled);
    for (size_t i = 0; has_others && i < sampled; i++) {
        size_t bit = filter_bit(permit, hashes[i]);
        table[bit / 8] |= (unsigned char)(1U << bit % 8);
    }
    free(origins);
    return table;
}

/* The first sampled row that is not before this one, or else the last. */
static size_t next_sampled(const struct permit *permit, uint64_t index) {
    size_t next = (size_t)(index * permit->sampled / permit->rows); /* no earlier stretch has it */
    while (next + 1 < permit->sampled &&
           captures_sample(next, permit->sampled, permit->rows) < index) {
        next++;
    }
    return next;
}

bool permit_allows(const struct permit *permit, const unsigned char *table,
                   const struct binding *binding, uint64_t index, const char *row) {
    size_t next = next_sampled(permit, index);
    if (captures_sample(next, permit->sampled, permit->rows) == index) {
        return table[next] & MARK_TRAINING;
    }
    size_t bit = filter_bit(permit, split_hash_inputs(binding, row));
    return !(table[next] & MARK_AFTER_HELD_OUT) && !(table[bit / 8] >> bit % 8 & 1) &&
           !split_is_at_held_level(&permit->levels, binding, row);
}
