/* Prints values, reads them as C, Fortran, Python and spreadsheets write them, and casts them. */
#include "tables/values.h"

#include "base/text.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define NAN_OPENING "nan(0x"
#define UNICODE_MINUS "\xe2\x88\x92"
#define REFUSE(...) FAIL(error, PHASM_ERROR_FORMAT, __VA_ARGS__)

enum {
    MOST_CHARACTERS = 1100, /* room for every digit of the smallest double */
    GROUP_DIGITS = 3
};

const char *const mark_names[MARK_COUNT] = {"point", "comma"};

/* ---- Between types -------------------------------------------------------------------------- */

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold every 64-bit integer");

static long double load(phasm_type type, const void *bytes) {
    if (type == PHASM_LONG_DOUBLE) {
        long double value;
        memcpy(&value, bytes, sizeof value);
        return value;
    }
    if (!type_is_integer(type)) {
        return (long double)type_load(type, bytes);
    }
    int64_t value = type_load_integer(type, bytes);
    return type == PHASM_UINT64 ? (long double)(uint64_t)value : (long double)value;
}

static bool store_whole(struct target target, long double value) {
    bool is_signed = target.type >= PHASM_INT8 && target.type <= PHASM_INT64;
    int bits = target.type == PHASM_BOOL ? 1 : 8 * (int)type_size(target.type) - is_signed;
    long double end = ldexpl(1, bits);
    if (!(value >= (is_signed ? -end : 0) && value < end) || value != truncl(value)) {
        return false;
    }
    type_store_integer(target.type, target.bytes,
                       is_signed ? (int64_t)value : (int64_t)(uint64_t)value);
    return true;
}

static bool store(struct target target, long double value) {
    switch (target.type) {
    case PHASM_FLOAT:
        memcpy(target.bytes, &(float){(float)value}, sizeof(float));
        return isfinite((float)value) || !isfinite(value);
    case PHASM_DOUBLE:
        memcpy(target.bytes, &(double){(double)value}, sizeof(double));
        return isfinite((double)value) || !isfinite(value);
    case PHASM_LONG_DOUBLE:
        memcpy(target.bytes, &value, type_value_bytes(target.type));
        return true;
    default:
        return store_whole(target, value);
    }
}

static bool refuse_unfit(const char *text, phasm_type type, struct error *error) {
    return REFUSE("%.60s does not fit the type %s; correct the value or the binding", text,
                  type_names[type]);
}

static struct target part_of(struct target target, size_t part) {
    phasm_type type = type_of_part(target.type);
    return (struct target){type, target.bytes + part * type_size(type)};
}

bool value_cast(struct target target, phasm_type type, const void *bytes, struct error *error) {
    phasm_type from = type_of_part(type);
    for (size_t part = 0; part < type_parts(type); part++) {
        const char *source = (const char *)bytes + part * type_size(from);
        if (part >= type_parts(target.type)) {
            return load(from, source) == 0 ||
                   REFUSE("it has an imaginary part, and the type is %s", type_names[target.type]);
        }
        struct target place = part_of(target, part);
        if (place.type == from && from != PHASM_BOOL) {
            memcpy(place.bytes, source, type_value_bytes(from));
        } else if (!store(place, load(from, source))) {
            return refuse_unfit(value_text(from, source).digits, place.type, error);
        }
    }
    return true;
}

/* ---- Printing ------------------------------------------------------------------------------- */

/* Where the `index`th byte, counted from the most significant, lies. */
static size_t byte_place(size_t index, size_t size) {
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? size - 1 - index : index;
}

/* Straight to the type, since rounding twice can miss the nearest value. */
static long double read_rounded(phasm_type type, const char *text, char **end) {
    return type == PHASM_FLOAT    ? (long double)strtof(text, end)
           : type == PHASM_DOUBLE ? (long double)strtod(text, end)
                                  : strtold(text, end);
}

static struct value_text nan_text(phasm_type type, const unsigned char *bytes) {
    static const struct value_text usual[] = {{"nan"}, {"-nan"}};
    size_t size = type_value_bytes(type);
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        char plain[sizeof(long double)];
        store((struct target){type, plain}, strtold(usual[i].digits, NULL));
        if (memcmp(plain, bytes, size) == 0) {
            return usual[i];
        }
    }
    struct value_text text = {NAN_OPENING};
    char *end = text.digits + strlen(NAN_OPENING);
    for (size_t i = 0; i < size; i++) {
        end += sprintf(end, "%02x", bytes[byte_place(i, size)]);
    }
    *end = ')';
    return text;
}

struct value_text value_text(phasm_type type, const void *bytes) {
    static const int precisions[][2] = {
        {FLT_DIG, FLT_DECIMAL_DIG}, {DBL_DIG, DBL_DECIMAL_DIG}, {LDBL_DIG, LDBL_DECIMAL_DIG}};
    struct value_text text;
    if (type_is_integer(type)) {
        snprintf(text.digits, sizeof text.digits, type == PHASM_UINT64 ? "%" PRIu64 : "%" PRId64,
                 type_load_integer(type, bytes));
        return text;
    }
    long double value = load(type, bytes);
    if (isnan(value)) {
        return nan_text(type, bytes);
    }
    const int *range = precisions[type - PHASM_FLOAT];
    for (int precision = range[0];; precision++) {
        snprintf(text.digits, sizeof text.digits, "%.*Lg", precision, value);
        if (precision == range[1] || read_rounded(type, text.digits, NULL) == value) {
            return text;
        }
    }
}

/* ---- Parsing -------------------------------------------------------------------------------- */

/* A decimal number, respelled for strtod. */
struct decimal {
    char text[MOST_CHARACTERS + 8];
    size_t length;
    const char *rest; /* of what is being read */
    bool is_whole;
};

static size_t copy_digits(struct decimal *number) {
    size_t count = strspn(number->rest, DIGITS);
    memcpy(number->text + number->length, number->rest, count);
    number->length += count;
    number->rest += count;
    return count;
}

static bool copy_sign(struct decimal *number) {
    size_t length = text_starts_with(number->rest, UNICODE_MINUS)
                        ? strlen(UNICODE_MINUS)
                        : *number->rest == '-' || *number->rest == '+';
    if (length > 0) {
        number->text[number->length++] = *number->rest == '+' ? '+' : '-';
        number->rest += length;
    }
    return length > 0;
}

/* The length of a separator of thousands at the start of `text`, if three digits follow it. */
static size_t group_separator(const char *text, enum mark decimal) {
    const char *const separators[] = {
        decimal == MARK_POINT ? "," : ".", " ", "'", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x99"};
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        size_t length = strlen(separators[i]);
        if (strncmp(text, separators[i], length) == 0 &&
            strspn(text + length, DIGITS) == GROUP_DIGITS) {
            return length;
        }
    }
    return 0;
}

/* Fortran drops the letter from an exponent of three digits or more, and always has a mark. */
static bool copy_exponent(struct decimal *number, bool has_mark, long *exponent) {
    bool has_letter = strchr("eEdDqQ", *number->rest) != NULL;
    number->rest += has_letter;
    number->text[number->length++] = 'e';
    size_t start = number->length;
    bool has_sign = copy_sign(number);
    size_t digits = copy_digits(number);
    number->text[number->length] = '\0';
    *exponent = strtol(number->text + start, NULL, 10);
    return !*number->rest &&
           (has_letter ? digits > 0 : has_mark && has_sign && digits >= 3 && digits <= 4);
}

static bool read_decimal(struct decimal *number, const char *text, enum mark decimal,
                         struct mark_use *use) {
    number->length = 0;
    number->rest = text;
    copy_sign(number);
    bool leads_group = *number->rest != '0';
    size_t whole = copy_digits(number);
    leads_group = leads_group && whole >= 1 && whole <= GROUP_DIGITS;
    for (size_t length = 0; leads_group && decimal != MARK_COUNT &&
                            (length = group_separator(number->rest, decimal)) > 0;) {
        number->rest += length;
        whole += copy_digits(number);
    }
    size_t point = number->length;
    size_t fraction = 0;
    enum mark mark = *number->rest == ',' ? MARK_COMMA : MARK_POINT;
    bool has_mark = *number->rest == ".,"[mark] && (decimal == MARK_COUNT || decimal == mark);
    if (has_mark) {
        number->text[number->length++] = '.';
        number->rest++;
        fraction = copy_digits(number);
        *use = (struct mark_use){true, mark,
                                 leads_group && fraction == GROUP_DIGITS && !*number->rest};
    }
    number->text[number->length] = '\0';
    size_t end = number->length;
    while (end > 0 && (number->text[end - 1] < '1' || number->text[end - 1] > '9')) {
        end--;
    }
    long places = (long)end - (long)point - (end > point); /* after the mark, that are not zero */
    long exponent = 0;
    bool valid = whole + fraction > 0 && (!has_mark || mark == MARK_POINT || fraction > 0) &&
                 (!*number->rest || copy_exponent(number, has_mark, &exponent));
    number->is_whole = end == 0 || places <= exponent;
    return valid;
}

static bool read_nan_bits(struct target target, const char *text) {
    size_t size = type_value_bytes(target.type);
    if (type_is_integer(target.type) || !text_starts_with(text, NAN_OPENING)) {
        return false;
    }
    const char *digits = text + strlen(NAN_OPENING);
    if (strspn(digits, DIGITS "abcdef") != 2 * size || strcmp(digits + 2 * size, ")") != 0) {
        return false;
    }
    for (size_t i = 0; i < size; i++) {
        char pair[] = {digits[2 * i], digits[2 * i + 1], '\0'};
        target.bytes[byte_place(i, size)] = (char)strtoul(pair, NULL, 16);
    }
    return isnan(load(target.type, target.bytes));
}

static bool refuse_text(const char *text, enum mark decimal, struct error *error) {
    for (enum mark mark = MARK_POINT; mark < MARK_COUNT; mark++) {
        struct decimal number;
        if (!read_decimal(&number, text, mark, &(struct mark_use){0})) {
            continue;
        }
        return decimal == MARK_COUNT
                   ? REFUSE("\"%.60s\" seems to have thousands separators; save the file without "
                            "them, or give --decimal point or --decimal comma",
                            text)
                   : REFUSE("\"%.60s\" is not a number with a decimal %s", text,
                            mark_names[decimal]);
    }
    return REFUSE("\"%.60s\" is not a number", text);
}

/* Truth values, NaN, infinity and hexadecimal numbers. */
static bool parse_word(struct target target, const char *text, enum mark decimal,
                       struct error *error) {
    static const char *const truths[] = {"false",   "true",   "f",  "t",
                                         ".false.", ".true.", "no", "yes"};
    int truth = span_find(span_of(text), truths, COUNT_OF(truths));
    if (truth >= 0 && type_is_integer(target.type)) {
        return store(target, truth % 2);
    }
    if (read_nan_bits(target, text)) {
        return true;
    }
    char *end = NULL;
    long double value = read_rounded(target.type, text, &end);
    if (*end || !strpbrk(text, "nNxX")) {
        return refuse_text(text, decimal, error);
    }
    return ((!isinf(value) || strpbrk(text, "iI")) && store(target, value)) ||
           refuse_unfit(text, target.type, error);
}

static bool parse_real(struct target target, const char *text, enum mark decimal,
                       struct mark_use *use, struct error *error) {
    struct decimal number;
    if (!read_decimal(&number, text, decimal, use)) {
        return parse_word(target, text, decimal, error);
    }
    long double value = read_rounded(target.type, number.text, NULL);
    return (isfinite(value) && (number.is_whole || !type_is_integer(target.type)) &&
            store(target, value)) ||
           refuse_unfit(text, target.type, error);
}

/* 1+2j or 1+2i, perhaps in parentheses; Fortran's (1,2); or a real number. */
static bool parse_complex(struct target target, const char *text, enum mark decimal,
                          struct mark_use *use, struct error *error) {
    size_t length = strlen(text);
    size_t enclosed = text[0] == '(' && text[length - 1] == ')';
    char parts[2][MOST_CHARACTERS + 1] = {"", "0"};
    length -= 2 * enclosed;
    memcpy(parts[0], text + enclosed, length);
    char *comma = strchr(parts[0], ',');
    if (length > 1 && strchr("ijIJ", parts[0][length - 1])) {
        size_t split = --length - 1;
        while (split > 0 &&
               (!strchr("+-", parts[0][split]) || strchr("eEdD", parts[0][split - 1]))) {
            split--;
        }
        snprintf(parts[1], sizeof parts[1], "%.*s", (int)(length - split), text + enclosed + split);
        memcpy(parts[0] + split, split > 0 ? "\0" : "0", 2);
    } else if (enclosed && comma) {
        *comma++ = '\0';
        comma += strspn(comma, " ");
        memmove(parts[1], comma, strlen(comma) + 1);
    }
    return parse_real(part_of(target, 0), parts[0], decimal, use, error) &&
           parse_real(part_of(target, 1), parts[1], decimal, use, error);
}

bool value_parse(struct target target, const char *text, enum mark decimal, struct mark_use *use,
                 struct error *error) {
    *use = (struct mark_use){0};
    if (!text[0]) {
        return REFUSE("it is empty; give a value, or remove the row");
    }
    if (strlen(text) > MOST_CHARACTERS) {
        return REFUSE("it has over %d characters, the limit for a number", MOST_CHARACTERS);
    }
    return (type_parts(target.type) == 1 ? parse_real : parse_complex)(target, text, decimal, use,
                                                                       error);
}

bool value_is_number(const char *text) {
    char bytes[sizeof(long double)];
    struct mark_use use;
    struct error unused;
    return value_parse((struct target){PHASM_LONG_DOUBLE, bytes}, text, MARK_COUNT, &use, &unused);
}
