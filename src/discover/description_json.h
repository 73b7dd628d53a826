/* A description as JSON. docs/discovery.md gives the format. */
#ifndef PHASM_DISCOVER_DESCRIPTION_JSON_H
#define PHASM_DISCOVER_DESCRIPTION_JSON_H

#include "base/json.h"
#include "discover/description.h"

#define DESCRIPTION_FORMAT "phasm-description"
enum {
    DESCRIPTION_VERSION = 1,
    DESCRIPTION_MAX_JSON_BYTES = 1 << 26
};

/* For json_finish, json_save or output_json. */
struct json_writer description_to_json(const struct description *description);

/* Each fills a description that is {0}, which the caller frees whatever the outcome. */
bool description_from_json(const struct json *root, struct description *description,
                           struct error *error);
bool description_read(const char *path, struct description *description, struct error *error);

#endif
