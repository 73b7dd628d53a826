/* Turns rows into what the optimiser takes: features, targets, and weights that make an error of
 * one tolerance cost the same everywhere. */
#ifndef PHASM_LEARN_FEATURES_H
#define PHASM_LEARN_FEATURES_H

#include "learn/examiner.h"
#include "learn/fit.h"

typedef float *features_encoder(const struct codec *codec, const struct row_list *list, size_t most,
                                struct fit_rows *features);

size_t features_bytes_per_row(const struct codec *codec);

/* Of an even sample of at most `most` rows, less those that the codec refuses or cannot learn from.
 * Returns the one allocation that `features` points into; null if memory ran out. */
float *features_encode(const struct codec *codec, const struct row_list *list, size_t most,
                       struct fit_rows *features);

/* The same with the inputs as tune_module takes them. */
float *features_encode_values(const struct codec *codec, const struct row_list *list, size_t most,
                              struct fit_rows *features);

/* Until this, the weights of both sets are their tolerances. False if no target has any weight, as
 * when every output is constant. */
bool features_weigh(const struct codec *codec, const struct fit_rows *training,
                    const struct fit_rows *tuning);

#endif
