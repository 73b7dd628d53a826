/* What the writer and the readers of shards agree on: their names and their fields. */
#ifndef PHASM_STORE_SHARD_FORMAT_H
#define PHASM_STORE_SHARD_FORMAT_H

#include "store/npy.h"
#include "store/shard.h"

#define SHARD_ENDING ".npy"
#define SHARD_EXPENDABLE_ENDING "-adapt" SHARD_ENDING

enum {
    FINGERPRINT_DIGITS = 16
};

struct fingerprint_text {
    char digits[FINGERPRINT_DIGITS + 1];
};
struct fingerprint_text fingerprint_text(uint64_t fingerprint);

/* A name that no other writer is likely to choose. */
struct shard_name {
    char text[128];
};
struct shard_name shard_name_new(uint64_t fingerprint, bool expendable);

/* Whether this is a shard's name: a fingerprint, anything, and SHARD_ENDING. */
bool shard_name_fingerprint(const char *name, uint64_t *fingerprint);

/* Whether the name says when the shard was started, in microseconds since 1970. */
bool shard_name_time(const char *name, uint64_t *time);

/* The header of an empty shard. */
bool shard_header(const struct binding *binding, enum shard_kind kind, struct npy_header *header,
                  struct error *error);

/* The path of the shards of this kind, for the caller to free; null if memory ran out. */
char *shard_folder(const char *folder, enum shard_kind kind, unsigned version);

#endif
