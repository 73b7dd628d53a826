/* Growing strings, and numbers as text whatever the host's locale. */
#include "base/text.h"

#include "base/random.h"

#include <float.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reserve(struct text *text, size_t more) {
    if (text->length + more < text->capacity) {
        return true;
    }
    size_t capacity = 2 * (text->length + more) + 64;
    char *data = realloc(text->data, capacity);
    if (data) {
        text->data = data;
        text->capacity = capacity;
    }
    return data != NULL;
}

__attribute__((format(printf, 2, 0))) static void append(struct text *text, const char *format,
                                                         va_list arguments) {
    locale_t previous = c_locale_enter();
    va_list copy;
    va_copy(copy, arguments);
    int length = vsnprintf(NULL, 0, format, copy);
    va_end(copy);
    text->failed = text->failed || length < 0 || !reserve(text, (size_t)length);
    if (!text->failed) {
        vsnprintf(text->data + text->length, (size_t)length + 1, format, arguments);
        text->length += (size_t)length;
    }
    c_locale_leave(previous);
}

void text_append(struct text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append(text, format, arguments);
    va_end(arguments);
}

char *text_take(struct text *text) {
    text_append(text, "%s", "");
    char *data = text->data;
    if (text->failed) {
        free(data);
        data = NULL;
    }
    *text = (struct text){0};
    return data;
}

char *text_format(const char *format, ...) {
    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    append(&text, format, arguments);
    va_end(arguments);
    return text_take(&text);
}

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static int lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

struct span span_trimmed(const char *start, size_t length) {
    while (length > 0 && is_space(*start)) {
        start++;
        length--;
    }
    while (length > 0 && is_space(start[length - 1])) {
        length--;
    }
    return (struct span){start, length};
}

bool span_is(struct span span, const char *word) {
    size_t i = 0;
    while (i < span.length && word[i] && lower(span.start[i]) == lower(word[i])) {
        i++;
    }
    return i == span.length && !word[i];
}

int span_find(struct span span, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (words[i] && span_is(span, words[i])) {
            return (int)i;
        }
    }
    return -1;
}

bool text_starts_with(const char *string, const char *start) {
    return strncmp(string, start, strlen(start)) == 0;
}

bool text_starts_with_any(const char *string, const char *const *starts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (text_starts_with(string, starts[i])) {
            return true;
        }
    }
    return false;
}

const char *text_unless_blank(const char *string) {
    return string && span_trimmed(string, strlen(string)).length > 0 ? string : NULL;
}

uint64_t text_hash(uint64_t hash, const char *string) {
    for (size_t i = 0, length = strlen(string); i <= length; i++) {
        hash = random_mix(hash + (unsigned char)string[i] + 1);
    }
    return hash;
}

bool text_is_printable(const char *string) {
    static const uint32_t smallest[] = {0x20, 0xa0, 0x800, 0x10000}; /* by continuation bytes */
    for (const unsigned char *byte = (const unsigned char *)string; *byte;) {
        uint32_t code = *byte++;
        int more = (code >= 0xc0) + (code >= 0xe0) + (code >= 0xf0);
        if (code >= 0xf8 || (code >= 0x7f && code < 0xc0)) {
            return false;
        }
        code &= more ? 0x3fU >> more : 0x7fU;
        for (int i = 0; i < more; i++) {
            if ((*byte & 0xc0) != 0x80) {
                return false;
            }
            code = code << 6 | (*byte++ & 0x3fU);
        }
        if (code < smallest[more] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) {
            return false;
        }
    }
    return true;
}

locale_t c_locale_enter(void) {
    locale_t c = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return c ? uselocale(c) : (locale_t)0;
}

void c_locale_leave(locale_t previous) {
    if (previous) {
        freelocale(uselocale(previous));
    }
}

struct number_text number_text(double value) {
    struct number_text text;
    locale_t previous = c_locale_enter();
    for (int precision = DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        snprintf(text.digits, sizeof text.digits, "%.*g", precision, value);
        if (strtod(text.digits, NULL) == value) {
            break;
        }
    }
    c_locale_leave(previous);
    return text;
}

const char *number_parse(const char *string, double *value) {
    char *end = NULL;
    locale_t previous = c_locale_enter();
    *value = strtod(string, &end);
    c_locale_leave(previous);
    return end == string ? NULL : end;
}
