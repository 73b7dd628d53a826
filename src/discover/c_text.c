/* Checks, quotes and breaks into lines. */
#include "discover/c_text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE_WIDTH = 100,
    CONTINUATION = 4
};

static bool is_letter(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c > 0x7f;
}

bool c_is_identifier(const char *name) {
    const char *end = name;
    while (is_letter(*end)) {
        end++;
    }
    return end > name && !*end && !isdigit((unsigned char)*name);
}

bool c_is_type(const char *spelling) {
    int depth = 0;
    for (const char *c = spelling; c && *c; c++) {
        depth += (*c == '(') - (*c == ')');
        if (*c == '[') {
            c += 1 + strspn(c + 1, "0123456789");
            if (*c != ']') {
                return false;
            }
        } else if (depth < 0 ||
                   !(is_letter(*c) || strchr(" *()", *c) || (depth > 0 && strchr(",.", *c)))) {
            return false;
        }
    }
    return spelling && is_letter(*spelling) && depth == 0;
}

const char *without_const(const char *spelling) {
    bool is_const = text_starts_with(spelling, "const ") && !strchr(spelling, '*');
    return is_const ? spelling + strlen("const ") : spelling;
}

const char *c_declare(struct arena *arena, const char *spelling, const char *name) {
    size_t before = strcspn(spelling, "([");
    if (strncmp(spelling + before, "(*)", strlen("(*)")) == 0) {
        before += strlen("(*");
    } else if (spelling[before] == '(') {
        return arena_format(arena, "__typeof__(%s) %s", spelling, name);
    }
    const char *gap = before > 0 && is_letter(spelling[before - 1]) ? " " : "";
    return arena_format(arena, "%.*s%s%s%s", (int)before, spelling, gap, name, spelling + before);
}

static bool is_control(char c) {
    return (unsigned char)c < ' ' || c == 0x7f;
}

const char *c_string(struct arena *arena, const char *text) {
    char *quoted = ARENA_NEW(arena, char, strlen(text) * strlen("\\000") + sizeof "\"\"");
    char *end = quoted;
    *end++ = '"';
    for (const char *c = text; *c; c++) {
        if (is_control(*c) || strchr("\"\\?", *c)) { /* two question marks start a trigraph */
            end += snprintf(end, sizeof "\\000", "\\%03o", (unsigned char)*c);
        } else {
            *end++ = *c;
        }
    }
    *end = '"';
    return quoted;
}

const char *plain_text(struct arena *arena, const char *text) {
    char *plain = arena_copy(arena, text, strlen(text) + 1, 1);
    for (char *c = plain; *c; c++) {
        if (is_control(*c)) {
            *c = '?';
        }
    }
    return plain;
}

/* The length of the piece that fits, which ends at a space; or of all, if none does. */
static size_t piece_length(const char *text, size_t room, bool is_code) {
    size_t best = 0;
    bool is_quoted = false;
    size_t i = 0;
    for (; text[i] && (i <= room || !best); i++) {
        is_quoted ^= is_code && text[i] == '"';
        if (i > 0 && text[i] == ' ' && !is_quoted &&
            (!is_code || text[i - 1] == ',' || text[i + 1] == '&')) {
            best = i;
        }
    }
    return i <= room || !best ? strlen(text) : best;
}

static void add_broken(struct text *code, const char *text, const char *margin, int indent,
                       bool is_code) {
    for (int next = indent; *text; next = indent + (is_code ? CONTINUATION : 0)) {
        size_t length = piece_length(text, PAGE_WIDTH - strlen(margin) - (size_t)next, is_code);
        text_append(code, "%s%*s%.*s\n", margin, next, "", (int)length, text);
        text += length + (text[length] == ' ');
    }
}

__attribute__((format(printf, 2, 0))) static char *format_for(struct text *code, const char *format,
                                                              va_list arguments) {
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0) {
        code->failed = true;
        return NULL;
    }
    return text;
}

void c_line(struct text *code, int indent, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_for(code, format, arguments);
    va_end(arguments);
    add_broken(code, text ? text : "", "", indent, true);
    free(text);
}

void c_comment(struct text *code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_for(code, format, arguments);
    va_end(arguments);
    for (char *c = text; c && *c; c++) {
        bool is_delimiter = (c[0] == '*' && c[1] == '/') || (c[0] == '/' && c[1] == '*');
        bool is_trigraph = c[0] == '?' && c[1] == '?';
        if (is_control(*c) || is_delimiter || is_trigraph) {
            *c = '_';
        }
    }
    if (text && *text == ' ') {
        text_append(code, " *\n * %s\n *\n", text);
    } else {
        add_broken(code, text ? text : "", " * ", 0, false);
    }
    free(text);
}
