/* A codec as a user's own model sees it. Such a model takes and gives *values*: the features of
 * codec.h in double, after isos but before any scaling. An absent element is 0. */
#ifndef PHASM_OPTICS_CODEC_VALUES_H
#define PHASM_OPTICS_CODEC_VALUES_H

#include "optics/codec.h"

#include <float.h>

/* The absolute tolerance of an output that declares none and was never captured. */
#define CODEC_NO_TOLERANCE DBL_MAX

/* A codec that has seen no rows: it checks only bounds, and its features are the values. Fails for
 * a binding that needs rows to tell its categories or fixed values. */
struct codec *codec_open(const struct binding *binding, struct error *error);

/* Whether any output has a tolerance to be judged by. */
bool codec_can_judge(const struct codec *codec);

/* Value i is feature i. Any features beyond them say how buffers overlap, or just fill a gap. */
size_t codec_value_count(const struct codec *codec, enum side side);

/* Where a codec has chosen no logs: value = center + scale * feature, and a scale of 0 marks a
 * constant. Each has a number per feature. */
struct codec_scaling {
    const double *centers;
    const double *scales;
};
struct codec_scaling codec_scaling(const struct codec *codec, enum side side);

/* One variable's values. An element that makes several, being complex, an angle or a category, adds
 * a last axis. Fixed variables and statuses have none. */
struct codec_tensor {
    const char *name;
    size_t rank;
    size_t shape[BINDING_MAX_RANK + 1];
    size_t count;
    bool conditional; /* some elements may be absent */
};

/* Those of one side, in order and end to end, for the caller to free. Null when out of memory. */
struct codec_tensor *codec_tensors(const struct codec *codec, enum side side, size_t *count);

/* For a row that codec_encode has passed. */
void codec_expand(const struct codec *codec, const void *row, double *values);

/* As codec_decode, from values. */
enum fault codec_collapse(const struct codec *codec, const double *values, void *row);

/* Short cuts to codec_encode with codec_expand, and to codec_collapse, for rows that lie one after
 * another and hold only floats and doubles without isos. False on any doubt about any row: what was
 * written is then void, and the functions for one row name the reason. */
bool codec_expand_all(const struct codec *codec, const char *rows, size_t count, double *values);
bool codec_collapse_all(const struct codec *codec, const double *values, char *rows, size_t count);

/* The largest of the output values' uncertainties, in tolerances, or in its own unit for an output
 * that has none. `answer` is the row with those outputs. A NaN counts as infinite. */
double codec_doubt(const struct codec *codec, const void *answer, const double *doubts);

/* Makes up rows of input values within the bounds, to try a model on where nothing was captured. */
void codec_invent(const struct codec *codec, size_t rows, double *values);

#endif
