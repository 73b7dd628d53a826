/* Stores weights in 16 bits where that changes none of them, which halves what a row must load of
 * a network that outgrows the L1 cache. Only training rounds weights to such values.
 *
 * A weight is a 16-bit integer times the scale of its row, which is a power of two. A word holds
 * two, as high * 2^16 + low. A kernel multiplies by the whole word in place of the high one, and
 * afterwards takes the low one's sum off again. */
#ifndef PHASM_ENGINE_SHORTS_H
#define PHASM_ENGINE_SHORTS_H

#include <phasm/backend.h>

#include <stdbool.h>

enum {
    SHORT_WORDS = 2 /* for four weights */
};

/* What a word's high integer counts in. */
#define SHORT_UNIT 0x1p16f

/* Whether 16 bits hold every weight exactly. */
bool shorts_hold(const phasm_layer *layer);

/* Whether a network is too large for the L1 cache as floats. */
bool shorts_would_pay(size_t parameters);

/* If so, rounds the weights of its large layers, each by at most 2^-15 of its row's largest, and
 * returns whether there were any. */
bool shorts_round(phasm_network *network);

/* Of the row's integers once they are multiplied by SHORT_UNIT. */
float shorts_scale(const phasm_layer *layer, size_t row);

/* Each of the four weights has been divided by its scale. */
void shorts_encode(const double weights[2 * SHORT_WORDS], uint32_t words[SHORT_WORDS]);

#endif
