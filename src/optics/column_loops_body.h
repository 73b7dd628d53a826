/* The source of column_loops.h. A file defines LANES, the doubles in a vector, includes this, and
 * supplies `widen`. */
#ifndef PHASM_OPTICS_COLUMN_LOOPS_BODY_H
#define PHASM_OPTICS_COLUMN_LOOPS_BODY_H

#include "optics/column_loops.h"

#define SPECIALISED static inline __attribute__((always_inline))

typedef double doubles __attribute__((vector_size(LANES * sizeof(double))));
typedef float narrowed __attribute__((vector_size(LANES * sizeof(float))));

/* gcc makes poor code of this from plain vectors. */
static inline doubles widen(const float *values);

static bool are_between(const float *values, size_t count, float low, float high) {
    typedef float floats __attribute__((vector_size(sizeof(doubles))));
    typedef int32_t masks __attribute__((vector_size(sizeof(doubles))));
    const size_t lanes = sizeof(floats) / sizeof(float);
    masks between = ~(masks){0};
    size_t i = 0;
    for (; i + lanes <= count; i += lanes) {
        floats some;
        memcpy(&some, values + i, sizeof some);
        between &= (some > low) & (some < high);
    }
    uint64_t words[LANES];
    memcpy(words, &between, sizeof words);
    uint64_t all = UINT64_MAX;
    for (size_t k = 0; k < LANES; k++) {
        all &= words[k];
    }
    for (; i < count; i++) {
        all = values[i] > low && values[i] < high ? all : 0;
    }
    return all == UINT64_MAX;
}

static inline void store(char *place, double value, bool is_float) {
    if (is_float) {
        memcpy(place, &(float){(float)value}, sizeof(float));
    } else {
        memcpy(place, &value, sizeof value);
    }
}

enum layout {
    SPACED_DOUBLES,
    SPACED_FLOATS,
    PACKED_DOUBLES,
    PACKED_FLOATS
};

static enum layout layout_of(const struct direct_column *column, struct series place) {
    if (column->is_float) {
        return place.stride == sizeof(float) ? PACKED_FLOATS : SPACED_FLOATS;
    }
    return place.stride == sizeof(double) ? PACKED_DOUBLES : SPACED_DOUBLES;
}

SPECIALISED doubles load_vector(struct series place, enum layout layout) {
    doubles values = {0};
    if (layout == PACKED_DOUBLES) {
        memcpy(&values, series_at(place, 0), sizeof values);
    } else if (layout == PACKED_FLOATS) {
        values = widen(memcpy(&(narrowed){0}, series_at(place, 0), sizeof(narrowed)));
    } else {
#pragma GCC unroll 8
        for (size_t k = 0; k < LANES; k++) {
            values[k] = column_load(series_at(place, k), layout == SPACED_FLOATS);
        }
    }
    return values;
}

SPECIALISED void store_vector(struct series place, enum layout layout, doubles values) {
    if (layout == PACKED_DOUBLES) {
        memcpy(series_at(place, 0), &values, sizeof values);
    } else if (layout == PACKED_FLOATS) {
        narrowed floats = __builtin_convertvector(values, narrowed);
        memcpy(series_at(place, 0), &floats, sizeof floats);
    } else {
#pragma GCC unroll 8
        for (size_t k = 0; k < LANES; k++) {
            store(series_at(place, k), values[k], layout == SPACED_FLOATS);
        }
    }
}

/* One of `to` and `from` is null. `count` is in whole vectors. */
SPECIALISED void convert(const struct direct_column *column, struct series place, size_t count,
                         enum layout layout, float *to, const float *from) {
    double center = column->center;
    double factor = column->factor;
    for (size_t i = 0; i < count; i += LANES) {
        if (to) {
            doubles values = load_vector(series_from(place, i, 0), layout);
            narrowed scaled = __builtin_convertvector((values - center) * factor, narrowed);
            memcpy(to + i, &scaled, sizeof scaled);
        } else {
            store_vector(series_from(place, i, 0), layout, center + factor * widen(from + i));
        }
    }
}

/* Returns how many calls it took. */
SPECIALISED size_t convert_vectors(const struct direct_column *column, struct series place,
                                   size_t count, float *to, const float *from) {
    count = column->log == 0 ? count - count % LANES : 0;
    switch (layout_of(column, place)) {
    case SPACED_DOUBLES:
        convert(column, place, count, SPACED_DOUBLES, to, from);
        break;
    case SPACED_FLOATS:
        convert(column, place, count, SPACED_FLOATS, to, from);
        break;
    case PACKED_DOUBLES:
        convert(column, place, count, PACKED_DOUBLES, to, from);
        break;
    case PACKED_FLOATS:
        convert(column, place, count, PACKED_FLOATS, to, from);
        break;
    }
    return count;
}

__attribute__((nonnull)) static void
read_column(const struct direct_column *input, struct series place, size_t count, float *features) {
    for (size_t i = convert_vectors(input, place, count, features, NULL); i < count; i++) {
        features[i] = direct_feature(input, column_load(series_at(place, i), input->is_float));
    }
}

static void write_column(const struct direct_column *output, struct series place, size_t count,
                         const float *features) {
    for (size_t i = convert_vectors(output, place, count, NULL, features); i < count; i++) {
        store(series_at(place, i), direct_value(output, features[i]), output->is_float);
    }
}

#define COLUMN_LOOPS                                                                               \
    { read_column, write_column, are_between }

#endif
