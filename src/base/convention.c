/* The words of a calling convention. */
#include "base/convention.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS " ,\t\r\n"
#define SHAPE_PREFIX "shape="

enum {
    MOST_WORDS = 5,
    MOST_DIGITS = 7 /* of an axis */
};

/* Each group's words are indexed by the value of its member, where 0 leaves it open. */
static const struct group {
    size_t offset;
    const char *words[MOST_WORDS];
} groups[] = {
    {offsetof(phasm_convention, layout), {NULL, "flat", "separate", "columns", "channels"}},
    {offsetof(phasm_convention, batched), {NULL, "unbatched", "batched"}},
    {offsetof(phasm_convention, doubles), {NULL, "float32", "float64"}},
    {offsetof(phasm_convention, uncertainty), {NULL, "no-uncertainty", "uncertainty"}},
    {offsetof(phasm_convention, raw), {NULL, "isos", "raw"}},
};

static int *member(const phasm_convention *convention, const struct group *group) {
    return (int *)(void *)((char *)convention + group->offset);
}

static bool parse_shape(struct span word, phasm_convention *convention, struct error *error) {
    const char *next = word.start + strlen(SHAPE_PREFIX);
    bool valid = convention->rank == 0;
    for (; valid && next <= word.start + word.length; next++) {
        size_t digits = strspn(next, "0123456789");
        size_t length = strtoul(next, NULL, 10);
        next += digits;
        valid = digits > 0 && digits <= MOST_DIGITS && length > 0 &&
                convention->rank < PHASM_CONVENTION_MAX_RANK &&
                (next == word.start + word.length || *next == 'x' || *next == 'X');
        if (valid) {
            convention->shape[convention->rank++] = length;
        }
    }
    return valid || FAIL(error, PHASM_ERROR_ARGUMENT,
                         "give one shape of at most %d axes, such as shape=3x8x8",
                         PHASM_CONVENTION_MAX_RANK);
}

static bool parse_word(struct span word, phasm_convention *convention, struct error *error) {
    size_t prefix = strlen(SHAPE_PREFIX);
    if (word.length >= prefix && span_is((struct span){word.start, prefix}, SHAPE_PREFIX)) {
        return parse_shape(word, convention, error);
    }
    for (const struct group *group = groups; group < groups + COUNT_OF(groups); group++) {
        int index = span_find(word, group->words, MOST_WORDS);
        int *value = member(convention, group);
        if (index > 0 && *value > 0 && *value != index) {
            return FAIL(error, PHASM_ERROR_ARGUMENT, "a model cannot be both %s and %s",
                        group->words[*value], group->words[index]);
        }
        if (index > 0) {
            *value = index;
            return true;
        }
    }
    return FAIL(error, PHASM_ERROR_ARGUMENT,
                "\"%.*s\" is no word of a calling convention; use flat, separate, columns or "
                "channels, batched or unbatched, float32 or float64, uncertainty or "
                "no-uncertainty, isos or raw, and shape=3x8x8",
                word.length < 40 ? (int)word.length : 40, word.start);
}

bool convention_parse(const char *words, phasm_convention *convention, struct error *error) {
    *convention = (phasm_convention){0};
    for (const char *next = words ? words : ""; *(next += strspn(next, SEPARATORS));) {
        struct span word = {next, strcspn(next, SEPARATORS)};
        if (!parse_word(word, convention, error)) {
            return false;
        }
        next += word.length;
    }
    return convention->rank == 0 || convention->layout <= PHASM_LAYOUT_FLAT ||
           FAIL(error, PHASM_ERROR_ARGUMENT, "a shape is that of one tensor, so it goes with flat");
}

struct convention_text convention_text(const phasm_convention *convention) {
    struct convention_text text = {""};
    char *end = text.words;
    for (const struct group *group = groups; group < groups + COUNT_OF(groups); group++) {
        const char *word = group->words[*member(convention, group)];
        end += word ? sprintf(end, "%s%s", end > text.words ? " " : "", word) : 0;
    }
    for (size_t i = 0; i < convention->rank; i++) {
        const char *lead = i > 0 ? "x" : end > text.words ? " " SHAPE_PREFIX : SHAPE_PREFIX;
        end += sprintf(end, "%s%zu", lead, convention->shape[i]);
    }
    return text;
}

void convention_complete(phasm_convention *convention, const phasm_convention *defaults) {
    if (convention->rank == 0 && convention->layout == PHASM_LAYOUT_OPEN) {
        convention->rank = defaults->rank;
        memcpy(convention->shape, defaults->shape, sizeof defaults->shape);
    }
    for (const struct group *group = groups; group < groups + COUNT_OF(groups); group++) {
        int *value = member(convention, group);
        *value = *value ? *value : *member(defaults, group);
    }
}
