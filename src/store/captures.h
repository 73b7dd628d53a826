/* Reads and counts the shards of a surrogate. Other processes may be appending meanwhile. */
#ifndef PHASM_STORE_CAPTURES_H
#define PHASM_STORE_CAPTURES_H

#include "store/shard.h"

#include <limits.h>

struct capture_totals {
    size_t files;
    uint64_t rows;
    uint64_t bytes;
    size_t passed_over; /* files that are foreign or damaged */
};

struct captures {
    struct capture_totals totals;
    size_t count; /* less than totals.rows if those were sampled */
    void *rows;   /* of binding->row_bytes, oldest first; for the caller to free */
};

/* Reads every shard of this binding, or an even sample that fits in `memory_limit` bytes. A message
 * names each file that is passed over or cut short. Finding no rows is not a failure. */
bool captures_read(const char *folder, const struct binding *binding, size_t memory_limit,
                   struct captures *captures, struct error *error);

/* The same for a model's held-out or validation rows, which have shard_row_bytes each. */
bool captures_read_of_model(const char *folder, const struct binding *binding, enum shard_kind kind,
                            unsigned version, size_t memory_limit, struct captures *captures,
                            struct error *error);

struct listed_shard {
    char name[NAME_MAX + 1];
    uint64_t rows;
};

/* The shards that captures_read would read, in its order and with its messages: `totals->files` of
 * them, for the caller to free. Null on failure. */
struct listed_shard *captures_list(const char *folder, const struct binding *binding,
                                   struct capture_totals *totals, struct error *error);

/* An even sample of so many rows, cut into stripes that readers take in turn. */
struct capture_stripes {
    uint64_t rows; /* below 2^32 */
    uint64_t length;
    uint64_t readers;
    uint64_t reader;
};

/* The place in that sample of the reader's `index`th row. */
static inline uint64_t captures_striped(const struct capture_stripes *stripes, uint64_t index) {
    return (index / stripes->length * stripes->readers + stripes->reader) * stripes->length +
           index % stripes->length;
}

/* Reads one reader's stripes of the listed rows, and no others. Fails unless all are there. */
bool captures_read_stripes(const char *folder, const struct binding *binding,
                           const struct listed_shard *files, size_t file_count,
                           const struct capture_stripes *stripes, struct captures *captures,
                           struct error *error);

/* What captures_read would find, with the same messages. */
bool captures_count(const char *folder, const struct binding *binding,
                    struct capture_totals *totals, struct error *error);

/* Its rows alone, without a word; 0 on failure. */
size_t captures_count_quietly(const char *folder, const struct binding *binding);

/* If adapt mode's own shards are very many or hold over `limit` bytes, replaces them with one that
 * has an even sample of at most half of that. No other capture is touched. */
bool captures_condense(const char *folder, const struct binding *binding, uint64_t limit,
                       size_t memory_limit, struct error *error);

/* The shards in set-aside/`fingerprint`, whatever their fields. */
bool captures_count_set_aside(const char *folder, const char *fingerprint,
                              struct capture_totals *totals, struct error *error);

/* The `index`th of `kept` rows out of `total`. One comes from each equal stretch, at an irregular
 * place, so that a period in the rows does not bias the sample. `kept` is below 2^32. */
uint64_t captures_sample(uint64_t index, uint64_t kept, uint64_t total);

#endif
