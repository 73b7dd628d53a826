/* A setting that can differ by surrogate: `value`, `name=value`, or a list of them. */
#ifndef PHASM_BASE_ENTRIES_H
#define PHASM_BASE_ENTRIES_H

#include "base/text.h"

struct entry {
    struct span surrogate; /* empty for the entry that covers all others */
    struct span value;
    bool named;
};

/* Reads an entry and moves past it. False at the end. */
bool entries_next(const char **list, struct entry *entry);

/* Whether every '=' follows a name, and no name comes twice. `values` and `example` are for the
 * message. */
bool entries_check(const char *list, const char *values, const char *example, struct error *error);

/* The entry that applies to a surrogate, if there is one. */
bool entries_find(const char *list, const char *surrogate, struct entry *found);

#endif
