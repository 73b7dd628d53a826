/* Judges answers by their tolerances: the one meaning of "good" for training, audits and reports.
 */
#include "optics/codec_parts.h"
#include "optics/isos.h"

double codec_tolerance(const struct codec *codec, const phasm_variable *variable, size_t element,
                       size_t part, double truth) {
    size_t index = value_index(codec, variable, element, part);
    return ((const double *)codec->arrays[ARRAY_ABSOLUTE])[index] +
           ((const double *)codec->arrays[ARRAY_RELATIVE])[index] * fabs(truth);
}

bool variable_is_rounded(const phasm_variable *variable) {
    bool rounded = type_is_integer(variable->type);
    for (size_t i = 0; i < variable->iso_count; i++) {
        rounded |= variable->isos[i].kind == ISO_TYPE && type_is_integer(variable->isos[i].type);
    }
    return rounded;
}

double coding_tolerance(const struct codec *codec, const struct coding *coding, const void *row,
                        size_t element, size_t part) {
    const phasm_variable *variable = coding->variable;
    if (coding->categories) {
        return CATEGORY_TOLERANCE;
    }
    struct value_place place = {row, variable, SIDE_OUT, element, part};
    double truth = row_value(row, variable, SIDE_OUT, element, part);
    double tolerance = codec_tolerance(codec, variable, element, part, truth);
    /* A whole number is right within a half. It is moved by whole steps, which rounding keeps. */
    double step = variable_is_rounded(variable) ? floor(tolerance) + 1 : tolerance;
    double share = variable_is_rounded(variable) ? (step - 0.5) / step : 1;
    double period = isos_period(variable);
    size_t feature = coding->first + element * coding->width + part;
    double threshold = period > 0 ? 0 : codec->sides[SIDE_OUT].statistics[LOG][feature];
    double here = compressed(isos_forward(&place, truth), threshold);
    double nearer = fmin(fabs(compressed(isos_forward(&place, truth + step), threshold) - here),
                         fabs(compressed(isos_forward(&place, truth - step), threshold) - here));
    return share * nearer * (period > 0 ? 2 * M_PI / period : 1);
}

/* Whether the value itself is an angle, and not just what the isos before make of it. */
static bool is_angle(const phasm_variable *variable) {
    return isos_period(variable) > 0 &&
           (variable->iso_count == 1 ||
            (variable->iso_count == 2 && variable->isos[0].kind == ISO_CHANGE));
}

double codec_difference(const phasm_variable *variable, size_t element, size_t part,
                        const void *truth, const void *answer) {
    bool present = row_has(truth, variable, SIDE_OUT, element);
    if (present != row_has(answer, variable, SIDE_OUT, element)) {
        return HUGE_VAL;
    }
    if (!present) {
        return 0;
    }
    if (variable->is_status || variable_is_category(variable)) {
        return row_integer(truth, variable, SIDE_OUT, element) ==
                       row_integer(answer, variable, SIDE_OUT, element)
                   ? 0
                   : HUGE_VAL;
    }
    double difference = row_value(answer, variable, SIDE_OUT, element, part) -
                        row_value(truth, variable, SIDE_OUT, element, part);
    bool inexact = type_is_integer(variable->type) &&
                   fabs(row_value(truth, variable, SIDE_OUT, element, part)) >= 0x1p53;
    return !isfinite(difference) || inexact ? HUGE_VAL
           : is_angle(variable)             ? remainder(difference, isos_period(variable))
                                            : difference;
}

double codec_error(const struct codec *codec, const void *truth, const void *answer,
                   const phasm_variable **culprit) {
    const struct codec_side *own = &codec->sides[SIDE_OUT];
    double worst = -1;
    for (const struct coding *coding = own->codings; coding < own->codings + own->coding_count;
         coding++) {
        const phasm_variable *variable = coding->variable;
        size_t parts = type_parts(variable->type);
        for (size_t i = 0; i < variable->count * parts; i++) {
            double error = fabs(codec_difference(variable, i / parts, i % parts, truth, answer));
            if (error > 0 && isfinite(error)) {
                error /=
                    codec_tolerance(codec, variable, i / parts, i % parts,
                                    row_value(truth, variable, SIDE_OUT, i / parts, i % parts));
            }
            if (error > worst && culprit) {
                *culprit = variable;
            }
            worst = fmax(worst, error);
        }
    }
    return row_is_unfinished(codec->binding, truth) ? HUGE_VAL : worst;
}
