/* Learns a codec from rows: its categories and fixed values, and then the rest. */
#include "optics/codec_rows.h"

#include <stdlib.h>
#include <string.h>

static bool add_category(int64_t *list, int64_t *count, int64_t value) {
    size_t place = 0;
    while (place < (size_t)*count && list[place] < value) {
        place++;
    }
    if (place < (size_t)*count && list[place] == value) {
        return true;
    }
    if (*count == CODEC_MAX_CATEGORIES) {
        return false;
    }
    memmove(list + place + 1, list + place, ((size_t)(*count)++ - place) * sizeof *list);
    list[place] = value;
    return true;
}

static bool find_categories(const struct rows *rows, const phasm_variable *variable, int64_t *list,
                            int64_t *count, struct error *error) {
    for (size_t i = 0; i < SIDE_COUNT * rows->count; i++) {
        enum side side = (enum side)(i % SIDE_COUNT);
        const char *row = rows_at(rows, i / SIDE_COUNT);
        for (size_t element = 0; variable_has(variable, side) && element < variable->count;
             element++) {
            if (row_has(row, variable, side, element) &&
                !add_category(list, count, row_integer(row, variable, side, element))) {
                return FAIL(error, PHASM_ERROR_TRAINING,
                            "\"%s\" takes over %d values, too many for a category", variable->name,
                            CODEC_MAX_CATEGORIES);
            }
        }
    }
    return true;
}

static struct codec *codec_with_lists(const struct rows *rows, struct error *error) {
    const struct binding *binding = rows->binding;
    size_t lists = binding->variable_count + 1;
    int64_t *counts = calloc(lists, sizeof *counts);
    int64_t *values = calloc(lists * CODEC_MAX_CATEGORIES, sizeof *values);
    char *fixed = malloc(binding->input_bytes);
    bool found = (counts && values && fixed) || FAIL_MEMORY(error);
    size_t value_count = 0;
    size_t fixed_bytes = 0;
    for (size_t i = 0; found && i < binding->variable_count; i++) {
        const phasm_variable *variable = binding->variables[i];
        if (variable_is_category(variable)) {
            found = find_categories(rows, variable, values + value_count, &counts[i], error);
            value_count += (size_t)counts[i];
        } else if (variable->is_fixed) {
            memcpy(fixed + fixed_bytes, rows->data + variable->offset[SIDE_IN],
                   variable_bytes(variable));
            fixed_bytes += variable_bytes(variable);
        }
    }
    struct codec *codec = NULL;
    if (found) {
        for (size_t i = 0; i < rows->count; i++) {
            add_category(values + value_count, &counts[lists - 1],
                         row_aliasing(binding, rows_at(rows, i)));
        }
        struct codec_array arrays[CODEC_ARRAY_COUNT] = {
            [ARRAY_CATEGORY_COUNTS] = {.count = lists, .data = counts},
            [ARRAY_CATEGORIES] = {.count = value_count + (size_t)counts[lists - 1], .data = values},
            [ARRAY_FIXED] = {.count = fixed_bytes, .data = fixed},
        };
        codec = codec_new(binding, arrays, error);
    }
    free(counts);
    free(values);
    free(fixed);
    return codec;
}

struct codec *codec_fit(const struct binding *binding, void *rows, size_t *count,
                        struct codec_options options, struct codec_census *census,
                        struct error *error) {
    struct rows usable = {binding, rows, *count};
    rows_keep_usable(&usable, census);
    *count = usable.count;
    if (usable.count == 0) {
        error_set(error, PHASM_ERROR_TRAINING, "no captured row is usable");
        return NULL;
    }
    struct codec *codec = codec_with_lists(&usable, error);
    if (!codec) {
        return NULL;
    }
    if (!codec_measure(codec, &usable, options, error) ||
        !codec_find_levels(codec, &usable, error) || !codec_prepare(codec, error)) {
        codec_free(codec);
        return NULL;
    }
    return codec;
}
