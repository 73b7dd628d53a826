/* Gives a finished file its public name, which only one of any number of writers can win. */
#ifndef PHASM_STORE_CLAIM_H
#define PHASM_STORE_CLAIM_H

#include "base/error.h"

enum claim {
    CLAIM_WON, /* the file is now `folder`/`name`, and `temporary` is gone */
    CLAIM_TAKEN,
    CLAIM_FAILED
};

/* Never replaces a file, and never shows a partial one. `temporary` is a path in `folder`. */
enum claim claim_name(const char *temporary, const char *folder, const char *name,
                      struct error *error);

#endif
