/* The table of call modes, and the parser of a list of them. */
#include "base/modes.h"

#include <string.h>

/* The name of each mode, then the names that the published design gives it. */
static const char *const names[MODE_COUNT][3] = {
    [PHASM_MODE_ORIGINAL] = {"original", "UseOriginal", "NotSet"},
    [PHASM_MODE_CAPTURE] = {"capture", "DumpTrainingData"},
    [PHASM_MODE_TRAIN] = {"train", "TrainModel"},
    [PHASM_MODE_INFER] = {"infer", "UseModel"},
    [PHASM_MODE_VALIDATE] = {"validate", "DumpValidationData"},
    [PHASM_MODE_SUMMARY] = {"summary", "DumpInputSummary"},
};

const char *mode_name(phasm_mode mode) {
    return names[mode][0];
}

struct raw_entry {
    struct span surrogate;
    struct span mode;
    bool named;
};

static bool split_next(const char **list, struct raw_entry *entry) {
    while (**list) {
        struct span all = span_trimmed(*list, strcspn(*list, ",;"));
        *list += strcspn(*list, ",;");
        *list += **list != '\0';
        const char *equals = memchr(all.start, '=', all.length);
        size_t name_length = equals ? (size_t)(equals - all.start) : 0;
        entry->named = equals != NULL;
        entry->surrogate = span_trimmed(all.start, name_length);
        entry->mode = equals ? span_trimmed(equals + 1, all.length - name_length - 1) : all;
        if (all.length > 0) {
            return true;
        }
    }
    return false;
}

static bool find_mode(struct span word, phasm_mode *mode) {
    for (int i = 0; i < MODE_COUNT; i++) {
        if (span_find(word, names[i], COUNT_OF(names[i])) >= 0) {
            *mode = (phasm_mode)i;
            return true;
        }
    }
    return false;
}

bool modes_check(const char *list, struct error *error) {
    struct raw_entry entry;
    while (split_next(&list, &entry)) {
        phasm_mode mode;
        if (!find_mode(entry.mode, &mode)) {
            return FAIL(
                error, PHASM_ERROR_ARGUMENT,
                "\"%.*s\" is not a mode; use original, capture, train, infer, validate or summary",
                (int)entry.mode.length, entry.mode.start);
        }
        if (entry.named && entry.surrogate.length == 0) {
            return FAIL(error, PHASM_ERROR_ARGUMENT, "put a surrogate's name before the '='");
        }
        struct raw_entry later;
        for (const char *rest = list; split_next(&rest, &later);) {
            if (later.surrogate.length == entry.surrogate.length &&
                memcmp(later.surrogate.start, entry.surrogate.start, entry.surrogate.length) == 0) {
                return FAIL(error, PHASM_ERROR_ARGUMENT,
                            "two modes apply to one surrogate; write a list as infer,name=capture");
            }
        }
    }
    return true;
}

bool modes_next(const char **list, struct mode_entry *entry) {
    struct raw_entry raw;
    if (!split_next(list, &raw)) {
        return false;
    }
    entry->surrogate = raw.surrogate;
    entry->leaves_csv = span_is(raw.mode, names[PHASM_MODE_CAPTURE][1]) ||
                        span_is(raw.mode, names[PHASM_MODE_VALIDATE][1]);
    return find_mode(raw.mode, &entry->mode);
}
