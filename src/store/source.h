/* models/<version>.source.json: where a version was pulled from, which its own file cannot say. */
#ifndef PHASM_STORE_SOURCE_H
#define PHASM_STORE_SOURCE_H

#include "base/json.h"
#include "store/checksum.h"

struct model_source {
    const char *server; /* without credentials */
    const char *name;   /* in its registry */
    unsigned version;   /* there */
    const char *alias;  /* null unless it was asked for by one */
};

/* `digest` is that of the version's file. */
bool source_write(const char *folder, unsigned version, const struct sha256 *digest,
                  const struct model_source *source, struct error *error);

/* The document that `source` points into, for the caller to delete. Null if the version was not
 * pulled, or the record is damaged or is that of an earlier file with this number. */
cJSON *source_read(const char *folder, unsigned version, struct model_source *source);

/* Whether there is a record at all, even one that cannot be read. */
bool source_exists(const char *folder, unsigned version);

/* Adds the members of a source to an object. */
void source_add(struct json_writer *writer, cJSON *object, const struct model_source *source);

#endif
