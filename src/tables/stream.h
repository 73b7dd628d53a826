/* Every row of a set of shards, oldest first, a chunk at a time. */
#ifndef PHASM_TABLES_STREAM_H
#define PHASM_TABLES_STREAM_H

#include "tables/layout.h"

/* Rows that are appended after it was opened are not part of it. */
struct stream {
    struct layout layout;
    struct stream_file *files;
    size_t file_count;
    uint64_t rows;
    size_t chunk_rows;
    bool has_aliasing; /* some row's code is not zero */
};

/* A message names each file that is passed over or cut short. Close it in any case. */
bool stream_open(struct stream *stream, const char *folder, const struct binding *binding,
                 enum shard_kind kind, unsigned version, struct error *error);
void stream_close(struct stream *stream);

typedef bool stream_visitor(void *context, const char *rows, size_t count, struct error *error);
bool stream_visit(const struct stream *stream, stream_visitor *visit, void *context,
                  struct error *error);

#endif
