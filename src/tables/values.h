/* Exact conversions of one value: to text, from text, and between types. They expect the "C"
 * locale, which the command never leaves. */
#ifndef PHASM_TABLES_VALUES_H
#define PHASM_TABLES_VALUES_H

#include "base/error.h"
#include "optics/types.h"

/* A place in a row. */
struct target {
    phasm_type type;
    char *bytes;
};

/* Digits that read back as the same bits, for a type of one part. */
struct value_text {
    char digits[64];
};
struct value_text value_text(phasm_type type, const void *bytes);

/* Rounds to a floating type, and refuses what is out of range, or not whole for an integer. */
bool value_cast(struct target target, phasm_type type, const void *bytes, struct error *error);

enum mark {
    MARK_POINT,
    MARK_COMMA,
    MARK_COUNT
};
extern const char *const mark_names[MARK_COUNT];

/* What a number showed of its file's decimal mark. */
struct mark_use {
    bool used;
    enum mark mark;
    bool may_group; /* it could separate thousands instead, as in 1,234 */
};

/* `decimal` is the mark, and then the other may separate thousands; or MARK_COUNT if unknown. */
bool value_parse(struct target target, const char *text, enum mark decimal, struct mark_use *use,
                 struct error *error);

/* Whether this is a real number, with either mark. */
bool value_is_number(const char *text);

#endif
