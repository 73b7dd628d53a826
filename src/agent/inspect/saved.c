/* The assumed binding as a file for the user to edit. A hidden copy of what phasm wrote tells an
 * edit, which is never overwritten, from a change of the program. */
#include "agent/inspect/parts.h"

#include "base/files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SAVED_FILE "assumed.json"

const char *saved_path(struct arena *arena, const char *folder) {
    return arena_format(arena, "%s/" SAVED_FILE, folder);
}

static const char *copy_path(struct arena *arena, const char *folder) {
    return arena_format(arena, "%s/." SAVED_FILE, folder);
}

/* Null if it cannot be read. */
static const char *contents(struct arena *arena, const char *path) {
    struct error ignored;
    size_t size = 0;
    char *text = file_read(path, BINDING_MAX_JSON_BYTES, &size, &ignored);
    const char *kept = text && strlen(text) == size ? arena_string(arena, text) : NULL;
    free(text);
    return kept;
}

static bool is_same(const char *one, const char *other) {
    return one && other && strcmp(one, other) == 0;
}

/* The copy is read first and written last, so that the ranks of a job may do both at once. */
enum saved_state saved_state(struct arena *arena, const char *folder, const char *assumed) {
    const char *copy = contents(arena, copy_path(arena, folder));
    const char *path = saved_path(arena, folder);
    struct stat status;
    if (lstat(path, &status) != 0) {
        return SAVED_UNTOUCHED;
    }
    const char *saved = contents(arena, path);
    if (is_same(saved, assumed) || is_same(saved, copy)) {
        return SAVED_UNTOUCHED;
    }
    return assumed && copy && !is_same(assumed, copy) ? SAVED_OUTDATED : SAVED_EDITED;
}

bool save_assumed(struct arena *arena, const char *folder, const char *assumed,
                  struct error *error) {
    const char *paths[] = {saved_path(arena, folder), copy_path(arena, folder)};
    bool is_saved = folder_make(folder, error);
    for (size_t i = 0; i < 2 && is_saved; i++) {
        is_saved = is_same(contents(arena, paths[i]), assumed) ||
                   file_replace(paths[i], assumed, strlen(assumed), error);
    }
    return is_saved;
}
