/* The names in a folder. */
#ifndef PHASM_STORE_NAMES_H
#define PHASM_STORE_NAMES_H

#include "base/error.h"

struct names {
    char **items;
    size_t count;
};

/* Sorted by their bytes, without those that start with a dot. A missing folder is an empty one.
 * After a failure there is nothing to free. */
bool names_list(const char *folder, struct names *names, struct error *error);

/* The same for `folder`/`part`. */
bool names_list_in(const char *folder, const char *part, struct names *names, struct error *error);

void names_free(struct names *names);

bool name_ends_with(const char *name, const char *ending);

/* Whether `folder`/`name` exists. */
bool name_exists(const char *folder, const char *name);

/* Removes that file, if it can. */
void name_remove(const char *folder, const char *name);

#endif
