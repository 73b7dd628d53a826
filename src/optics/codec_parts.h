/* What the files that make up the codec share. */
#ifndef PHASM_OPTICS_CODEC_PARTS_H
#define PHASM_OPTICS_CODEC_PARTS_H

#include "optics/codec.h"

#include <math.h>

/* The stored arrays. The first ten have a number for each feature of their side: the range that
 * training saw after isos, with low > high if it saw none; the threshold of a signed log that it
 * chose, or 0; and the scaling after that, with a scale of 0 for a constant. An output angle's two
 * features hold the angle's own range. */
enum statistic {
    LOW,
    HIGH,
    LOG,
    CENTER,
    SCALE,
    STATISTIC_COUNT
};
enum {
    ARRAY_CATEGORY_COUNTS = SIDE_COUNT * STATISTIC_COUNT, /* per variable, then of aliasing codes */
    ARRAY_CATEGORIES,                                     /* each of those lists, ascending */
    ARRAY_FIXED,                                          /* the bytes of each fixed variable */
    ARRAY_RANGES, /* per variable and side, the least and greatest value */

    /* For each real number of the outputs, in its own units: its standard deviation, and the two
     * parts of its tolerance. */
    ARRAY_SPREADS,
    ARRAY_ABSOLUTE,
    ARRAY_RELATIVE,

    ARRAY_LEVELS, /* see codec_levels.c */
};

/* How one variable appears on one side. */
struct coding {
    const phasm_variable *variable;
    enum side side;
    size_t first;              /* feature */
    size_t width;              /* features per element */
    const int64_t *categories; /* `width` of them, or null */
    const unsigned char *fixed;
};

/* A float or double that is always there and has no isos, with everything that it needs. */
struct column {
    double low; /* for an input, the bounds within the trained range; for an output, the bounds */
    double high;
    double log;
    double center;
    double factor;
    uint32_t offset;
    uint32_t feature;
};

struct codec_side {
    size_t features;
    size_t values;          /* real numbers */
    struct coding *codings; /* of every variable on this side */
    size_t coding_count;
    double *statistics[STATISTIC_COUNT];

    /* The quick way to the same result: columns of doubles, then of floats, then the rest. */
    struct column *columns;
    size_t doubles;
    size_t column_count;
    const struct coding **others;
    size_t other_count;
};

struct codec {
    struct codec_side sides[SIDE_COUNT];
    const struct binding *binding;
    size_t *first_values;    /* of each variable's output */
    const int64_t *aliasing; /* the codes seen; more than one makes a one-hot at the inputs' end */
    size_t aliasing_count;
    void *arrays[CODEC_ARRAY_COUNT];
    size_t counts[CODEC_ARRAY_COUNT];
};

/* A codec with these categories and fixed values, and statistics of zero. */
struct codec *codec_new(const struct binding *binding, const struct codec_array *arrays,
                        struct error *error);

/* Makes the columns, once the statistics are in. */
bool codec_prepare(struct codec *codec, struct error *error);

/* The unscaled features of an element that is present. Checks what needs no statistics. */
enum fault coding_expand(const struct coding *coding, const void *row, size_t element,
                         double *features);

/* A one-hot picks the right category as long as each feature is off by less than a half. */
#define CATEGORY_TOLERANCE 0.4

/* Whether its type, or that of one of its isos, holds only whole numbers. */
bool variable_is_rounded(const phasm_variable *variable);

/* The tolerance of a present element's part, in its feature's units before scaling. */
double coding_tolerance(const struct codec *codec, const struct coding *coding, const void *row,
                        size_t element, size_t part);

bool codec_levels_are_valid(const struct codec *codec);
bool codec_is_on_levels(const struct codec *codec, const void *row);

/* Those of one real number of an input, ascending; often none. A value is on one if it is `near`.
 */
struct codec_levels {
    const double *values;
    size_t count;
    double near;
};
struct codec_levels codec_levels(const struct codec *codec, const phasm_variable *variable,
                                 size_t number);

enum {
    CONSERVE_MAX_ROUNDS = 12
};

/* An output has the room of its tolerance, but no more than this share of its spread, so that a
 * trace species is not moved as far as a main one under the same tolerance. */
#define CONSERVE_ROOM_SHARE 0.01

/* Below this share of what it began as, a pivot means that the law follows from those before. */
#define CONSERVE_DEPENDENT 1e-12

/* The share of its terms' sizes that rounding may leave a law off by. */
double law_slack(const struct law *law);

/* Null if the variable is not in the law. */
const struct law_term *law_term_of(const struct law *law, const phasm_variable *variable);

/* Moves the outputs as little as it can, within their bounds, to obey the laws. */
enum fault codec_conserve(const struct codec *codec, char *row);

/* The signed log that training may choose for a feature. A threshold of 0 stands for none. */
static inline double compressed(double value, double threshold) {
    return threshold > 0 ? copysign(log(1 + fabs(value) / threshold), value) : value;
}

static inline double expanded(double value, double threshold) {
    return threshold > 0 ? copysign(threshold * (exp(fabs(value)) - 1), value) : value;
}

/* The index into ARRAY_SPREADS and the arrays after it. */
static inline size_t value_index(const struct codec *codec, const phasm_variable *variable,
                                 size_t element, size_t part) {
    return codec->first_values[variable->index] + element * type_parts(variable->type) + part;
}

static inline int64_t row_integer(const void *row, const phasm_variable *variable, enum side side,
                                  size_t element) {
    size_t offset = variable->offset[side] + element * type_size(variable->type);
    return type_load_integer(variable->type, (const char *)row + offset);
}

/* The bounds of an output, moved inwards to values that its type can hold. */
void variable_limits(const phasm_variable *variable, double *low, double *high);

#endif
