/* Versions, flags, durations, counts, sizes and shares, from text. */
#include "base/setting_values.h"

#include <math.h>

unsigned settings_parse_version(struct span word) {
    uint64_t version = 0;
    for (size_t i = 0; i < word.length; i++) {
        unsigned digit = (unsigned)(word.start[i] - '0');
        version = 10 * version + digit;
        if (digit > 9 || version > SETTINGS_LAST_VERSION) {
            return 0;
        }
    }
    return (unsigned)version;
}

bool settings_parse_flag(const char *value, bool *flag, struct error *error) {
    static const char *const words[] = {"0", "1", "no", "yes", "false", "true", "off", "on"};
    int index = span_find(setting_trimmed(value), words, COUNT_OF(words));
    if (index < 0) {
        return REFUSE_SETTING("use 0 or 1");
    }
    *flag = index % 2 == 1;
    return true;
}

bool setting_parse_duration(const char *value, double *duration, struct error *error) {
    double seconds = 0;
    const char *rest = number_parse(value, &seconds);
    if (!rest || setting_trimmed(rest).length > 0 || !isfinite(seconds) || seconds <= 0) {
        return REFUSE_SETTING("use a positive number of seconds, such as 90 or 2.5");
    }
    *duration = seconds;
    return true;
}

bool setting_parse_count(const char *value, uint64_t *count, struct error *error) {
    double number = 0;
    const char *rest = number_parse(value, &number);
    if (!rest || setting_trimmed(rest).length > 0 || !isfinite(number) || number < 0 ||
        number >= 0x1p53 || number != floor(number)) {
        return REFUSE_SETTING("use a whole number from 0 to 2^53");
    }
    *count = (uint64_t)number;
    return true;
}

bool setting_parse_between(const char *value, uint64_t least, uint64_t most, uint64_t *count,
                           struct error *error) {
    uint64_t number = 0;
    if (!setting_parse_count(value, &number, error) || number < least || number > most) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "use a whole number from %llu to %llu",
                    (unsigned long long)least, (unsigned long long)most);
    }
    *count = number;
    return true;
}

bool setting_parse_size(const char *value, uint64_t *size, struct error *error) {
    static const char *const units[] = {"",    "B", NULL, "K",   "KB", "KiB", "M",  "MB",
                                        "MiB", "G", "GB", "GiB", "T",  "TB",  "TiB"};
    double number = 0;
    const char *rest = number_parse(value, &number);
    int unit = rest ? span_find(setting_trimmed(rest), units, COUNT_OF(units)) : -1;
    double bytes = unit < 0 || !isfinite(number) ? 0 : ldexp(number, 10 * (unit / 3));
    if (bytes < 1 || bytes > 0x1p60) {
        return REFUSE_SETTING("use a size such as 500M or 20G");
    }
    *size = (uint64_t)bytes;
    return true;
}

bool setting_parse_share(const char *value, bool closed, double *share, struct error *error) {
    double number = 0;
    const char *rest = number_parse(value, &number);
    bool percent = rest && span_is(setting_trimmed(rest), "%");
    number /= percent ? 100 : 1;
    if (!rest || !(percent || setting_trimmed(rest).length == 0) ||
        !(closed ? number >= 0 && number <= 1 : number > 0 && number < 1)) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "use a share %s, such as 0.005 or 0.5%%",
                    closed ? "from 0 to 1" : "between 0 and 1");
    }
    *share = number;
    return true;
}
