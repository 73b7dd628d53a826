/* Growing strings, and numbers as text whatever the host's locale. */
#ifndef PHASM_BASE_TEXT_H
#define PHASM_BASE_TEXT_H

#include "base/error.h"

#include <locale.h>
#include <stdint.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Start from {0}. A failed allocation sticks, so only text_take needs checking. */
struct text {
    char *data;
    size_t length;
    size_t capacity;
    bool failed;
};

PRINTF_LIKE(2) void text_append(struct text *text, const char *format, ...);

/* The string, for the caller to free, or null if memory ran out. */
char *text_take(struct text *text);

/* A new string, for the caller to free, or null if memory ran out. */
PRINTF_LIKE(1) char *text_format(const char *format, ...);

/* A piece of a longer string. */
struct span {
    const char *start;
    size_t length;
};

static inline struct span span_of(const char *string) {
    return (struct span){string, strlen(string)};
}

struct span span_trimmed(const char *start, size_t length);

/* Ignores the case of ASCII letters, in any locale. */
bool span_is(struct span span, const char *word);

/* The index of the word in `words`, by span_is, or -1. Null words are passed over. */
int span_find(struct span span, const char *const *words, size_t count);

bool text_starts_with(const char *string, const char *start);
bool text_starts_with_any(const char *string, const char *const *starts, size_t count);

/* The string, or null if it is null or all white space. */
const char *text_unless_blank(const char *string);

/* Goes on from an earlier hash, so that several strings can make one. */
uint64_t text_hash(uint64_t hash, const char *string);

/* Whether the string is UTF-8 without control characters. */
bool text_is_printable(const char *string);

/* Between these two, this thread alone prints and parses as the "C" locale does. */
locale_t c_locale_enter(void);
void c_locale_leave(locale_t previous);

/* The shortest digits that read back as the same double. Use it as number_text(x).digits. */
struct number_text {
    char digits[32];
};
struct number_text number_text(double value);

/* Reads a number from the start of the string. Returns what follows it, or null if there is none.
 */
const char *number_parse(const char *string, double *value);

#endif
