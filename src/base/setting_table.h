/* The one table of settings, for settings.c alone. */
#ifndef PHASM_BASE_SETTING_TABLE_H
#define PHASM_BASE_SETTING_TABLE_H

#include "base/settings.h"

struct setting {
    const char *name;
    bool (*parse)(struct settings *settings, const char *value, struct error *error);
};

enum {
    SETTING_COUNT = 33
};

/* In the order in which they are applied. */
extern const struct setting *const setting_table;

extern const struct settings setting_defaults;

#endif
