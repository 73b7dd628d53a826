/* What has become known of a model since it was stored. A model's file never changes, so each such
 * fact is an empty file beside it, in models/. */
#ifndef PHASM_STORE_NOTES_H
#define PHASM_STORE_NOTES_H

#include "base/error.h"

/* Its path within the surrogate's folder. */
struct note {
    char name[48];
};

/* A program has pinned the version, so adapting does not remove it. */
struct note note_pinned(unsigned version);

/* The version failed the audits that follow exploring, and answers nothing. */
struct note note_refuted(unsigned version);

/* `phasm import` found the PyTorch file with this digest wrong, so it does not answer unmeasured.
 */
struct note note_refused(const char *digest);

bool note_exists(const char *folder, struct note note);
bool note_write(const char *folder, struct note note, struct error *error);

/* For a number that has just been given to a new model. */
void notes_clear(const char *folder, unsigned version);

#endif
