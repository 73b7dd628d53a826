/* Names, finds and makes the notes on models. */
#include "store/notes.h"

#include "base/files.h"
#include "base/text.h"
#include "store/folder.h"

#include <stdio.h>
#include <stdlib.h>

static struct note note_on(unsigned version, const char *fact) {
    struct note note;
    snprintf(note.name, sizeof note.name, FOLDER_MODELS "/%u.%s", version, fact);
    return note;
}

struct note note_pinned(unsigned version) {
    return note_on(version, "pinned");
}

struct note note_refuted(unsigned version) {
    return note_on(version, "refuted");
}

struct note note_refused(const char *digest) {
    struct note note;
    snprintf(note.name, sizeof note.name, FOLDER_MODELS "/%.16s.refused", digest);
    return note;
}

bool note_exists(const char *folder, struct note note) {
    return name_exists(folder, note.name);
}

bool note_write(const char *folder, struct note note, struct error *error) {
    char *models = text_format("%s/" FOLDER_MODELS, folder);
    char *path = text_format("%s/%s", folder, note.name);
    bool written = note_exists(folder, note) ||
                   (((models && path) || FAIL_MEMORY(error)) && folder_make(models, error) &&
                    file_replace(path, "", 0, error));
    free(models);
    free(path);
    return written;
}

void notes_clear(const char *folder, unsigned version) {
    name_remove(folder, note_pinned(version).name);
    name_remove(folder, note_refuted(version).name);
}
