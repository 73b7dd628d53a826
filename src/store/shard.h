/* Writes one capture shard: a .npy file that only grows, and that NumPy opens at any moment. */
#ifndef PHASM_STORE_SHARD_H
#define PHASM_STORE_SHARD_H

#include "optics/binding.h"

struct shard; /* for one thread at a time */

/* Touches no file. The rows of an aliased shard have binding->row_bytes, ending with the aliasing
 * code; those of any other have binding->value_bytes. The binding must outlive the shard. */
struct shard *shard_new(const char *folder, const struct binding *binding, bool aliased,
                        struct error *error);

/* Appends rows, to a file under a new name the first time, or if the file has gone. Holds no
 * descriptor afterwards. Refuses to take the last of the disk's free space. After a failure the
 * earlier rows are intact. */
bool shard_append(struct shard *shard, const void *rows, size_t count, struct error *error);

/* Makes the next append start a new file, as the child of a fork must. Async-signal-safe. */
void shard_restart(struct shard *shard);

/* Accepts null. */
void shard_free(struct shard *shard);

#endif
