/* Splits and checks a list of values by surrogate. */
#include "base/entries.h"

#include <string.h>

bool entries_next(const char **list, struct entry *entry) {
    while (**list) {
        struct span all = span_trimmed(*list, strcspn(*list, ",;"));
        *list += strcspn(*list, ",;");
        *list += **list != '\0';
        const char *equals = memchr(all.start, '=', all.length);
        size_t name_length = equals ? (size_t)(equals - all.start) : 0;
        entry->named = equals != NULL;
        entry->surrogate = span_trimmed(all.start, name_length);
        entry->value = equals ? span_trimmed(equals + 1, all.length - name_length - 1) : all;
        if (all.length > 0) {
            return true;
        }
    }
    return false;
}

bool entries_check(const char *list, const char *values, const char *example, struct error *error) {
    struct entry entry;
    while (entries_next(&list, &entry)) {
        if (entry.named && entry.surrogate.length == 0) {
            return FAIL(error, PHASM_ERROR_ARGUMENT, "put a surrogate's name before the '='");
        }
        struct entry later;
        for (const char *rest = list; entries_next(&rest, &later);) {
            if (later.surrogate.length == entry.surrogate.length &&
                memcmp(later.surrogate.start, entry.surrogate.start, entry.surrogate.length) == 0) {
                return FAIL(error, PHASM_ERROR_ARGUMENT,
                            "two %s apply to one surrogate; write a list as %s", values, example);
            }
        }
    }
    return true;
}

bool entries_find(const char *list, const char *surrogate, struct entry *found) {
    bool any = false;
    struct entry entry;
    while (entries_next(&list, &entry)) {
        if (span_is(entry.surrogate, surrogate) || (entry.surrogate.length == 0 && !any)) {
            *found = entry;
            any = true;
        }
    }
    return any;
}
