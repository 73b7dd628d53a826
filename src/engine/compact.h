/* Stores weights in 24 bits. Once a network outgrows the L1 cache, one row takes as long as its
 * weights take to arrive, so it pays to load a quarter fewer bytes.
 *
 * A weight is a 32-bit integer times the scale of its row. Three such integers are stored, and
 * their low bytes are chosen so that they also spell a fourth, COMPACT_FOURTH. Each is then within
 * 2^-24 of the row's largest weight, which is the rounding that a float gives to that weight. */
#ifndef PHASM_ENGINE_COMPACT_H
#define PHASM_ENGINE_COMPACT_H

#include <phasm/backend.h>

#include <stdbool.h>

enum {
    COMPACT_WORDS = 3
};

#define COMPACT_FOURTH(words)                                                                      \
    ((words)[0] << 24 | ((words)[1] & 0xff) << 16 | ((words)[2] & 0xff) << 8)

/* Whether the weights are even enough in size for this to be as good as floats. They are not where
 * a row has an outlier, or where a column is small throughout and so may meet a large input. */
bool compact_suits(const phasm_layer *layer);

/* In size, and leaving out any NaN. */
double largest_in_row(const phasm_layer *layer, size_t row);

float compact_scale(const phasm_layer *layer, size_t row);

/* Each of the four weights has been divided by its scale. */
void compact_encode(const double weights[COMPACT_WORDS + 1], uint32_t words[COMPACT_WORDS]);

#endif
