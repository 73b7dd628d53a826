/* Learns a codec from rows: categories, fixed values, ranges and scaling. */
#include "optics/codec_rows.h"
#include "optics/isos.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* No scaled input is larger than this, however rare its extreme values are. */
#define LARGEST_FEATURE 16.0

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

/* Sums are taken of the value mapped from its range onto [-1, 1], so that they cannot overflow or
 * cancel. That takes two passes. */
struct moments {
    double low;
    double high;
    double count;
    double sum;
    double squares;
};

static void widen(double *low, double *high, double value) {
    *low = value < *low ? value : *low;
    *high = value > *high ? value : *high;
}

static void observe(struct moments *moments, double value, bool second_pass) {
    if (!second_pass) {
        widen(&moments->low, &moments->high, value);
    } else if (moments->high > moments->low) {
        double unit = 2 * ((value - moments->low) / (moments->high - moments->low)) - 1;
        moments->count++;
        moments->sum += unit;
        moments->squares += unit * unit;
    }
}

/* Ranges in the variable's own units, and those of an output angle before its sine and cosine. */
static void observe_raw(struct codec *codec, const struct coding *coding, const char *row,
                        size_t element) {
    const phasm_variable *variable = coding->variable;
    double *range =
        (double *)codec->arrays[ARRAY_RANGES] + 2 * (variable->index * SIDE_COUNT + coding->side);
    double *const *statistics = codec->sides[coding->side].statistics;
    for (size_t part = 0; part < type_parts(variable->type); part++) {
        double value = row_value(row, variable, coding->side, element, part);
        widen(&range[0], &range[1], value);
        if (coding->side == SIDE_OUT && isos_period(variable) > 0) {
            value =
                isos_forward(&(struct value_place){row, variable, SIDE_OUT, element, part}, value);
            size_t feature = coding->first + element * coding->width + 2 * part;
            widen(&statistics[LOW][feature], &statistics[HIGH][feature], value);
            widen(&statistics[LOW][feature + 1], &statistics[HIGH][feature + 1], value);
        }
    }
}

static void observe_row(struct codec *codec, enum side side, const char *row,
                        struct moments *moments, bool second_pass) {
    const struct codec_side *own = &codec->sides[side];
    for (const struct coding *coding = own->codings; coding < own->codings + own->coding_count;
         coding++) {
        for (size_t element = 0; element < coding->variable->count; element++) {
            double values[CODEC_MAX_CATEGORIES];
            if (!row_has(row, coding->variable, side, element) ||
                coding_expand(coding, row, element, values)) {
                continue;
            }
            for (size_t i = 0; i < coding->width; i++) {
                observe(&moments[coding->first + element * coding->width + i], values[i],
                        second_pass);
            }
            if (!second_pass) {
                observe_raw(codec, coding, row, element);
            }
        }
    }
}

/* An output that varies only in its last bits is a constant; its noise would swamp the loss. */
static bool is_constant(const struct coding *coding, const struct moments *moments) {
    phasm_type type = type_of_part(coding->variable->type);
    double noise = coding->side == SIDE_IN || type_is_integer(type) || coding->variable->iso_count
                       ? 0
                   : type == PHASM_FLOAT ? 2 * (double)FLT_EPSILON
                                         : 2 * DBL_EPSILON;
    return moments->high - moments->low <= noise * fabs(moments->low);
}

static void settle(struct codec_side *own, const struct coding *coding, size_t feature,
                   const struct moments *moments) {
    if (coding->side == SIDE_IN || isos_period(coding->variable) == 0) {
        own->statistics[LOW][feature] = moments->low;
        own->statistics[HIGH][feature] = moments->high;
    }
    if (moments->low > moments->high) {
        return;
    }
    double half = (moments->high - moments->low) / 2;
    double mean = moments->count > 0 ? moments->sum / moments->count : 0;
    own->statistics[CENTER][feature] = moments->low + half * (1 + mean);
    if (is_constant(coding, moments)) {
        return;
    }
    double spread = sqrt(fmax(moments->squares / moments->count - mean * mean, 0));
    spread = coding->side == SIDE_IN ? fmax(spread, 2 / LARGEST_FEATURE) : spread;
    double scale = half * (coding->categories ? 1 : spread);
    own->statistics[SCALE][feature] = fmax(scale, DBL_MIN);
}

static bool settle_variable(struct codec_side *own, const struct coding *coding,
                            const struct moments *moments, struct error *error) {
    double period = coding->side == SIDE_OUT ? isos_period(coding->variable) : 0;
    for (size_t i = 0; i < coding->variable->count * coding->width; i++) {
        size_t feature = coding->first + i;
        settle(own, coding, feature, &moments[feature]);
        /* With room for a turn whose ends were rounded to float. */
        if (period > 0 && own->statistics[HIGH][feature] - own->statistics[LOW][feature] >
                              period * (1 + 4 * (double)FLT_EPSILON)) {
            return FAIL(error, PHASM_ERROR_TRAINING,
                        "the angle \"%s\" spans more than one turn, which a sine and cosine cannot "
                        "give back; learn it as a change, or without phasm_as_angle",
                        coding->variable->name);
        }
    }
    return true;
}

static bool measure(struct codec *codec, enum side side, const struct rows *rows,
                    struct error *error) {
    struct codec_side *own = &codec->sides[side];
    struct moments *moments = calloc(own->features, sizeof *moments);
    if (!moments) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < own->features; i++) {
        own->statistics[LOW][i] = moments[i].low = HUGE_VAL;
        own->statistics[HIGH][i] = moments[i].high = -HUGE_VAL;
    }
    for (size_t i = 0; i < 2 * rows->count; i++) {
        observe_row(codec, side, rows_at(rows, i % rows->count), moments, i >= rows->count);
    }
    bool settled = true;
    for (size_t i = 0; settled && i < own->coding_count; i++) {
        settled = settle_variable(own, &own->codings[i], moments, error);
    }
    free(moments);
    return settled;
}

struct codec *codec_fit(const struct binding *binding, void *rows, size_t *count,
                        struct codec_census *census, struct error *error) {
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
    double *ranges = codec->arrays[ARRAY_RANGES];
    for (size_t i = 0; i < codec->counts[ARRAY_RANGES]; i++) {
        ranges[i] = i % 2 ? -HUGE_VAL : HUGE_VAL;
    }
    if (!measure(codec, SIDE_IN, &usable, error) || !measure(codec, SIDE_OUT, &usable, error) ||
        !codec_prepare(codec, error)) {
        codec_free(codec);
        return NULL;
    }
    return codec;
}
