/* The call modes, and the syntax of PHASM_CALL_MODE: `mode`, `name=mode`, or a list of them. */
#ifndef PHASM_BASE_MODES_H
#define PHASM_BASE_MODES_H

#include "base/text.h"

enum {
    MODE_COUNT = PHASM_MODE_SUMMARY + 1
};

const char *mode_name(phasm_mode mode);

struct mode_entry {
    struct span surrogate; /* empty for the entry that covers all others */
    phasm_mode mode;
    bool leaves_csv; /* as two of the published names do */
};

bool modes_check(const char *list, struct error *error);

/* Reads an entry of a checked list and moves past it. False at the end. */
bool modes_next(const char **list, struct mode_entry *entry);

#endif
