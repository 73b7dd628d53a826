/* A codec's layout of features, and its stored form. */
#include "optics/codec_parts.h"
#include "optics/codec_values.h"
#include "optics/isos.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct codec_array stored[CODEC_ARRAY_COUNT] = {
    {.name = "input.low", .type = PHASM_DOUBLE},
    {.name = "input.high", .type = PHASM_DOUBLE},
    {.name = "input.log", .type = PHASM_DOUBLE},
    {.name = "input.center", .type = PHASM_DOUBLE},
    {.name = "input.scale", .type = PHASM_DOUBLE},
    {.name = "output.low", .type = PHASM_DOUBLE},
    {.name = "output.high", .type = PHASM_DOUBLE},
    {.name = "output.log", .type = PHASM_DOUBLE},
    {.name = "output.center", .type = PHASM_DOUBLE},
    {.name = "output.scale", .type = PHASM_DOUBLE},
    {.name = "category.counts", .type = PHASM_INT64},
    {.name = "category.values", .type = PHASM_INT64},
    {.name = "fixed.bytes", .type = PHASM_UINT8},
    {.name = "variable.ranges", .type = PHASM_DOUBLE},
    {.name = "value.spread", .type = PHASM_DOUBLE},
    {.name = "value.absolute", .type = PHASM_DOUBLE},
    {.name = "value.relative", .type = PHASM_DOUBLE},
    {.name = "input.levels", .type = PHASM_DOUBLE},
};

void codec_arrays(const struct codec *codec, struct codec_array arrays[CODEC_ARRAY_COUNT]) {
    for (size_t i = 0; i < CODEC_ARRAY_COUNT; i++) {
        arrays[i] = stored[i];
        if (codec) {
            arrays[i].count = codec->counts[i];
            arrays[i].data = codec->arrays[i];
        }
    }
}

void codec_free(struct codec *codec) {
    if (!codec) {
        return;
    }
    for (int side = 0; side < SIDE_COUNT; side++) {
        free(codec->sides[side].codings);
        free(codec->sides[side].columns);
        free(codec->sides[side].others);
    }
    for (size_t i = 0; i < CODEC_ARRAY_COUNT; i++) {
        free(codec->arrays[i]);
    }
    free(codec->first_values);
    free(codec);
}

size_t codec_features(const struct codec *codec, enum side side) {
    return codec->sides[side].features;
}

void codec_range(const struct codec *codec, const phasm_variable *variable, enum side side,
                 double *low, double *high) {
    const double *ranges = codec->arrays[ARRAY_RANGES];
    *low = ranges[2 * (variable->index * SIDE_COUNT + side)];
    *high = ranges[2 * (variable->index * SIDE_COUNT + side) + 1];
}

static bool misfit(size_t array, struct error *error) {
    return FAIL(error, PHASM_ERROR_FORMAT, "the tensor \"%s\" does not agree with the variables",
                stored[array].name);
}

/* Copies `data`, or holds zeros if that is null. */
static bool hold(struct codec *codec, size_t array, size_t count, const void *data,
                 struct error *error) {
    size_t size = type_size(stored[array].type);
    codec->counts[array] = count;
    codec->arrays[array] = calloc(count + 1, size);
    if (codec->arrays[array] && data) {
        memcpy(codec->arrays[array], data, count * size);
    }
    return codec->arrays[array] || FAIL_MEMORY(error);
}

static bool check_lists(const struct codec *codec, struct error *error) {
    const struct binding *binding = codec->binding;
    const int64_t *counts = codec->arrays[ARRAY_CATEGORY_COUNTS];
    if (codec->counts[ARRAY_CATEGORY_COUNTS] != binding->variable_count + 1) {
        return misfit(ARRAY_CATEGORY_COUNTS, error);
    }
    size_t categories = 0;
    size_t fixed = 0;
    for (size_t i = 0; i <= binding->variable_count; i++) {
        const phasm_variable *variable = i < binding->variable_count ? binding->variables[i] : NULL;
        int64_t most = !variable || variable_is_category(variable) ? CODEC_MAX_CATEGORIES : 0;
        if (counts[i] < (variable ? 0 : 1) || counts[i] > most) {
            return misfit(ARRAY_CATEGORY_COUNTS, error);
        }
        categories += (size_t)counts[i];
        fixed += variable && variable->is_fixed ? variable_bytes(variable) : 0;
    }
    return (categories == codec->counts[ARRAY_CATEGORIES] || misfit(ARRAY_CATEGORIES, error)) &&
           (fixed == codec->counts[ARRAY_FIXED] || misfit(ARRAY_FIXED, error));
}

static bool lay_out(struct codec *codec, enum side side, struct error *error) {
    const struct binding *binding = codec->binding;
    struct codec_side *own = &codec->sides[side];
    const int64_t *counts = codec->arrays[ARRAY_CATEGORY_COUNTS];
    const int64_t *categories = codec->arrays[ARRAY_CATEGORIES];
    const unsigned char *fixed = codec->arrays[ARRAY_FIXED];
    own->codings = calloc(binding->variable_count + 1, sizeof *own->codings);
    if (!own->codings) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < binding->variable_count; i++) {
        const phasm_variable *variable = binding->variables[i];
        struct coding coding = {.variable = variable, .side = side, .first = own->features};
        if (variable_is_category(variable)) {
            coding.categories = categories;
            coding.width = (size_t)counts[i];
            categories += counts[i];
        } else if (variable->is_fixed) {
            coding.fixed = fixed;
            fixed += variable_bytes(variable);
        } else if (!variable->is_status) {
            coding.width = type_parts(variable->type) * (isos_period(variable) > 0 ? 2 : 1);
        }
        if (variable_has(variable, side)) {
            own->codings[own->coding_count++] = coding;
            own->features += variable->count * coding.width;
            codec->first_values[i] = own->values; /* the outputs are laid out last */
            own->values += variable_numbers(variable);
        }
    }
    codec->aliasing = categories;
    codec->aliasing_count = (size_t)counts[binding->variable_count];
    own->features += side == SIDE_IN && codec->aliasing_count > 1 ? codec->aliasing_count : 0;
    own->features += own->features == 0; /* a network needs one, which then stays 0 */
    return own->features <= CODEC_MAX_FEATURES ||
           FAIL(error, PHASM_ERROR_BINDING, "the variables make %zu features, over the limit of %d",
                own->features, CODEC_MAX_FEATURES);
}

struct codec *codec_new(const struct binding *binding, const struct codec_array *arrays,
                        struct error *error) {
    struct codec *codec = calloc(1, sizeof *codec);
    if (!codec) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    codec->binding = binding;
    codec->first_values = calloc(binding->variable_count, sizeof *codec->first_values);
    bool made = (codec->first_values || FAIL_MEMORY(error)) &&
                hold(codec, ARRAY_RANGES, 2 * SIDE_COUNT * binding->variable_count, NULL, error);
    for (size_t i = ARRAY_CATEGORY_COUNTS; made && i <= ARRAY_FIXED; i++) {
        made = hold(codec, i, arrays[i].count, arrays[i].data, error);
    }
    made = made && check_lists(codec, error) && lay_out(codec, SIDE_IN, error) &&
           lay_out(codec, SIDE_OUT, error);
    for (size_t i = 0; made && i < ARRAY_CATEGORY_COUNTS; i++) {
        struct codec_side *own = &codec->sides[i / STATISTIC_COUNT];
        made = hold(codec, i, own->features, NULL, error);
        own->statistics[i % STATISTIC_COUNT] = codec->arrays[i];
    }
    for (size_t i = ARRAY_SPREADS; made && i <= ARRAY_RELATIVE; i++) {
        made = hold(codec, i, codec->sides[SIDE_OUT].values, NULL, error);
    }
    made =
        made &&
        hold(codec, ARRAY_LEVELS, arrays[ARRAY_LEVELS].count, arrays[ARRAY_LEVELS].data, error) &&
        (codec_levels_are_valid(codec) || misfit(ARRAY_LEVELS, error));
    if (!made) {
        codec_free(codec);
        return NULL;
    }
    return codec;
}

void variable_limits(const phasm_variable *variable, double *low, double *high) {
    *low = variable->low;
    *high = variable->high;
    if (type_is_integer(variable->type)) {
        *low = ceil(*low);
        *high = floor(*high);
    } else if (type_of_part(variable->type) == PHASM_FLOAT) {
        float near_low = (float)*low;
        float near_high = (float)*high;
        *low = (double)((double)near_low < *low ? nextafterf(near_low, HUGE_VALF) : near_low);
        *high = (double)((double)near_high > *high ? nextafterf(near_high, -HUGE_VALF) : near_high);
    }
}

static bool makes_columns(const struct coding *coding, phasm_type part) {
    const phasm_variable *variable = coding->variable;
    return type_of_part(variable->type) == part && !variable->conditional && !variable->is_fixed &&
           variable->iso_count == 0;
}

static void add_columns(struct codec_side *own, const struct coding *coding) {
    const phasm_variable *variable = coding->variable;
    size_t size = type_size(type_of_part(variable->type));
    for (size_t i = 0; i < variable->count * coding->width; i++) {
        size_t feature = coding->first + i;
        double scale = own->statistics[SCALE][feature];
        struct column *column = &own->columns[own->column_count++];
        column->offset = (uint32_t)(variable->offset[coding->side] + i * size);
        column->feature = (uint32_t)feature;
        column->log = own->statistics[LOG][feature];
        column->center = own->statistics[CENTER][feature];
        if (coding->side == SIDE_IN) {
            column->low = fmax(variable->low, own->statistics[LOW][feature]);
            column->high = fmin(variable->high, own->statistics[HIGH][feature]);
            column->factor = scale > 0 ? 1 / scale : 0;
        } else {
            variable_limits(variable, &column->low, &column->high);
            column->factor = scale;
        }
    }
}

bool codec_prepare(struct codec *codec, struct error *error) {
    for (int side = 0; side < SIDE_COUNT; side++) {
        struct codec_side *own = &codec->sides[side];
        own->columns = calloc(own->features, sizeof *own->columns);
        own->others = calloc(own->coding_count + 1, sizeof(const struct coding *));
        if (!own->columns || !own->others) {
            return FAIL_MEMORY(error);
        }
        for (size_t i = 0; i < own->coding_count; i++) {
            if (makes_columns(&own->codings[i], PHASM_DOUBLE)) {
                add_columns(own, &own->codings[i]);
            }
        }
        own->doubles = own->column_count;
        for (size_t i = 0; i < own->coding_count; i++) {
            if (makes_columns(&own->codings[i], PHASM_FLOAT)) {
                add_columns(own, &own->codings[i]);
            } else if (!makes_columns(&own->codings[i], PHASM_DOUBLE)) {
                own->others[own->other_count++] = &own->codings[i];
            }
        }
    }
    return true;
}

static bool load_numbers(struct codec *codec, size_t array, const struct codec_array *from,
                         struct error *error) {
    if (from->count != codec->counts[array]) {
        return misfit(array, error);
    }
    double *numbers = memcpy(codec->arrays[array], from->data, from->count * sizeof(double));
    size_t statistic = array == ARRAY_RANGES  ? LOW
                       : array > ARRAY_RANGES ? LOG
                                              : array % STATISTIC_COUNT;
    for (size_t i = 0; i < from->count; i++) {
        double x = numbers[i];
        if (isnan(x) || (statistic >= LOG && isinf(x)) || (statistic == LOG && x < 0) ||
            (statistic == SCALE && x != 0 && x < DBL_MIN)) {
            return FAIL(error, PHASM_ERROR_FORMAT, "the tensor \"%s\" holds %g", stored[array].name,
                        x);
        }
    }
    return true;
}

/* A looser tolerance than training kept to is kept too. */
static bool take_tolerances(struct codec *codec, struct error *error) {
    const struct codec_side *own = &codec->sides[SIDE_OUT];
    for (const struct coding *coding = own->codings; coding < own->codings + own->coding_count;
         coding++) {
        const phasm_variable *variable = coding->variable;
        size_t first = value_index(codec, variable, 0, 0);
        double *absolute = (double *)codec->arrays[ARRAY_ABSOLUTE] + first;
        double *relative = (double *)codec->arrays[ARRAY_RELATIVE] + first;
        for (size_t i = 0; variable->has_tolerance && i < variable_numbers(variable); i++) {
            if (absolute[i] < CODEC_NO_TOLERANCE &&
                (variable->absolute < absolute[i] || variable->relative < relative[i])) {
                return FAIL(error, PHASM_ERROR_BINDING,
                            "keeps \"%s\" to a tolerance of %g + %g relative, but the binding asks "
                            "for %g + %g",
                            variable->name, absolute[i], relative[i], variable->absolute,
                            variable->relative);
            }
            absolute[i] = variable->absolute;
            relative[i] = variable->relative;
        }
    }
    return true;
}

struct codec *codec_load(const struct binding *binding,
                         const struct codec_array arrays[CODEC_ARRAY_COUNT], struct error *error) {
    struct codec *codec = codec_new(binding, arrays, error);
    bool loaded = codec != NULL;
    for (size_t i = 0; loaded && i < ARRAY_LEVELS; i++) {
        loaded = stored[i].type != PHASM_DOUBLE || load_numbers(codec, i, &arrays[i], error);
    }
    if (!loaded || !take_tolerances(codec, error) || !codec_prepare(codec, error)) {
        codec_free(codec);
        return NULL;
    }
    return codec;
}
