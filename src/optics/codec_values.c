/* Lays out the values that a user's own model sees, and makes a codec without rows for one. */
#include "optics/codec_values.h"

#include "base/random.h"
#include "optics/codec_parts.h"
#include "optics/isos.h"

#include <stdlib.h>

/* Conservation moves an output by a share of its spread at most. These leave it the room of its
 * tolerance, or else the same room as the others. */
#define SPREAD_WITH_TOLERANCE 1e300
#define SPREAD_WITHOUT_TOLERANCE 100

/* Where nothing is known of an input. Positive and short of 1, for logs, roots and inverse sines.
 */
#define INVENTED_LOW 0.1
#define INVENTED_HIGH 0.9

static const struct coding *codings_end(const struct codec_side *own) {
    return own->codings + own->coding_count;
}

static size_t coding_values(const struct coding *coding) {
    return coding->variable->count * coding->width;
}

static bool check_needs_no_rows(const struct binding *binding, struct error *error) {
    for (size_t i = 0; i < binding->variable_count; i++) {
        const phasm_variable *variable = binding->variables[i];
        if (variable->is_fixed || variable_is_category(variable)) {
            return FAIL(error, PHASM_ERROR_BINDING,
                        "only captures can tell %s \"%s\"; capture some calls, and then use `phasm "
                        "import`",
                        variable->is_fixed ? "the value of the fixed variable"
                                           : "the categories of",
                        variable->name);
        }
    }
    return true;
}

static void open_coding(struct codec *codec, const struct coding *coding) {
    const phasm_variable *variable = coding->variable;
    double *const *statistics = codec->sides[coding->side].statistics;
    /* An angle is given back within half a turn of the middle of its range. */
    bool bounded_angle = coding->side == SIDE_OUT && isos_period(variable) > 0 &&
                         variable->iso_count == 1 && isfinite(variable->high - variable->low);
    for (size_t i = coding->first; i < coding->first + coding_values(coding); i++) {
        statistics[LOW][i] = bounded_angle ? variable->low : (double)-FLT_MAX;
        statistics[HIGH][i] = bounded_angle ? variable->high : (double)FLT_MAX;
        statistics[SCALE][i] = 1;
    }
    for (size_t i = 0; coding->side == SIDE_OUT && i < variable_numbers(variable); i++) {
        size_t index = value_index(codec, variable, 0, 0) + i;
        bool declared = variable->has_tolerance;
        ((double *)codec->arrays[ARRAY_SPREADS])[index] =
            declared ? SPREAD_WITH_TOLERANCE : SPREAD_WITHOUT_TOLERANCE;
        ((double *)codec->arrays[ARRAY_ABSOLUTE])[index] =
            declared ? variable->absolute : CODEC_NO_TOLERANCE;
        ((double *)codec->arrays[ARRAY_RELATIVE])[index] = variable->relative;
    }
}

struct codec *codec_open(const struct binding *binding, struct error *error) {
    int64_t *counts = calloc(binding->variable_count + 1, sizeof *counts);
    struct codec *codec = NULL;
    if ((counts || FAIL_MEMORY(error)) && check_needs_no_rows(binding, error)) {
        counts[binding->variable_count] = 1; /* one aliasing code, that of buffers that are apart */
        struct codec_array arrays[CODEC_ARRAY_COUNT] = {
            [ARRAY_CATEGORY_COUNTS] = {.count = binding->variable_count + 1, .data = counts},
            [ARRAY_CATEGORIES] = {.count = 1},
        };
        codec = codec_new(binding, arrays, error);
    }
    free(counts);
    if (!codec) {
        return NULL;
    }
    for (const struct codec_side *own = codec->sides; own < codec->sides + SIDE_COUNT; own++) {
        for (const struct coding *coding = own->codings; coding < codings_end(own); coding++) {
            open_coding(codec, coding);
        }
    }
    for (size_t i = 0; i < codec->counts[ARRAY_RANGES]; i++) {
        ((double *)codec->arrays[ARRAY_RANGES])[i] = i % 2 ? -HUGE_VAL : HUGE_VAL;
    }
    if (!codec_prepare(codec, error)) {
        codec_free(codec);
        return NULL;
    }
    return codec;
}

bool codec_can_judge(const struct codec *codec) {
    const double *absolute = codec->arrays[ARRAY_ABSOLUTE];
    bool any = false;
    for (size_t i = 0; i < codec->counts[ARRAY_ABSOLUTE]; i++) {
        any |= absolute[i] < CODEC_NO_TOLERANCE;
    }
    return any;
}

size_t codec_value_count(const struct codec *codec, enum side side) {
    const struct codec_side *own = &codec->sides[side];
    return own->coding_count ? codings_end(own)[-1].first + coding_values(codings_end(own) - 1) : 0;
}

struct codec_scaling codec_scaling(const struct codec *codec, enum side side) {
    double *const *statistics = codec->sides[side].statistics;
    return (struct codec_scaling){statistics[CENTER], statistics[SCALE]};
}

struct codec_tensor *codec_tensors(const struct codec *codec, enum side side, size_t *count) {
    const struct codec_side *own = &codec->sides[side];
    struct codec_tensor *tensors = calloc(own->coding_count + 1, sizeof *tensors);
    *count = 0;
    for (const struct coding *coding = own->codings; tensors && coding < codings_end(own);
         coding++) {
        const phasm_variable *variable = coding->variable;
        if (coding->width == 0) {
            continue;
        }
        struct codec_tensor *tensor = &tensors[(*count)++];
        *tensor = (struct codec_tensor){
            variable->name, variable->rank, {0}, coding_values(coding), variable->conditional};
        for (size_t i = 0; i < variable->rank; i++) {
            tensor->shape[i] = variable->shape[i];
        }
        if (coding->width > 1 || coding->categories) {
            tensor->shape[tensor->rank++] = coding->width;
        }
    }
    return tensors;
}

double codec_doubt(const struct codec *codec, const void *answer, const double *doubts) {
    const struct codec_side *own = &codec->sides[SIDE_OUT];
    double worst = 0;
    for (const struct coding *coding = own->codings; coding < codings_end(own); coding++) {
        const phasm_variable *variable = coding->variable;
        bool judged = codec_tolerance(codec, variable, 0, 0, 0) < CODEC_NO_TOLERANCE;
        for (size_t i = 0; i < coding_values(coding); i++) {
            size_t element = i / coding->width;
            size_t part = i % coding->width * type_parts(variable->type) / coding->width;
            double doubt = fabs(doubts[coding->first + i]);
            if (doubt != 0 && row_has(answer, variable, SIDE_OUT, element)) {
                doubt /= judged ? coding_tolerance(codec, coding, answer, element, part) : 1;
                worst = isnan(doubt) ? HUGE_VAL : fmax(worst, doubt);
            }
        }
    }
    return worst;
}

static double invent(const phasm_variable *variable, uint64_t *random) {
    double share = random_uniform(random, INVENTED_LOW, INVENTED_HIGH);
    if (variable->iso_count > 0) {
        return share;
    }
    bool whole = type_is_integer(variable->type);
    double width = whole && variable->type != PHASM_BOOL ? 2 : 1;
    double low = isfinite(variable->low)    ? variable->low
                 : isfinite(variable->high) ? variable->high - width
                                            : 0;
    double high = isfinite(variable->high) ? variable->high : low + width;
    double value = (1 - share) * low + share * high;
    return whole ? round(value) : value;
}

void codec_invent(const struct codec *codec, size_t rows, double *values) {
    const struct codec_side *own = &codec->sides[SIDE_IN];
    uint64_t random = 0;
    for (; rows > 0; rows--) {
        for (const struct coding *coding = own->codings; coding < codings_end(own); coding++) {
            for (size_t i = 0; i < coding_values(coding); i++) {
                *values++ = invent(coding->variable, &random);
            }
        }
    }
}
