/* The call modes, and the syntax of PHASM_CALL_MODE: `mode`, `name=mode`, or a list of them. */
#ifndef PHASM_BASE_MODES_H
#define PHASM_BASE_MODES_H

#include "base/text.h"

enum {
    MODE_COUNT = PHASM_MODE_ADAPT + 1
};

const char *mode_name(phasm_mode mode);

struct mode_entry {
    phasm_mode mode;
    bool leaves_csv; /* as two of the published names do */
};

bool modes_check(const char *list, struct error *error);

/* What a checked list gives a surrogate. If nothing, it is PHASM_MODE_ORIGINAL. */
bool modes_find(const char *list, const char *surrogate, struct mode_entry *entry);

/* Whether it gives any surrogate a mode that leaves work for the end of the run. */
bool modes_leave_work(const char *list);

#endif
