/* A file that is written under a hidden name, and gets its own only when it is whole. While any
 * exists, a signal that ends the process removes it, so this is for the command alone. */
#ifndef PHASM_TABLES_DRAFT_H
#define PHASM_TABLES_DRAFT_H

#include "base/error.h"

struct draft {
    char *path;
    struct draft *next;
};

/* Makes an empty file beside `destination`. Null on failure. */
struct draft *draft_new(const char *destination, struct error *error);

/* Waits until the contents are on the disk. */
bool draft_sync(const struct draft *draft, struct error *error);

/* Syncs and renames it. It takes the permissions of the file that it replaces. */
bool draft_replace(const struct draft *draft, const char *destination, struct error *error);

/* Removes the hidden name. Accepts null. */
void draft_free(struct draft *draft);

#endif
