/* From a network's answer to the outputs of a row. */
#include "optics/codec_parts.h"
#include "optics/codec_values.h"
#include "optics/isos.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* A network's features, or else the values of a user's own model. */
struct answer {
    const float *features;
    const double *values;
};

static inline double clamped(double value, double low, double high) {
    value = value < low ? low : value;
    return value > high ? high : value;
}

static double unscaled(const struct codec_side *own, size_t feature, struct answer answer) {
    if (answer.values) {
        return answer.values[feature];
    }
    return expanded(own->statistics[CENTER][feature] +
                        own->statistics[SCALE][feature] * (double)answer.features[feature],
                    own->statistics[LOG][feature]);
}

/* Of the angles with this sine and cosine, the one nearest the middle of those that training saw.
 */
static double angle(const struct codec_side *own, size_t feature, struct answer answer,
                    double period) {
    double middle = own->statistics[LOW][feature] / 2 + own->statistics[HIGH][feature] / 2;
    double value = atan2(unscaled(own, feature, answer), unscaled(own, feature + 1, answer)) *
                   (period / (2 * M_PI));
    return middle + remainder(value - middle, period);
}

static enum fault decode_category(const struct codec_side *own, const struct coding *coding,
                                  size_t first, struct answer answer, char *bytes) {
    size_t best = 0;
    for (size_t i = 1; i < coding->width; i++) {
        best = unscaled(own, first + i, answer) > unscaled(own, first + best, answer) ? i : best;
    }
    const phasm_variable *variable = coding->variable;
    type_store_integer(variable->type, bytes, coding->categories[best]);
    double value = type_load(variable->type, bytes);
    return value >= variable->low && value <= variable->high ? FAULT_NONE : FAULT_OUTPUT_UNFIT;
}

static enum fault decode_element(const struct codec_side *own, const struct coding *coding,
                                 size_t element, struct answer answer, char *row) {
    const phasm_variable *variable = coding->variable;
    char *bytes = row + variable->offset[SIDE_OUT] + element * type_size(variable->type);
    size_t first = coding->first + element * coding->width;
    if (variable->is_status) {
        type_store_integer(variable->type, bytes, variable->success);
        return FAULT_NONE;
    }
    if (coding->width == 0 || own->statistics[LOW][first] > own->statistics[HIGH][first]) {
        return FAULT_RANGE; /* training never saw this element */
    }
    for (size_t i = 0; i < coding->width; i++) {
        if (!isfinite(answer.values ? answer.values[first + i]
                                    : (double)answer.features[first + i])) {
            return FAULT_OUTPUT_NOT_FINITE;
        }
    }
    if (coding->categories) {
        return decode_category(own, coding, first, answer, bytes);
    }
    phasm_type type = type_of_part(variable->type);
    double period = isos_period(variable);
    double low;
    double high;
    variable_limits(variable, &low, &high);
    for (size_t part = 0; part < type_parts(variable->type); part++) {
        double value = period > 0 ? angle(own, first + 2 * part, answer, period)
                                  : unscaled(own, first + part, answer);
        value = isos_backward(&(struct value_place){row, variable, SIDE_OUT, element, part}, value);
        if (!isfinite(value)) {
            return isnan(value) ? FAULT_OUTPUT_UNFIT : FAULT_OUTPUT_NOT_FINITE;
        }
        if (!type_store(type, bytes + part * type_size(type), clamped(value, low, high))) {
            return FAULT_OUTPUT_UNFIT;
        }
    }
    return FAULT_NONE;
}

/* In the order declared, so a length or tag is in the row before the values that it governs. */
__attribute__((noinline)) static enum fault decode_others(const struct codec_side *own,
                                                          struct answer answer, char *row) {
    for (size_t i = 0; i < own->other_count; i++) {
        const phasm_variable *variable = own->others[i]->variable;
        memset(row + variable->offset[SIDE_OUT], 0, variable_bytes(variable));
        for (size_t element = 0; element < variable->count; element++) {
            enum fault fault = row_has(row, variable, SIDE_OUT, element)
                                   ? decode_element(own, own->others[i], element, answer, row)
                                   : FAULT_NONE;
            if (fault) {
                return fault;
            }
        }
    }
    return FAULT_NONE;
}

__attribute__((always_inline)) static inline enum fault decode(const struct codec *codec,
                                                               struct answer answer, void *row) {
    const struct codec_side *own = &codec->sides[SIDE_OUT];
    for (size_t i = 0; i < own->column_count; i++) {
        const struct column *column = &own->columns[i];
        double value = answer.values
                           ? answer.values[column->feature]
                           : expanded(column->center +
                                          column->factor * (double)answer.features[column->feature],
                                      column->log);
        /* Branches, not selects: they keep the checks off the path of the result. */
        if (__builtin_expect(!(value > column->low && value < column->high), 0)) {
            if (!isfinite(value)) {
                return FAULT_OUTPUT_NOT_FINITE;
            }
            value = clamped(value, column->low, column->high);
        }
        if (i < own->doubles) {
            memcpy((char *)row + column->offset, &value, sizeof value);
        } else if (fabs(value) <= (double)FLT_MAX) {
            memcpy((char *)row + column->offset, &(float){(float)value}, sizeof(float));
        } else {
            return FAULT_OUTPUT_UNFIT;
        }
    }
    enum fault fault = own->other_count ? decode_others(own, answer, row) : FAULT_NONE;
    return fault || codec->binding->law_count == 0 ? fault : codec_conserve(codec, row);
}

enum fault codec_decode(const struct codec *codec, const float *features, void *row) {
    return decode(codec, (struct answer){features, NULL}, row);
}

__attribute__((nonnull)) enum fault codec_collapse(const struct codec *codec, const double *values,
                                                   void *row) {
    return decode(codec, (struct answer){NULL, values}, row);
}
