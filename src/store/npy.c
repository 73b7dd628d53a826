/* Prints and parses the Python literal at the head of a .npy file. */
#include "store/npy.h"

#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAGIC "\x93NUMPY"

enum {
    MAGIC_BYTES = sizeof MAGIC - 1,
    LENGTH_OFFSET = MAGIC_BYTES + 2, /* after the major and minor version */
    LONG_PREAMBLE = LENGTH_OFFSET + 4,
    DATA_ALIGNMENT = 64,
    MAX_FIELDS = 3 * BINDING_MAX_VARIABLES + 3, /* of a validation shard */
    MAX_HEADER_BYTES = 1 << 24,
    MAX_ROW_BYTES = 1 << 30,
    LAST_CODE_POINT = 0x10ffff,
};

/* Version 1 has a 16-bit length, and later ones a 32-bit length. */
static size_t preamble_bytes(int major) {
    return major == 1 ? LENGTH_OFFSET + 2 : LONG_PREAMBLE;
}

/* ---- Printing ------------------------------------------------------------------------------- */

/* As ASCII, so that no name can end the string or depend on the header's encoding. */
static void print_name(struct text *text, const char *name) {
    for (const unsigned char *byte = (const unsigned char *)name; *byte;) {
        unsigned code = *byte++;
        int more = (code >= 0xc0) + (code >= 0xe0) + (code >= 0xf0);
        code &= more ? 0x3fU >> more : 0xffU;
        for (; more > 0 && *byte; more--) {
            code = code << 6 | (*byte++ & 0x3fU);
        }
        if (code > 0xffff) {
            text_append(text, "\\U%08x", code);
        } else if (code < ' ' || code > '~') {
            text_append(text, "\\u%04x", code);
        } else {
            text_append(text, "%s%c", code == '\'' || code == '\\' ? "\\" : "", (int)code);
        }
    }
}

static void print_field(struct text *text, const struct npy_field *field) {
    text_append(text, "('");
    print_name(text, field->name);
    text_append(text, "', '%s'", field->type);
    for (size_t axis = 0; axis < field->rank; axis++) {
        text_append(text, "%s%zu,", axis == 0 ? ", (" : " ", field->shape[axis]);
    }
    text_append(text, "%s", field->rank > 0 ? "))" : ")");
}

struct npy_count npy_count(uint64_t rows) {
    struct npy_count count;
    snprintf(count.digits, sizeof count.digits, "%*" PRIu64, NPY_COUNT_DIGITS, rows);
    return count;
}

char *npy_print(struct npy_header *header, size_t *count_offset) {
    /* The count comes first, so that it lies in one disk sector and changes all at once. */
    static const char opening[] = "{'shape': (";
    struct text text = {0};
    text_append(&text, "%s%s,), 'fortran_order': False, 'descr': [", opening,
                npy_count(header->rows).digits);
    for (size_t i = 0; i < header->field_count; i++) {
        text_append(&text, "%s", i > 0 ? ", " : "");
        print_field(&text, &header->fields[i]);
    }
    text_append(&text, "]}");
    size_t length = text.length;
    int major = length + DATA_ALIGNMENT <= UINT16_MAX ? 1 : 2;
    size_t preamble = preamble_bytes(major);
    size_t size = (preamble + length) / DATA_ALIGNMENT * DATA_ALIGNMENT + DATA_ALIGNMENT;
    char *literal = text_take(&text);
    unsigned char *bytes = literal ? malloc(size) : NULL;
    if (bytes) {
        memset(bytes, ' ', size);
        memcpy(bytes, MAGIC, MAGIC_BYTES);
        bytes[MAGIC_BYTES] = (unsigned char)major;
        bytes[MAGIC_BYTES + 1] = 0;
        for (size_t i = LENGTH_OFFSET; i < preamble; i++) {
            bytes[i] = (unsigned char)((size - preamble) >> 8 * (i - LENGTH_OFFSET));
        }
        memcpy(bytes + preamble, literal, length);
        bytes[size - 1] = '\n';
    }
    free(literal);
    header->data_offset = size;
    *count_offset = preamble + strlen(opening);
    return (char *)bytes;
}

struct npy_field_text npy_field_text(const struct npy_field *field) {
    struct npy_field_text result;
    char *end = result.text + sprintf(result.text, "\"%s\" %s", field->name, field->type);
    for (size_t axis = 0; axis < field->rank; axis++) {
        end += sprintf(end, "%s%zu%s", axis == 0 ? " (" : ", ", field->shape[axis],
                       axis + 1 == field->rank ? ")" : "");
    }
    return result;
}

/* ---- Parsing -------------------------------------------------------------------------------- */

struct parser {
    const char *next;      /* in a string that ends with a NUL */
    bool is_utf8;          /* else Latin-1 */
    const char *complaint; /* null if memory ran out */
};

static bool complain(struct parser *parser, const char *complaint) {
    parser->complaint = complaint;
    return false;
}

static void skip_spaces(struct parser *parser) {
    parser->next += strspn(parser->next, " \t\r\n");
}

static bool take(struct parser *parser, const char *token) {
    skip_spaces(parser);
    bool found = text_starts_with(parser->next, token);
    parser->next += found ? strlen(token) : 0;
    return found;
}

/* After an item: whether a comma or `closing` follows. Takes only the comma. */
static bool take_separator(struct parser *parser, char closing) {
    return take(parser, ",") || *parser->next == closing;
}

/* What follows a backslash, as a code point; 0 if repr would not have written it. */
static unsigned long take_escape(struct parser *parser) {
    char kind = *parser->next;
    size_t length = kind == 'x' ? 2 : kind == 'u' ? 4 : kind == 'U' ? 8 : 0;
    if (length == 0) {
        return kind == '\\' || kind == '\'' || kind == '"' ? (unsigned char)*parser->next++ : 0;
    }
    if (strspn(parser->next + 1, "0123456789abcdefABCDEF") < length) {
        return 0;
    }
    char digits[9] = {0};
    memcpy(digits, parser->next + 1, length);
    parser->next += 1 + length;
    return strtoul(digits, NULL, 16);
}

static size_t encode_utf8(unsigned long code, char bytes[4]) {
    static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    size_t more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    bytes[0] = (char)(leads[more] | code >> 6 * more);
    for (size_t i = 1; i <= more; i++) {
        bytes[i] = (char)(0x80 | (code >> 6 * (more - i) & 0x3f));
    }
    return more + 1;
}

static bool take_string(struct parser *parser, char *string, size_t size) {
    if (!take(parser, "'") && !take(parser, "\"")) {
        return false;
    }
    char quote = parser->next[-1];
    size_t used = 0;
    while (*parser->next && *parser->next != quote) {
        char bytes[4] = {*parser->next++};
        bool escaped = bytes[0] == '\\';
        unsigned long code = escaped ? take_escape(parser) : (unsigned char)bytes[0];
        size_t length = escaped || !parser->is_utf8 ? encode_utf8(code, bytes) : 1;
        if (code == 0 || code > LAST_CODE_POINT || used + length >= size) {
            return false;
        }
        memcpy(string + used, bytes, length);
        used += length;
    }
    string[used] = '\0';
    return take(parser, (char[]){quote, '\0'}) && text_is_printable(string);
}

static bool take_shape(struct parser *parser, size_t shape[BINDING_MAX_RANK], size_t *rank) {
    if (!take(parser, "(")) {
        return false;
    }
    for (*rank = 0; !take(parser, ")"); ++*rank) {
        size_t digits = strspn(parser->next, "0123456789");
        if (digits == 0 || digits >= NPY_COUNT_DIGITS || *rank == BINDING_MAX_RANK) {
            return false;
        }
        shape[*rank] = strtoull(parser->next, NULL, 10);
        parser->next += digits;
        if (!take_separator(parser, ')')) {
            return false;
        }
    }
    return true;
}

static bool take_field(struct parser *parser, struct npy_field *field) {
    *field = (struct npy_field){0};
    if (!take(parser, "(") || !take_string(parser, field->name, sizeof field->name) ||
        !take(parser, ",") || !take_string(parser, field->type, sizeof field->type) ||
        !take_separator(parser, ')')) {
        return false;
    }
    return take(parser, ")") || (take_shape(parser, field->shape, &field->rank) &&
                                 take_separator(parser, ')') && take(parser, ")"));
}

static bool add_field_bytes(const struct npy_field *field, size_t *row_bytes) {
    size_t bytes = strlen(field->type) > 2 ? strtoul(field->type + 2, NULL, 10) : 0;
    for (size_t axis = 0; axis < field->rank; axis++) {
        if (__builtin_mul_overflow(bytes, field->shape[axis], &bytes)) {
            return false;
        }
    }
    *row_bytes += bytes;
    return bytes > 0 && bytes <= MAX_ROW_BYTES && *row_bytes <= MAX_ROW_BYTES;
}

static bool take_fields(struct parser *parser, struct npy_header *header) {
    if (!take(parser, "[")) {
        return complain(parser, "it is a plain array, without a field per variable");
    }
    size_t capacity = 0;
    while (!take(parser, "]")) {
        if (header->field_count == MAX_FIELDS) {
            return complain(parser, "it has more fields than a binding can have");
        }
        if (header->field_count == capacity) {
            capacity = 2 * capacity + 8;
            struct npy_field *fields = realloc(header->fields, capacity * sizeof *fields);
            if (!fields) {
                return complain(parser, NULL);
            }
            header->fields = fields;
        }
        struct npy_field *field = &header->fields[header->field_count++];
        if (!take_field(parser, field) || !take_separator(parser, ']')) {
            return false;
        }
        if (!add_field_bytes(field, &header->row_bytes)) {
            return complain(parser, "it has a field of a type or size that no capture has");
        }
    }
    return header->field_count > 0;
}

static bool take_rows(struct parser *parser, struct npy_header *header) {
    size_t shape[BINDING_MAX_RANK] = {0};
    size_t rank = 0;
    if (!take_shape(parser, shape, &rank)) {
        return false;
    }
    header->rows = shape[0];
    return rank == 1 || complain(parser, "it is not an array of rows, with one axis");
}

/* With one axis, both orders are the same. */
static bool take_order(struct parser *parser, struct npy_header *header) {
    (void)header;
    return take(parser, "False") || take(parser, "True");
}

static bool take_header(struct parser *parser, struct npy_header *header) {
    static const char *const keys[] = {"descr", "shape", "fortran_order"};
    static bool (*const takers[])(struct parser *, struct npy_header *) = {take_fields, take_rows,
                                                                           take_order};
    bool seen[COUNT_OF(keys)] = {false};
    bool valid = take(parser, "{");
    for (size_t i = 0; valid && i < COUNT_OF(keys); i++) {
        char key[16];
        int index = take_string(parser, key, sizeof key) && take(parser, ":")
                        ? span_find(span_of(key), keys, COUNT_OF(keys))
                        : -1;
        valid = index >= 0 && !seen[index] && takers[index](parser, header) &&
                take_separator(parser, '}');
        if (valid) {
            seen[index] = true;
        }
    }
    valid = valid && take(parser, "}");
    skip_spaces(parser);
    return valid;
}

bool npy_read_at(int descriptor, void *data, size_t size, off_t offset, struct error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t got = TEMP_FAILURE_RETRY(
            pread(descriptor, (char *)data + done, size - done, offset + (off_t)done));
        if (got <= 0) {
            return got < 0 ? FAIL_ERRNO(error, "it cannot be read")
                           : FAIL(error, PHASM_ERROR_FORMAT, "it is cut short");
        }
        done += (size_t)got;
    }
    return true;
}

static bool read_literal(int descriptor, int major, size_t length, struct npy_header *header,
                         struct error *error) {
    char *literal = calloc(length + 1, 1);
    if (!literal) {
        return FAIL_MEMORY(error);
    }
    struct parser parser = {literal, major == 3, "its header is damaged"};
    bool valid = npy_read_at(descriptor, literal, length, (off_t)preamble_bytes(major), error);
    /* A wrong length would shift every row. Ending on the newline and the alignment rules it out.
     */
    if (valid && !(take_header(&parser, header) && parser.next == literal + length &&
                   literal[length - 1] == '\n' && header->data_offset % 16 == 0)) {
        valid = parser.complaint ? FAIL(error, PHASM_ERROR_FORMAT, "%s", parser.complaint)
                                 : FAIL_MEMORY(error);
    }
    free(literal);
    return valid;
}

bool npy_read(int descriptor, struct npy_header *header, struct error *error) {
    *header = (struct npy_header){0};
    unsigned char preamble[LONG_PREAMBLE];
    if (!npy_read_at(descriptor, preamble, sizeof preamble, 0, error)) {
        return false;
    }
    if (memcmp(preamble, MAGIC, MAGIC_BYTES) != 0) {
        return FAIL(error, PHASM_ERROR_FORMAT, "it is not a .npy file");
    }
    int major = preamble[MAGIC_BYTES];
    if (major < 1 || major > 3 || preamble[MAGIC_BYTES + 1] != 0) {
        return FAIL(error, PHASM_ERROR_FORMAT, "it has .npy version %d.%d, and phasm reads 1 to 3",
                    major, preamble[MAGIC_BYTES + 1]);
    }
    size_t length = 0;
    for (size_t i = preamble_bytes(major); i-- > LENGTH_OFFSET;) {
        length = length << 8 | preamble[i];
    }
    header->data_offset = preamble_bytes(major) + length;
    bool valid = length <= MAX_HEADER_BYTES
                     ? read_literal(descriptor, major, length, header, error)
                     : FAIL(error, PHASM_ERROR_FORMAT,
                            "its header claims %zu bytes, over the limit of %d MiB", length,
                            MAX_HEADER_BYTES >> 20);
    if (!valid) {
        free(header->fields);
        *header = (struct npy_header){0};
    }
    return valid;
}
