/* Decides whether a layer's weights can be stored in 24 bits, and encodes them. */
#include "engine/compact.h"

#include <math.h>
#include <stdlib.h>

/* The least mean size of a row's or a column's weights, each as a share of its row's largest. */
static const double least_share = 1.0 / 32;

double largest_in_row(const phasm_layer *layer, size_t row) {
    double largest = 0;
    for (size_t column = 0; column < layer->inputs; column++) {
        largest = fmax(largest, fabs((double)layer->weights[row * layer->inputs + column]));
    }
    return largest;
}

float compact_scale(const phasm_layer *layer, size_t row) {
    const double largest_integer = 0x1p31 - 0x1p10; /* leaves room to round, twice */
    return (float)(largest_in_row(layer, row) / largest_integer);
}

/* Also fails on a row with a NaN or an infinity, or too small to have a scale. */
static bool add_shares(const phasm_layer *layer, size_t row, double *column_totals) {
    double largest = largest_in_row(layer, row), total = 0;
    if (!isnormal(compact_scale(layer, row))) {
        return false;
    }
    for (size_t column = 0; column < layer->inputs; column++) {
        double share = fabs((double)layer->weights[row * layer->inputs + column]) / largest;
        column_totals[column] += share;
        total += share;
    }
    return total >= least_share * (double)layer->inputs;
}

bool compact_suits(const phasm_layer *layer) {
    double *column_totals = calloc(layer->inputs, sizeof *column_totals);
    bool suits = column_totals != NULL;
    for (size_t row = 0; suits && row < layer->outputs; row++) {
        suits = add_shares(layer, row, column_totals);
    }
    for (size_t column = 0; suits && column < layer->inputs; column++) {
        suits = column_totals[column] >= least_share * (double)layer->outputs;
    }
    free(column_totals);
    return suits;
}

static uint32_t nearest_ending_in(double weight, uint32_t low_byte) {
    return (uint32_t)lround((weight - low_byte) / 256) << 8 | low_byte;
}

void compact_encode(const double weights[COMPACT_WORDS + 1], uint32_t words[COMPACT_WORDS]) {
    uint32_t fourth = nearest_ending_in(weights[COMPACT_WORDS], 0);
    for (size_t i = 0; i < COMPACT_WORDS; i++) {
        words[i] = nearest_ending_in(weights[i], fourth >> 8 * (COMPACT_WORDS - i) & 0xff);
    }
}
