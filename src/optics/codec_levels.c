/* Keeps a model to the levels of the inputs that have very few. ARRAY_LEVELS is a series of
 * records: a variable's index, a number within it, a count, and that many levels. */
#include "optics/codec_rows.h"
#include "optics/levels.h"

#include <stdlib.h>

enum {
    RECORD_VARIABLE,
    RECORD_NUMBER,
    RECORD_COUNT,
    RECORD_LEVELS
};

/* Of the levels' range, so that 3 * 0.1 is the level 0.3. */
#define NEAR_ENOUGH 1e-7

bool codec_find_levels(struct codec *codec, const struct rows *rows, struct error *error) {
    const struct binding *binding = codec->binding;
    for (size_t v = 0; v < binding->variable_count; v++) {
        for (size_t i = 0; i < variable_numbers(binding->variables[v]); i++) {
            double record[RECORD_LEVELS + LEVELS_MOST_EXACT] = {(double)v, (double)i};
            size_t count = levels_find(binding, rows->data, rows->count,
                                       (struct input_number){binding->variables[v], i},
                                       record + RECORD_LEVELS, LEVELS_MOST_EXACT);
            if (count == 0) {
                continue;
            }
            record[RECORD_COUNT] = (double)count;
            size_t used = codec->counts[ARRAY_LEVELS];
            double *all =
                realloc(codec->arrays[ARRAY_LEVELS], (used + RECORD_LEVELS + count) * sizeof *all);
            if (!all) {
                return FAIL_MEMORY(error);
            }
            codec->arrays[ARRAY_LEVELS] = all;
            for (size_t k = 0; k < RECORD_LEVELS + count; k++) {
                all[codec->counts[ARRAY_LEVELS]++] = record[k];
            }
        }
    }
    return true;
}

static bool is_below(double index, size_t limit) {
    return index >= 0 && index < (double)limit;
}

bool codec_levels_are_valid(const struct codec *codec) {
    const struct binding *binding = codec->binding;
    const double *record = codec->arrays[ARRAY_LEVELS];
    for (size_t left = codec->counts[ARRAY_LEVELS]; left > 0;) {
        if (left <= RECORD_LEVELS || !is_below(record[RECORD_VARIABLE], binding->variable_count) ||
            !is_below(record[RECORD_COUNT] - 1, left - RECORD_LEVELS)) {
            return false;
        }
        const phasm_variable *variable = binding->variables[(size_t)record[RECORD_VARIABLE]];
        if (!variable_has(variable, SIDE_IN) ||
            !is_below(record[RECORD_NUMBER], variable_numbers(variable))) {
            return false;
        }
        left -= RECORD_LEVELS + (size_t)record[RECORD_COUNT];
        record += RECORD_LEVELS + (size_t)record[RECORD_COUNT];
    }
    return true;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare. */
#define FOR_EACH_RECORD(record, codec)                                                             \
    for (const double *record = (codec)->arrays[ARRAY_LEVELS],                                     \
                      *end = (record) + (codec)->counts[ARRAY_LEVELS];                             \
         (record) < end; (record) += RECORD_LEVELS + (size_t)(record)[RECORD_COUNT])
/* NOLINTEND(bugprone-macro-parentheses) */

static struct codec_levels levels_of(const double *record) {
    const double *levels = record + RECORD_LEVELS;
    size_t count = (size_t)record[RECORD_COUNT];
    return (struct codec_levels){levels, count, NEAR_ENOUGH * (levels[count - 1] - levels[0])};
}

struct codec_levels codec_levels(const struct codec *codec, const phasm_variable *variable,
                                 size_t number) {
    FOR_EACH_RECORD(record, codec) {
        if (record[RECORD_VARIABLE] == (double)variable->index &&
            record[RECORD_NUMBER] == (double)number) {
            return levels_of(record);
        }
    }
    return (struct codec_levels){0};
}

bool codec_is_on_levels(const struct codec *codec, const void *row) {
    FOR_EACH_RECORD(record, codec) {
        struct input_number input = {codec->binding->variables[(size_t)record[RECORD_VARIABLE]],
                                     (size_t)record[RECORD_NUMBER]};
        struct codec_levels levels = levels_of(record);
        double value;
        if (input_number_read(input, row, &value)) {
            size_t place = levels_place(levels.values, levels.count, value - levels.near);
            if (place == levels.count || levels.values[place] > value + levels.near) {
                return false;
            }
        }
    }
    return true;
}

size_t codec_level_count(const struct codec *codec, const phasm_variable *variable) {
    FOR_EACH_RECORD(record, codec) {
        if (record[RECORD_VARIABLE] == (double)variable->index) {
            return (size_t)record[RECORD_COUNT];
        }
    }
    return 0;
}
