/* Decodes characters, gathers them into records, and splits those into cells. */
#include "tables/records.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define REFUSE(...) FAIL(error, PHASM_ERROR_FORMAT, __VA_ARGS__)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

enum {
    DOS_END_OF_FILE = 0x1a,
    LONGEST_CHARACTER = 4,
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATE_BITS = 0x3ff
};

void records_open(struct records *records, FILE *file) {
    *records = (struct records){.file = file};
    records->start_count = fread(records->start, 1, sizeof records->start, file);
    const unsigned char *start = records->start;
    if (records->start_count < 2) {
        return;
    }
    if ((start[0] == 0xff && start[1] == 0xfe) || (start[0] && !start[1])) {
        records->encoding = ENCODING_UTF16_LITTLE;
    } else if ((start[0] == 0xfe && start[1] == 0xff) || (!start[0] && start[1])) {
        records->encoding = ENCODING_UTF16_BIG;
    }
}

void records_free(struct records *records) {
    free(records->text);
}

static int next_byte(struct records *records) {
    return records->start_used < records->start_count ? records->start[records->start_used++]
                                                      : getc_unlocked(records->file);
}

/* Half a unit at the end reads as NUL, which is refused. */
static int next_unit(struct records *records) {
    int first = next_byte(records);
    if (records->encoding == ENCODING_BYTES || first == EOF) {
        return first;
    }
    int second = next_byte(records);
    if (second == EOF) {
        return 0;
    }
    return records->encoding == ENCODING_UTF16_BIG ? first << 8 | second : second << 8 | first;
}

/* Every line ending reads as '\n'. */
static int next_character(struct records *records) {
    int code = next_unit(records);
    if (code == '\n' && records->after_return) {
        code = next_unit(records);
    }
    records->after_return = code == '\r';
    if ((code & ~SURROGATE_BITS) == HIGH_SURROGATES) {
        int low = next_unit(records);
        return (low & ~SURROGATE_BITS) == LOW_SURROGATES
                   ? 0x10000 + ((code & SURROGATE_BITS) << 10 | (low & SURROGATE_BITS))
                   : 0;
    }
    return code == '\r' ? '\n' : code;
}

static size_t put_utf8(char *bytes, unsigned code) {
    size_t length = 1 + (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (size_t i = length - 1; i > 0; i--) {
        bytes[i] = (char)(0x80 + code % 64);
        code /= 64;
    }
    bytes[0] = (char)(length == 1 ? code : 0xff00U >> length | code);
    return length;
}

char *text_as_utf8(const char *text) {
    if (text_is_printable(text)) {
        return strdup(text);
    }
    char *copy = calloc(strlen(text) + 1, 2);
    for (char *end = copy; end && *text; text++) {
        end += put_utf8(end, (unsigned char)*text);
    }
    return copy;
}

static bool make_room(struct records *records, struct error *error) {
    if (records->length + LONGEST_CHARACTER < records->capacity) {
        return true;
    }
    if (records->length >= records->limit) {
        return REFUSE("it is over the limit of %zu bytes, or opens a quote that is not closed",
                      records->limit);
    }
    size_t capacity = 2 * records->capacity + 256;
    capacity = capacity < records->limit ? capacity : records->limit + LONGEST_CHARACTER;
    char *text = realloc(records->text, capacity);
    if (!text) {
        return FAIL_MEMORY(error);
    }
    records->text = text;
    records->capacity = capacity;
    return true;
}

static void append(struct records *records, int code) {
    if (records->encoding == ENCODING_BYTES) {
        records->text[records->length++] = (char)code;
    } else {
        records->length += put_utf8(records->text + records->length, (unsigned)code);
    }
    if (records->length == strlen(BYTE_ORDER_MARK) &&
        memcmp(records->text, BYTE_ORDER_MARK, records->length) == 0) {
        records->length = 0;
    }
}

const char *record_comment(const char *text) {
    text += strspn(text, " ");
    size_t marks = strspn(text, text[0] == '/' && text[1] == '/' ? "/" : "#%!");
    return marks > 0 ? text + marks : NULL;
}

/* Whether a quote here would open a cell, or be the second of a doubled one. */
static bool quote_opens(struct records *records, size_t closed_at, bool is_comment) {
    size_t end = records->length;
    while (end > 0 && records->text[end - 1] == ' ' && records->separator != ' ') {
        end--;
    }
    if (end == 0 || records->length == closed_at) {
        return true;
    }
    char before = records->text[end - 1];
    return !is_comment &&
           (records->separator ? before == records->separator : strchr(SEPARATORS, before) != NULL);
}

bool records_next(struct records *records, bool *found, struct error *error) {
    records->length = 0;
    records->line = records->lines_read + 1;
    bool quoted = false;
    bool is_comment = false;
    size_t closed_at = 0;
    int code = 0;
    while (make_room(records, error)) {
        code = next_character(records);
        records->lines_read += code == '\n';
        if (code == 0) {
            return REFUSE("this is not text in UTF-8 or UTF-16; give a CSV, .npy or HDF5 file");
        }
        if (code == EOF || (code == '\n' && !quoted)) {
            records->length -= records->length > 0 && code == EOF &&
                               records->text[records->length - 1] == DOS_END_OF_FILE;
            records->text[records->length] = '\0';
            *found = code != EOF || records->length > 0;
            return ferror(records->file) ? FAIL_ERRNO(error, "it cannot be read")
                                         : !quoted || REFUSE("it opens a quote that is not closed");
        }
        if (code == '"' && !quoted && closed_at == 0) {
            records->text[records->length] = '\0';
            is_comment = record_comment(records->text) != NULL;
        }
        if (code == '"') {
            quoted = !quoted && quote_opens(records, closed_at, is_comment);
            closed_at = quoted ? closed_at : records->length + 1;
        }
        append(records, code);
    }
    return false;
}

/* ---- Cells ---------------------------------------------------------------------------------- */

static size_t blank_length(const char *text, char separator) {
    if (*text == ' ' || (*text == '\t' && separator != '\t')) {
        return 1;
    }
    return text[0] == NO_BREAK_SPACE[0] && text[1] == NO_BREAK_SPACE[1] ? 2 : 0;
}

static const char *skip_blanks(const char *text, char separator) {
    for (size_t length = 1; length > 0; text += length) {
        length = blank_length(text, separator);
    }
    return text;
}

static bool ends_cell(char c, char separator) {
    return c == '\0' || c == separator || (c == '\t' && separator == ' ');
}

/* These copy one cell to `*end`, and return what follows it; null if it is malformed. */
static const char *copy_quoted(const char *text, char separator, char **end) {
    for (text++; *text && (*text != '"' || text[1] == '"'); text += 1 + (*text == '"')) {
        *(*end)++ = *text;
    }
    if (!*text++) {
        return NULL;
    }
    text = separator == ' ' ? text : skip_blanks(text, separator);
    return ends_cell(*text, separator) ? text : NULL;
}

static const char *copy_bare(const char *text, char separator, char **end) {
    char *next = *end;
    while (!ends_cell(*text, separator)) {
        size_t blank = blank_length(text, separator);
        size_t index = *text == '[' ? 1 + strspn(text + 1, "0123456789, ") : 0;
        size_t length = blank > 0 ? blank : index > 0 && text[index] == ']' ? index : 1;
        memcpy(next, text, length);
        next += length;
        text += length;
        *end = blank > 0 ? *end : next;
    }
    return text;
}

static bool reserve_cells(struct cells *cells, size_t length) {
    if (length >= cells->text_capacity) {
        free(cells->text);
        cells->text = malloc(2 * length + 1);
        cells->text_capacity = cells->text ? 2 * length + 1 : 0;
    }
    if (cells->count == cells->item_capacity) {
        size_t capacity = 2 * cells->item_capacity + 16;
        char **items = realloc(cells->items, capacity * sizeof *items);
        if (!items) {
            return false;
        }
        cells->items = items;
        cells->item_capacity = capacity;
    }
    return cells->text != NULL;
}

bool cells_split(struct cells *cells, const char *text, char separator, struct error *error) {
    size_t length = strlen(text);
    cells->count = cells->filled = 0;
    for (size_t used = 0; reserve_cells(cells, length); text++) {
        text = skip_blanks(text, separator);
        char *cell = cells->text + used;
        char *end = cell;
        text = (*text == '"' ? copy_quoted : copy_bare)(text, separator, &end);
        if (!text) {
            return REFUSE("the quotes of column %zu do not enclose all of it", cells->count + 1);
        }
        *end = '\0';
        used += (size_t)(end - cell) + 1;
        cells->items[cells->count++] = cell;
        cells->filled = end > cell ? cells->count : cells->filled;
        if (!*(separator == ' ' ? skip_blanks(text, separator) : text)) {
            return true;
        }
    }
    return FAIL_MEMORY(error);
}

void cells_free(struct cells *cells) {
    free(cells->items);
    free(cells->text);
}
