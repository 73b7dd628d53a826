/* Reads and writes the record of a pull. */
#include "store/source.h"

#include "base/files.h"
#include "base/settings.h"
#include "store/folder.h"
#include "store/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SOURCE_NAME FOLDER_MODELS "/%u.source.json"
#define SOURCE_PATH "%s/" SOURCE_NAME
#define SOURCE_FORMAT "phasm-source"

enum {
    SOURCE_VERSION = 1,
    MOST_SOURCE_BYTES = 1 << 16
};

void source_add(struct json_writer *writer, cJSON *object, const struct model_source *source) {
    json_add_string(writer, object, "server", source->server);
    json_add_string(writer, object, "registered_name", source->name);
    json_add_integer(writer, object, "registered_version", source->version);
    if (source->alias) {
        json_add_string(writer, object, "alias", source->alias);
    }
}

bool source_write(const char *folder, unsigned version, const struct sha256 *digest,
                  const struct model_source *source, struct error *error) {
    struct json_writer writer = json_start_format(SOURCE_FORMAT, SOURCE_VERSION);
    json_add_string(&writer, writer.root, "sha256", digest->digits);
    source_add(&writer, writer.root, source);
    char *path = text_format(SOURCE_PATH, folder, version);
    bool written = json_save(&writer, path, error);
    free(path);
    return written;
}

bool source_exists(const char *folder, unsigned version) {
    char name[48];
    snprintf(name, sizeof name, SOURCE_NAME, version);
    return name_exists(folder, name);
}

static bool has_digest(const char *folder, unsigned version, const char *digest) {
    struct error unused;
    size_t size = 0;
    char *bytes = digest ? model_read_bytes(folder, version, &size, &unused) : NULL;
    bool same = bytes && strcmp(checksum_sha256(bytes, size).digits, digest) == 0;
    free(bytes);
    return same;
}

static const char *printable_in(const cJSON *object, const char *key) {
    const char *text = json_text_in(object, key);
    return text && text_is_printable(text) ? text : NULL;
}

cJSON *source_read(const char *folder, unsigned version, struct model_source *source) {
    struct error unused;
    size_t size = 0;
    char *path = text_format(SOURCE_PATH, folder, version);
    char *text = path ? file_read(path, MOST_SOURCE_BYTES, &size, &unused) : NULL;
    cJSON *document = text ? json_parse(text, size, &unused) : NULL;
    free(text);
    free(path);
    struct json root = {.value = document};
    size_t number = 0;
    bool valid = json_check_format(&root, SOURCE_FORMAT, SOURCE_VERSION, &unused) &&
                 json_size(json_member(&root, "registered_version"), &number, &unused) &&
                 number <= SETTINGS_LAST_VERSION;
    *source = (struct model_source){printable_in(document, "server"),
                                    printable_in(document, "registered_name"), (unsigned)number,
                                    printable_in(document, "alias")};
    if (valid && source->server && source->name &&
        has_digest(folder, version, json_text_in(document, "sha256"))) {
        return document;
    }
    json_free(document);
    return NULL;
}
