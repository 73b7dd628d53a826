/* The table of call modes, and the parser of a list of them. */
#include "base/modes.h"

#include "base/entries.h"

/* The name of each mode, then the names that the published design gives it. */
static const char *const names[MODE_COUNT][3] = {
    [PHASM_MODE_ORIGINAL] = {"original", "UseOriginal", "NotSet"},
    [PHASM_MODE_CAPTURE] = {"capture", "DumpTrainingData"},
    [PHASM_MODE_TRAIN] = {"train", "TrainModel"},
    [PHASM_MODE_INFER] = {"infer", "UseModel"},
    [PHASM_MODE_VALIDATE] = {"validate", "DumpValidationData"},
    [PHASM_MODE_SUMMARY] = {"summary", "DumpInputSummary"},
    [PHASM_MODE_EXPLORE] = {"explore"},
    [PHASM_MODE_ADAPT] = {"adapt"},
};

const char *mode_name(phasm_mode mode) {
    return names[mode][0];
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
    struct entry entry;
    for (const char *rest = list; entries_next(&rest, &entry);) {
        phasm_mode mode;
        if (!find_mode(entry.value, &mode)) {
            return FAIL(error, PHASM_ERROR_ARGUMENT,
                        "\"%.*s\" is not a mode; use original, capture, train, infer, adapt, "
                        "validate, summary or explore",
                        (int)entry.value.length, entry.value.start);
        }
    }
    return entries_check(list, "modes", "infer,name=capture", error);
}

static bool leaves_csv(struct span name) {
    return span_is(name, names[PHASM_MODE_CAPTURE][1]) ||
           span_is(name, names[PHASM_MODE_VALIDATE][1]);
}

bool modes_leave_work(const char *list) {
    struct entry entry;
    while (entries_next(&list, &entry)) {
        phasm_mode mode;
        if (leaves_csv(entry.value) || (find_mode(entry.value, &mode) &&
                                        (mode == PHASM_MODE_TRAIN || mode == PHASM_MODE_EXPLORE))) {
            return true;
        }
    }
    return false;
}

bool modes_find(const char *list, const char *surrogate, struct mode_entry *entry) {
    *entry = (struct mode_entry){.mode = PHASM_MODE_ORIGINAL};
    struct entry raw;
    if (!entries_find(list, surrogate, &raw)) {
        return false;
    }
    entry->leaves_csv = leaves_csv(raw.value);
    return find_mode(raw.value, &entry->mode);
}
