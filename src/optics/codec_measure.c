/* Measures rows for a codec: ranges, spreads, tolerances, log scales and scaling. */
#include "optics/codec_rows.h"
#include "optics/isos.h"

#include <float.h>
#include <stdlib.h>

/* No scaled input is larger than this, however rare its extreme values are. */
#define LARGEST_FEATURE 16.0

/* Values span decades if the natural logs of their sizes spread as those of 2.5 evenly filled
 * decades do, and the typical size is far below the largest. Evenly spread values give 1 and 1/e.
 */
#define DECADES_SPREAD 1.65
#define DECADES_TYPICAL 0.07
#define SMALLEST_SIZE 1e-30 /* of the largest, so that a stray denormal decides nothing */

/* A log serves about as well with a threshold that is this many times too large or too small. */
#define THRESHOLD_SLACK 10.0

/* Each pass needs the results of the one before. */
enum pass {
    PASS_RANGES,
    PASS_SIZES,
    PASS_SCALING,
    PASS_COUNT
};

/* Values are mapped from their range onto [-1, 1], so that the sums cannot overflow or cancel. */
struct moments {
    double low;
    double high;
    double count;
    double sum;
    double squares;
};

static const struct moments no_moments = {HUGE_VAL, -HUGE_VAL, 0, 0, 0};

struct tally {
    struct moments raw;    /* its range alone is used */
    struct moments sizes;  /* of the logs of its sizes */
    struct moments scaled; /* after any log that is chosen */
};

struct measuring {
    struct codec *codec;
    struct codec_options options;
    enum side side;
    enum pass pass;
    struct tally *features;
    struct moments *values; /* of the outputs, in their own units */
};

static void widen(double *low, double *high, double value) {
    *low = value < *low ? value : *low;
    *high = value > *high ? value : *high;
}

static void accumulate(struct moments *moments, double value) {
    if (moments->high > moments->low) {
        double unit =
            2 * ((value / 2 - moments->low / 2) / (moments->high / 2 - moments->low / 2)) - 1;
        moments->count++;
        moments->sum += unit;
        moments->squares += unit * unit;
    }
}

static double half_range(const struct moments *moments) {
    return moments->high / 2 - moments->low / 2;
}

static double mean_of(const struct moments *moments) {
    return moments->count > 0
               ? moments->low + half_range(moments) * (1 + moments->sum / moments->count)
               : moments->low;
}

static double spread_of(const struct moments *moments) {
    double mean = moments->count > 0 ? moments->sum / moments->count : 0;
    return moments->count > 0 ? half_range(moments) *
                                    sqrt(fmax(moments->squares / moments->count - mean * mean, 0))
                              : 0;
}

static double largest_size(const struct moments *moments) {
    return moments->low > moments->high ? 0 : fmax(fabs(moments->low), fabs(moments->high));
}

/* ---- Passes over the rows ------------------------------------------------------------------- */

static void observe_feature(const struct measuring *m, size_t feature, double value) {
    struct tally *tally = &m->features[feature];
    if (m->pass == PASS_RANGES) {
        widen(&tally->raw.low, &tally->raw.high, value);
    } else if (m->pass == PASS_SCALING) {
        accumulate(&tally->scaled,
                   compressed(value, m->codec->sides[m->side].statistics[LOG][feature]));
    } else if (value != 0) {
        accumulate(&tally->sizes, fmax(log(fabs(value)), tally->sizes.low));
    }
}

static void observe_value(const struct measuring *m, const struct coding *coding,
                          const struct value_place *place) {
    const phasm_variable *variable = coding->variable;
    double value = row_value(place->row, variable, m->side, place->element, place->part);
    if (m->pass == PASS_RANGES) {
        double *range =
            (double *)m->codec->arrays[ARRAY_RANGES] + 2 * (variable->index * SIDE_COUNT + m->side);
        widen(&range[0], &range[1], value);
    }
    if (m->side == SIDE_IN) {
        return;
    }
    struct moments *moments =
        &m->values[value_index(m->codec, variable, place->element, place->part)];
    if (m->pass == PASS_RANGES) {
        widen(&moments->low, &moments->high, value);
    } else if (m->pass == PASS_SIZES && !row_is_guided(m->codec->binding, place->row)) {
        accumulate(moments, value); /* guided rows seek out extremes, and would widen a tolerance */
    }
    double *const *statistics = m->codec->sides[SIDE_OUT].statistics;
    size_t feature = coding->first + place->element * coding->width + 2 * place->part;
    for (size_t i = 0; m->pass == PASS_RANGES && isos_period(variable) > 0 && i < 2; i++) {
        widen(&statistics[LOW][feature + i], &statistics[HIGH][feature + i],
              isos_forward(place, value));
    }
}

static void observe_variable(const struct measuring *m, const struct coding *coding,
                             const char *row) {
    const phasm_variable *variable = coding->variable;
    for (size_t element = 0; element < variable->count; element++) {
        double values[CODEC_MAX_CATEGORIES];
        if (!row_has(row, variable, m->side, element) ||
            coding_expand(coding, row, element, values)) {
            continue;
        }
        for (size_t i = 0; i < coding->width; i++) {
            observe_feature(m, coding->first + element * coding->width + i, values[i]);
        }
        for (size_t part = 0; part < type_parts(variable->type); part++) {
            observe_value(m, coding, &(struct value_place){row, variable, m->side, element, part});
        }
    }
}

/* ---- What follows from each pass ------------------------------------------------------------ */

static double rounding_of(phasm_type type) {
    return type_is_integer(type)               ? 0
           : type_of_part(type) == PHASM_FLOAT ? (double)FLT_EPSILON
                                               : DBL_EPSILON;
}

/* An input gets a log if it spans decades. So does an output, down to the size at which its
 * tolerance stops being relative, since a log then gives every value the same room for error. */
static double choose_log(const struct coding *coding, const struct tally *tally) {
    const phasm_variable *variable = coding->variable;
    bool possible = coding->side == SIDE_IN || variable->relative > 0;
    for (size_t i = 0; i < variable->iso_count; i++) {
        possible &= variable->isos[i].kind == ISO_TYPE ||
                    (variable->isos[i].kind == ISO_CHANGE && coding->side == SIDE_IN);
    }
    double largest = largest_size(&tally->raw);
    double typical = exp(mean_of(&tally->sizes));
    double spread = spread_of(&tally->sizes);
    if (!possible || isos_period(variable) > 0 || spread < DECADES_SPREAD ||
        typical > DECADES_TYPICAL * largest) {
        return 0;
    }
    bool one_sign = tally->raw.low > 0 || tally->raw.high < 0;
    double smallest = one_sign ? fmin(fabs(tally->raw.low), fabs(tally->raw.high)) : 0;
    double threshold = typical * exp((one_sign ? -3 : -1.5) * spread);
    threshold = fmax(fmax(threshold, smallest / 1024), fmax(largest * SMALLEST_SIZE, DBL_MIN));
    return coding->side == SIDE_IN
               ? threshold
               : fmin(fmax(threshold, variable->absolute / variable->relative), largest);
}

/* A network can be carried over to new rows only if the logs are exactly what they were. */
static double prefer_earlier_log(const struct measuring *m, size_t feature, double threshold) {
    const struct codec *earlier = m->options.earlier;
    double before = earlier ? earlier->sides[m->side].statistics[LOG][feature] : 0;
    return before < THRESHOLD_SLACK * threshold && threshold < THRESHOLD_SLACK * before ? before
                                                                                        : threshold;
}

/* An output that varies only in its last bits is a constant; its noise would swamp the loss. */
static bool is_constant(const struct coding *coding, const struct moments *raw) {
    bool exact = coding->side == SIDE_IN || coding->variable->iso_count > 0;
    return raw->high - raw->low <=
           (exact ? 0 : 2 * rounding_of(coding->variable->type)) * fabs(raw->low);
}

static void settle_scaling(double *const *statistics, const struct coding *coding, size_t feature,
                           const struct tally *tally) {
    if (coding->side == SIDE_IN || isos_period(coding->variable) == 0) {
        statistics[LOW][feature] = tally->raw.low;
        statistics[HIGH][feature] = tally->raw.high;
    }
    if (tally->raw.low > tally->raw.high) {
        return;
    }
    statistics[CENTER][feature] = mean_of(&tally->scaled);
    if (!is_constant(coding, &tally->raw)) {
        double half = half_range(&tally->scaled);
        double least = coding->categories        ? half
                       : coding->side == SIDE_IN ? 2 * half / LARGEST_FEATURE
                                                 : 0;
        statistics[SCALE][feature] = fmax(fmax(spread_of(&tally->scaled), least), DBL_MIN);
    }
}

static void settle_feature(const struct measuring *m, const struct coding *coding, size_t feature) {
    double *const *statistics = m->codec->sides[m->side].statistics;
    struct tally *tally = &m->features[feature];
    if (m->pass == PASS_RANGES && largest_size(&tally->raw) > 0) {
        tally->sizes.high = log(largest_size(&tally->raw));
        tally->sizes.low = tally->sizes.high + log(SMALLEST_SIZE);
    } else if (m->pass == PASS_SIZES) {
        double threshold = statistics[LOG][feature] =
            m->options.without_logs ? 0 : prefer_earlier_log(m, feature, choose_log(coding, tally));
        tally->scaled.low = compressed(tally->raw.low, threshold);
        tally->scaled.high = compressed(tally->raw.high, threshold);
    } else if (m->pass == PASS_SCALING) {
        settle_scaling(statistics, coding, feature, tally);
    }
}

/* Angles on both sides of the end of a turn are close together, as their sines and cosines show. */
static double spread_round_circle(const struct measuring *m, const struct coding *coding,
                                  size_t value) {
    double period = isos_period(coding->variable);
    if (period == 0 || coding->variable->iso_count > 1) {
        return HUGE_VAL;
    }
    const struct tally *pair = &m->features[coding->first + 2 * value];
    double variance = pow(spread_of(&pair[0].scaled), 2) + pow(spread_of(&pair[1].scaled), 2);
    return variance < 1 ? sqrt(-log1p(-variance)) * period / (2 * M_PI) : HUGE_VAL;
}

static void settle_tolerances(const struct measuring *m, const struct coding *coding) {
    const phasm_variable *variable = coding->variable;
    bool exact = variable->is_status || variable_is_category(variable);
    size_t first = value_index(m->codec, variable, 0, 0);
    for (size_t i = first; i < first + variable_numbers(variable); i++) {
        double spread = fmin(spread_of(&m->values[i]), spread_round_circle(m, coding, i - first));
        double noise = 4 * rounding_of(variable->type) * largest_size(&m->values[i]);
        ((double *)m->codec->arrays[ARRAY_SPREADS])[i] = spread;
        ((double *)m->codec->arrays[ARRAY_ABSOLUTE])[i] =
            variable->has_tolerance ? variable->absolute
            : exact                 ? 0
                                    : fmax(m->options.default_share * spread, noise);
        ((double *)m->codec->arrays[ARRAY_RELATIVE])[i] = variable->relative;
    }
}

static bool check_angle(const struct codec_side *own, const struct coding *coding,
                        struct error *error) {
    /* With room for a turn whose ends were rounded to float. */
    double turn = isos_period(coding->variable) * (1 + 4 * (double)FLT_EPSILON);
    for (size_t i = coding->first;
         turn > 0 && i < coding->first + coding->variable->count * coding->width; i++) {
        if (own->statistics[HIGH][i] - own->statistics[LOW][i] > turn) {
            return FAIL(error, PHASM_ERROR_TRAINING,
                        "the angle \"%s\" spans more than one turn, which a sine and cosine cannot "
                        "give back; learn it as a change, or without phasm_as_angle",
                        coding->variable->name);
        }
    }
    return true;
}

static void run_passes(struct measuring *m, const struct rows *rows) {
    const struct codec_side *own = &m->codec->sides[m->side];
    const struct coding *end = own->codings + own->coding_count;
    for (size_t i = 0; i < own->features; i++) {
        m->features[i] = (struct tally){no_moments, no_moments, no_moments};
        own->statistics[LOW][i] = HUGE_VAL;
        own->statistics[HIGH][i] = -HUGE_VAL;
    }
    for (m->pass = PASS_RANGES; m->pass < PASS_COUNT; m->pass++) {
        for (size_t i = 0; i < rows->count; i++) {
            for (const struct coding *coding = own->codings; coding < end; coding++) {
                observe_variable(m, coding, rows_at(rows, i));
            }
        }
        for (const struct coding *coding = own->codings; coding < end; coding++) {
            for (size_t i = 0; i < coding->variable->count * coding->width; i++) {
                settle_feature(m, coding, coding->first + i);
            }
        }
    }
}

bool codec_measure(struct codec *codec, const struct rows *rows, struct codec_options options,
                   struct error *error) {
    const struct codec_side *outputs = &codec->sides[SIDE_OUT];
    size_t inputs = codec->sides[SIDE_IN].features;
    if (options.earlier && !codec_same_layout(options.earlier, codec)) {
        options.earlier = NULL;
    }
    struct measuring m = {
        .codec = codec,
        .options = options,
        .features =
            calloc(inputs > outputs->features ? inputs : outputs->features, sizeof *m.features),
        .values = calloc(outputs->values, sizeof *m.values)};
    bool measured = (m.features && m.values) || FAIL_MEMORY(error);
    for (size_t i = 0; i < codec->counts[ARRAY_RANGES]; i++) {
        ((double *)codec->arrays[ARRAY_RANGES])[i] = i % 2 ? -HUGE_VAL : HUGE_VAL;
    }
    for (size_t i = 0; measured && i < outputs->values; i++) {
        m.values[i] = no_moments;
    }
    for (m.side = SIDE_IN; measured && m.side < SIDE_COUNT; m.side++) {
        run_passes(&m, rows);
    }
    for (size_t i = 0; measured && i < outputs->coding_count; i++) {
        settle_tolerances(&m, &outputs->codings[i]);
        measured = check_angle(outputs, &outputs->codings[i], error);
    }
    free(m.features);
    free(m.values);
    return measured;
}
