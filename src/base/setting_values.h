/* Parses the kinds of value that settings have. An error says only what to use instead, and a
 * result is left as it was then. */
#ifndef PHASM_BASE_SETTING_VALUES_H
#define PHASM_BASE_SETTING_VALUES_H

#include "base/settings.h"

#define REFUSE_SETTING(advice) FAIL(error, PHASM_ERROR_ARGUMENT, advice)

static inline struct span setting_trimmed(const char *value) {
    return span_trimmed(value, strlen(value));
}

/* A positive number of seconds. */
bool setting_parse_duration(const char *value, double *duration, struct error *error);

bool setting_parse_count(const char *value, uint64_t *count, struct error *error);
bool setting_parse_between(const char *value, uint64_t least, uint64_t most, uint64_t *count,
                           struct error *error);

/* Of bytes, such as 500M. */
bool setting_parse_size(const char *value, uint64_t *size, struct error *error);

/* As 0.005 or 0.5%. The ends, 0 and 1, count only if `closed`. */
bool setting_parse_share(const char *value, bool closed, double *share, struct error *error);

#endif
