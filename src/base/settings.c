/* Reads the settings from the environment and from what the program has set. Takes no lock, so that
 * it works after a fork. */
#include "base/settings.h"

#include "base/entries.h"
#include "base/environment.h"
#include "base/modes.h"
#include "base/setting_table.h"
#include "base/setting_values.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char start_folder[PATH_MAX];

__attribute__((constructor(101))) static void note_start_folder(void) {
    if (!getcwd(start_folder, sizeof start_folder)) {
        strcpy(start_folder, "."); /* NOLINT(*.strcpy) */
    }
}

static const char *_Atomic configured[SETTING_COUNT];

static bool apply(const struct setting *setting, struct settings *settings, const char *value,
                  struct error *error) {
    return setting->parse(settings, value, error) ||
           FAIL_WITHIN(error, "%s=%.200s: ", setting->name, value);
}

static const char *from_environment(const struct setting *setting) {
    return environment_value(setting->name);
}

bool settings_read(struct settings *settings, struct error *error) {
    *settings = setting_defaults;
    settings->job = launch_find(environment_value);
    settings->call_mode_from_environment = environment_value("PHASM_CALL_MODE") != NULL;
    bool valid = true;
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const char *values[] = {configured[i], from_environment(&setting_table[i])};
        for (size_t k = 0; k < COUNT_OF(values); k++) {
            struct error later;
            if (values[k] &&
                !apply(&setting_table[i], settings, values[k], valid ? error : &later)) {
                valid = false;
            }
        }
    }
    return valid;
}

static const struct setting *find(const char *name, struct error *error) {
    for (size_t i = 0; name && i < SETTING_COUNT; i++) {
        if (span_is(setting_trimmed(name), setting_table[i].name)) {
            return &setting_table[i];
        }
    }
    error_set(error, PHASM_ERROR_ARGUMENT, "there is no setting \"%.200s\"", name ? name : "");
    return NULL;
}

/* A copy that is never freed, since another thread may be reading the value that it replaces. */
static const char *keep(const char *value) {
    struct kept {
        struct kept *next;
        char value[];
    };
    static struct kept *_Atomic all;
    for (const struct kept *kept = all; kept; kept = kept->next) {
        if (strcmp(kept->value, value) == 0) {
            return kept->value;
        }
    }
    struct kept *kept = malloc(sizeof *kept + strlen(value) + 1);
    if (!kept) {
        return NULL;
    }
    memcpy(kept->value, value, strlen(value) + 1);
    kept->next = all;
    while (!atomic_compare_exchange_weak(&all, &kept->next, kept)) {
    }
    return kept->value;
}

static const char *keep_folder(const char *path) {
    char here[PATH_MAX];
    if (path[0] == '/' || !getcwd(here, sizeof here)) {
        return keep(path);
    }
    char *absolute = text_format("%s/%s", here, path);
    const char *kept = absolute ? keep(absolute) : NULL;
    free(absolute);
    return kept;
}

bool settings_set(const char *name, const char *value, struct error *error) {
    const struct setting *setting = find(name, error);
    struct settings trial = setting_defaults;
    value = text_unless_blank(value);
    if (!setting || (value && !apply(setting, &trial, value, error))) {
        return false;
    }
    if (value) {
        value = strcmp(setting->name, "PHASM_DIR") == 0 ? keep_folder(value) : keep(value);
        if (!value) {
            return FAIL_MEMORY(error);
        }
    }
    configured[setting - setting_table] = value;
    return !value || !from_environment(setting) ||
           FAIL(error, PHASM_ERROR_OVERRIDDEN, "the environment sets %s", setting->name);
}

bool settings_override(struct settings *settings, const char *name, const char *value,
                       struct error *error) {
    const struct setting *setting = find(name, error);
    return setting && (text_unless_blank(value) ? setting->parse(settings, value, error)
                                                : REFUSE_SETTING("the value is empty"));
}

bool settings_mode(const struct settings *settings, const char *surrogate, phasm_mode *mode) {
    struct mode_entry entry;
    bool found = modes_find(settings->call_mode, surrogate, &entry);
    *mode = entry.mode;
    return found;
}

bool settings_leave_csv(const struct settings *settings, const char *surrogate) {
    struct mode_entry entry;
    return modes_find(settings->call_mode, surrogate, &entry) && entry.leaves_csv;
}

bool settings_pin(const struct settings *settings, const char *surrogate, unsigned *version,
                  struct error *error) {
    struct entry entry;
    const char *list = settings->model_version;
    *version =
        list && entries_find(list, surrogate, &entry) ? settings_parse_version(entry.value) : 0;
    return list ||
           REFUSE_SETTING("PHASM_MODEL_VERSION does not say which model to use; correct it");
}

const char *settings_start_folder(void) {
    return start_folder;
}

char *settings_absolute(const char *path) {
    return path[0] == '/' ? strdup(path) : text_format("%s/%s", start_folder, path);
}

char *settings_folder(const struct settings *settings) {
    return settings_absolute(settings->directory);
}
