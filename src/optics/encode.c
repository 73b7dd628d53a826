/* From a row to features: the inputs with their checks, and the targets of training. */
#include "optics/codec_parts.h"
#include "optics/codec_values.h"
#include "optics/isos.h"

#include <math.h>
#include <string.h>

/* Far beyond any physical quantity, and far enough below DBL_MAX that scaling cannot overflow. */
#define LARGEST_VALUE 1e300

/* Of a feature's spread. A network of floats can do no better. */
#define FINEST_TOLERANCE 1e-6

/* In spreads. Only a row that the codec was not fitted to can lie further out. */
#define FARTHEST_TARGET 1e6F

static enum fault one_hot(const int64_t *categories, size_t count, int64_t value,
                          double *features) {
    bool seen = false;
    for (size_t i = 0; i < count; i++) {
        features[i] = categories[i] == value;
        seen |= categories[i] == value;
    }
    return seen ? FAULT_NONE : FAULT_CATEGORY;
}

enum fault coding_expand(const struct coding *coding, const void *row, size_t element,
                         double *features) {
    const phasm_variable *variable = coding->variable;
    double period = isos_period(variable);
    for (size_t part = 0; part < type_parts(variable->type); part++) {
        double value = row_value(row, variable, coding->side, element, part);
        if (!isfinite(value)) {
            return FAULT_INPUT_NOT_FINITE;
        }
        /* A double could not give such an output back, nor tell that it had not. */
        if (coding->side == SIDE_OUT && fabs(value) >= 0x1p53 && type_is_integer(variable->type) &&
            !variable_is_category(variable) && !variable->is_status) {
            return FAULT_RANGE;
        }
        if (coding->side == SIDE_IN && (value < variable->low || value > variable->high)) {
            return FAULT_BOUNDS;
        }
        value =
            isos_forward(&(struct value_place){row, variable, coding->side, element, part}, value);
        if (!(fabs(value) <= LARGEST_VALUE)) {
            return FAULT_RANGE;
        }
        if (period > 0) {
            double radians = remainder(value, period) * (2 * M_PI / period);
            features[2 * part] = sin(radians);
            features[2 * part + 1] = cos(radians);
        } else {
            features[part] = value;
        }
    }
    return coding->categories ? one_hot(coding->categories, coding->width,
                                        row_integer(row, variable, coding->side, element), features)
                              : FAULT_NONE;
}

static float scaled(const struct codec_side *own, size_t feature, double value) {
    double scale = own->statistics[SCALE][feature];
    value = compressed(value, own->statistics[LOG][feature]);
    return scale > 0 ? (float)((value - own->statistics[CENTER][feature]) / scale) : 0;
}

static enum fault encode_variable(const struct codec_side *own, const struct coding *coding,
                                  const char *row, float *features) {
    const phasm_variable *variable = coding->variable;
    if (coding->fixed &&
        memcmp(row + variable->offset[SIDE_IN], coding->fixed, variable_bytes(variable)) != 0) {
        return FAULT_FIXED;
    }
    for (size_t element = 0; element < variable->count; element++) {
        size_t first = coding->first + element * coding->width;
        if (!row_has(row, variable, SIDE_IN, element)) {
            memset(features + first, 0, coding->width * sizeof *features);
            continue;
        }
        double values[CODEC_MAX_CATEGORIES];
        enum fault fault = coding_expand(coding, row, element, values);
        if (fault) {
            return fault;
        }
        for (size_t i = 0; i < coding->width; i++) {
            if (values[i] < own->statistics[LOW][first + i] ||
                values[i] > own->statistics[HIGH][first + i]) {
                return coding->categories ? FAULT_CATEGORY : FAULT_RANGE;
            }
            features[first + i] = scaled(own, first + i, values[i]);
        }
    }
    return FAULT_NONE;
}

/* encode_variable for the commonest kind, with one feature for each element and the absent ones at
 * the end. False for any other, and on any doubt. */
static bool encode_reals(const struct codec_side *own, const struct coding *coding, const char *row,
                         float *features) {
    const phasm_variable *variable = coding->variable;
    size_t present = variable->conditional ? row_leading(row, variable, SIDE_IN) : variable->count;
    if (coding->width != 1 || coding->categories || present == SIZE_MAX) {
        return false;
    }
    for (size_t element = 0; element < variable->count; element++) {
        size_t feature = coding->first + element;
        if (element >= present) {
            features[feature] = 0;
            continue;
        }
        double raw = row_value(row, variable, SIDE_IN, element, 0);
        double value =
            variable->iso_count == 0
                ? raw
                : isos_forward(&(struct value_place){row, variable, SIDE_IN, element, 0}, raw);
        if (!(raw >= variable->low && raw <= variable->high && fabs(value) <= LARGEST_VALUE &&
              value >= own->statistics[LOW][feature] && value <= own->statistics[HIGH][feature])) {
            return false;
        }
        features[feature] = scaled(own, feature, value);
    }
    return true;
}

static enum fault encode_aliasing(const struct codec *codec, const void *row, float *features) {
    size_t count = codec->aliasing_count;
    bool seen = false;
    for (size_t i = 0; i < count; i++) {
        bool matches = codec->aliasing[i] == row_aliasing(codec->binding, row);
        seen |= matches;
        if (count > 1) {
            features[codec->sides[SIDE_IN].features - count + i] = matches;
        }
    }
    return seen ? FAULT_NONE : FAULT_ALIASING;
}

/* Names the reason that a column was refused. */
__attribute__((cold, noinline)) static enum fault diagnose(const struct codec_side *own,
                                                           const void *row, float *features) {
    for (size_t i = 0; i < own->coding_count; i++) {
        enum fault fault = encode_variable(own, &own->codings[i], row, features);
        if (fault) {
            return fault;
        }
    }
    return FAULT_RANGE;
}

__attribute__((noinline)) static enum fault encode_others(const struct codec *codec,
                                                          const void *row, float *features) {
    const struct codec_side *own = &codec->sides[SIDE_IN];
    for (size_t i = 0; i < own->other_count; i++) {
        enum fault fault = encode_reals(own, own->others[i], row, features)
                               ? FAULT_NONE
                               : encode_variable(own, own->others[i], row, features);
        if (fault) {
            return fault;
        }
    }
    return codec_is_on_levels(codec, row) ? encode_aliasing(codec, row, features) : FAULT_RANGE;
}

static inline bool encode_column(const struct column *column, double value, float *features) {
    features[column->feature] =
        (float)((compressed(value, column->log) - column->center) * column->factor);
    return value >= column->low && value <= column->high;
}

enum fault codec_encode(const struct codec *codec, const void *row, float *features) {
    const struct codec_side *own = &codec->sides[SIDE_IN];
    const struct column *column = own->columns;
    features[0] = 0;
    for (const struct column *end = own->columns + own->doubles; column < end; column++) {
        double value;
        memcpy(&value, (const char *)row + column->offset, sizeof value);
        if (!encode_column(column, value, features)) {
            return diagnose(own, row, features);
        }
    }
    for (const struct column *end = own->columns + own->column_count; column < end; column++) {
        float value;
        memcpy(&value, (const char *)row + column->offset, sizeof value);
        if (!encode_column(column, (double)value, features)) {
            return diagnose(own, row, features);
        }
    }
    bool done = own->other_count == 0 && codec->counts[ARRAY_LEVELS] == 0 &&
                codec->aliasing_count == 1 &&
                codec->aliasing[0] == row_aliasing(codec->binding, row);
    return done ? FAULT_NONE : encode_others(codec, row, features);
}

void codec_expand(const struct codec *codec, const void *row, double *values) {
    const struct codec_side *own = &codec->sides[SIDE_IN];
    for (size_t i = 0; i < own->column_count; i++) {
        const char *bytes = (const char *)row + own->columns[i].offset;
        if (i < own->doubles) {
            memcpy(&values[own->columns[i].feature], bytes, sizeof(double));
        } else {
            values[own->columns[i].feature] = type_load(PHASM_FLOAT, bytes);
        }
    }
    for (size_t i = 0; i < own->other_count; i++) {
        const struct coding *coding = own->others[i];
        for (size_t element = 0; coding->width > 0 && element < coding->variable->count;
             element++) {
            double *first = values + coding->first + element * coding->width;
            memset(first, 0, coding->width * sizeof *first);
            if (row_has(row, coding->variable, SIDE_IN, element)) {
                coding_expand(coding, row, element, first);
            }
        }
    }
}

bool codec_targets(const struct codec *codec, const void *row, float *targets, float *tolerances) {
    const struct codec_side *own = &codec->sides[SIDE_OUT];
    memset(targets, 0, own->features * sizeof *targets);
    memset(tolerances, 0, own->features * sizeof *tolerances);
    for (const struct coding *coding = own->codings; coding < own->codings + own->coding_count;
         coding++) {
        for (size_t element = 0; element < coding->variable->count; element++) {
            double values[CODEC_MAX_CATEGORIES];
            memset(values, 0, coding->width * sizeof *values);
            if (!row_has(row, coding->variable, SIDE_OUT, element)) {
                continue;
            }
            if (coding_expand(coding, row, element, values) ||
                (coding->variable->is_status &&
                 row_integer(row, coding->variable, SIDE_OUT, element) !=
                     coding->variable->success)) {
                return false;
            }
            for (size_t i = 0; i < coding->width; i++) {
                size_t feature = coding->first + element * coding->width + i;
                targets[feature] = fminf(fmaxf(scaled(own, feature, values[i]), -FARTHEST_TARGET),
                                         FARTHEST_TARGET);
                double scale = own->statistics[SCALE][feature];
                size_t part = i * type_parts(coding->variable->type) / coding->width;
                double tolerance =
                    scale > 0 ? coding_tolerance(codec, coding, row, element, part) / scale : 0;
                tolerances[feature] =
                    scale > 0 ? (float)fmin(fmax(tolerance, FINEST_TOLERANCE), 1) : 0;
            }
        }
    }
    return !row_is_unfinished(codec->binding, row);
}
