/* Writes one capture shard: a .npy file that only grows, and that NumPy opens at any moment. */
#ifndef PHASM_STORE_SHARD_H
#define PHASM_STORE_SHARD_H

#include "optics/binding.h"

enum shard_kind {
    SHARD_PLAIN,      /* captured calls whose buffers were apart: rows without the aliasing code */
    SHARD_ALIASED,    /* other captured calls: whole rows */
    SHARD_HELD_OUT,   /* whole rows that a model was judged on, and never trained on */
    SHARD_VALIDATION, /* a whole row, then a model's outputs for it, then a shard_verdict */
    SHARD_KIND_COUNT
};

struct shard_verdict {
    float score;       /* of the guard; infinite if the network did not run */
    uint32_t fallback; /* 0 if the model would have answered, else a phasm_counter */
};

size_t shard_row_bytes(const struct binding *binding, enum shard_kind kind);

struct shard; /* for one thread at a time */

/* Touches no file. `version` is that of the model, for the kinds that concern one. */
struct shard *shard_new(const char *folder, const struct binding *binding, enum shard_kind kind,
                        unsigned version, struct error *error);

/* Before the first append: marks its files as adapt mode's, which captures_condense may thin. */
void shard_make_expendable(struct shard *shard);

/* Appends rows, to a file under a new name the first time, or if the file has gone. Holds no
 * descriptor afterwards. Refuses to take the last of the disk's free space. After a failure the
 * earlier rows are intact. */
bool shard_append(struct shard *shard, const void *rows, size_t count, struct error *error);

/* The same, having removed what an earlier model of this version left. For held-out rows alone,
 * which are copies. */
bool shard_replace_all(struct shard *shard, const void *rows, size_t count, struct error *error);

/* Makes the next append start a new file, as the child of a fork must. Async-signal-safe. */
void shard_restart(struct shard *shard);

/* Accepts null. */
void shard_free(struct shard *shard);

#endif
