/* Reads and writes models/current.json. */
#include "store/choice.h"

#include "base/files.h"
#include "base/json.h"
#include "base/settings.h"
#include "base/text.h"
#include "store/folder.h"

#include <stdlib.h>

#define CHOICE_FILE FOLDER_MODELS "/current.json"
#define CHOICE_FORMAT "phasm-current"

enum {
    CHOICE_VERSION = 1,
    MOST_CHOICE_BYTES = 1 << 16
};

static bool read_version(struct json at, unsigned least, unsigned *version, struct error *error) {
    int64_t number = 0;
    if (!json_integer(at, &number, error)) {
        return false;
    }
    *version = (unsigned)number;
    return (number >= least && number <= SETTINGS_LAST_VERSION) ||
           FAIL_JSON(&at, error, "must be from %u to %d", least, SETTINGS_LAST_VERSION);
}

static bool parse(const char *text, size_t size, struct choice *choice, struct error *error) {
    static const char *const keys[] = {"format", "version", "model", "newest", NULL};
    cJSON *document = json_parse(text, size, error);
    struct json root = {.value = document};
    bool parsed = document && json_check_format(&root, CHOICE_FORMAT, CHOICE_VERSION, error) &&
                  json_check_object(&root, keys, error) &&
                  read_version(json_member(&root, "model"), 1, &choice->model, error) &&
                  read_version(json_member(&root, "newest"), choice->model, &choice->newest, error);
    json_free(document);
    return parsed;
}

bool choice_read(const char *folder, struct choice *choice, struct error *error) {
    *choice = (struct choice){0};
    if (!name_exists(folder, CHOICE_FILE)) {
        return true;
    }
    char *path = text_format("%s/" CHOICE_FILE, folder);
    size_t size = 0;
    char *text =
        path || FAIL_MEMORY(error) ? file_read(path, MOST_CHOICE_BYTES, &size, error) : NULL;
    bool read = text && parse(text, size, choice, error);
    if (text && !read && error->result != PHASM_ERROR_MEMORY) {
        struct error cause = *error;
        error_set(error, cause.result, "%s: %s; remove it, or choose a version with `phasm use`",
                  path, cause.text);
        *choice = (struct choice){0};
    }
    free(text);
    free(path);
    return read;
}

bool choice_write(const char *folder, const struct choice *choice, struct error *error) {
    struct json_writer writer = json_start_format(CHOICE_FORMAT, CHOICE_VERSION);
    json_add_integer(&writer, writer.root, "model", choice->model);
    json_add_integer(&writer, writer.root, "newest", choice->newest);
    char *path = text_format("%s/" CHOICE_FILE, folder);
    bool written = json_save(&writer, path, error);
    free(path);
    return written;
}
