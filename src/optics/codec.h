/* A codec turns the inputs of a row into a network's features, and the network's answer into the
 * row's outputs. It holds all that training learns besides weights: ranges, scaling, categories and
 * fixed values. It is immutable, and the binding must outlive it. */
#ifndef PHASM_OPTICS_CODEC_H
#define PHASM_OPTICS_CODEC_H

#include "optics/binding.h"
#include "optics/fault.h"

enum {
    CODEC_MAX_CATEGORIES = 256, /* per variable */
    CODEC_MAX_FEATURES = 1 << 21,
};

struct codec;

/* The rows that codec_fit left out, by reason. */
struct codec_census {
    size_t failed;        /* a status was not the success value */
    size_t other_fixed;   /* a fixed variable differs from the last successful row's */
    size_t not_finite;    /* a NaN or infinity, in or out */
    size_t out_of_bounds; /* an input is outside its declared bounds */
    size_t outside_iso;   /* such as the log of zero */
    size_t rare_aliasing; /* buffers overlap in a rare way */
};

/* Drops the rows whose fixed variables differ from those of the last successful row, since the
 * latest values are the ones that the user has moved on to. Returns how many are left, in their
 * order. */
size_t codec_keep_latest_fixed(const struct binding *binding, void *rows, size_t count);

struct codec_options {
    double default_share; /* of its standard deviation: the tolerance of an output that has none */
    bool without_logs;    /* of its own choosing, so that a feature is linear in its value */
    const struct codec *earlier; /* null, or one whose logs are kept where they still serve */
};

/* Fits a codec to `*count` rows of binding->row_bytes, oldest first. Moves the usable rows to the
 * front in their order, and sets `*count` and `census`, even on failure. Fails if none is usable.
 */
struct codec *codec_fit(const struct binding *binding, void *rows, size_t *count,
                        struct codec_options options, struct codec_census *census,
                        struct error *error);
void codec_free(struct codec *codec);

/* The width of the network on that side; at least 1. */
size_t codec_features(const struct codec *codec, enum side side);

/* Checks the inputs against bounds and trained ranges. Every usable row passes. */
enum fault codec_encode(const struct codec *codec, const void *row, float *features);

/* What the network should answer for a usable row, at unit spread, and the tolerance of each target
 * in the same unit. That is 0 for a value that is absent or constant, and so not in the loss. False
 * for a row whose outputs cannot be learned, such as that of a failed call. */
bool codec_targets(const struct codec *codec, const void *row, float *targets, float *tolerances);

/* Fills in the outputs of a row that holds the inputs, within their bounds and obeying the laws. */
enum fault codec_decode(const struct codec *codec, const float *features, void *row);

/* How far off an output may be, where `truth` is its true value. `part` is as for row_value. */
double codec_tolerance(const struct codec *codec, const phasm_variable *variable, size_t element,
                       size_t part, double truth);

/* An output of the row `answer` less that of the row `truth`; for an angle, the short way round. It
 * is infinite if only one row has the element, a category differs, or the truth is not finite. */
double codec_difference(const phasm_variable *variable, size_t element, size_t part,
                        const void *truth, const void *answer);

/* The worst error of any output, in tolerances: an answer is good at 1 or less. `culprit`, unless
 * it is null, gets that output's variable. */
double codec_error(const struct codec *codec, const void *truth, const void *answer,
                   const phasm_variable **culprit);

/* The least and greatest values of a variable among the usable rows, over all its elements, in its
 * own units; low > high if it was never present. */
void codec_range(const struct codec *codec, const phasm_variable *variable, enum side side,
                 double *low, double *high);

/* How many values the model answers at, if it keeps some element of an input to those it saw; else
 * 0. */
size_t codec_level_count(const struct codec *codec, const phasm_variable *variable);

/* Whether two codecs of bindings that fit each other give each feature the same meaning. */
bool codec_same_layout(const struct codec *a, const struct codec *b);

/* Between two such codecs, a feature of `to` is factor * that of `from` + offset. False if their
 * logs differ, so that it is not. */
struct conversion {
    double factor;
    double offset;
};
bool codec_convert(const struct codec *from, const struct codec *to, enum side side, size_t feature,
                   struct conversion *conversion);

/* A codec is stored as these named arrays of one axis, some of them empty. */
enum {
    CODEC_ARRAY_COUNT = 18
};

struct codec_array {
    const char *name;
    phasm_type type; /* PHASM_DOUBLE, PHASM_INT64 or PHASM_UINT8 */
    size_t count;
    const void *data; /* in any alignment */
};

/* Names, types and the codec's own data. With a null codec, names and types alone. */
void codec_arrays(const struct codec *codec, struct codec_array arrays[CODEC_ARRAY_COUNT]);

/* Copies arrays in that order, having checked them against the binding. Bounds are the binding's
 * own. So are tolerances; one tighter than training kept to is a PHASM_ERROR_BINDING. */
struct codec *codec_load(const struct binding *binding,
                         const struct codec_array arrays[CODEC_ARRAY_COUNT], struct error *error);

#endif
