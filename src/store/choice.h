/* models/current.json: the version that `phasm use` chose. */
#ifndef PHASM_STORE_CHOICE_H
#define PHASM_STORE_CHOICE_H

#include "base/error.h"

struct choice {
    unsigned model;
    unsigned newest; /* the highest version at the time; any above it came later */
};

/* All zero if there is no such file, and after a failure. */
bool choice_read(const char *folder, struct choice *choice, struct error *error);

bool choice_write(const char *folder, const struct choice *choice, struct error *error);

#endif
