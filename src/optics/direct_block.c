/* Each column has a quick loop, two calls at a time, that only says whether all were in range. The
 * careful loop does the same arithmetic, and takes the rest. */
#include "optics/direct_block.h"

#include "optics/pairs.h"

typedef int64_t two_masks __attribute__((vector_size(16)));

static inline double load(const char *place, bool is_float) {
    return is_float ? (double)*(float *)memcpy(&(float){0}, place, sizeof(float))
                    : *(double *)memcpy(&(double){0}, place, sizeof(double));
}

/* Compiled for each constant `is_float`. `count` is even. */
static inline bool read_quickly(const struct direct_column *column, struct series place,
                                size_t count, bool is_float, float *features) {
    struct direct_column own = *column;
    two_masks within = {-1, -1};
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i += 2) {
        two_doubles values = {load(series_at(place, i), is_float),
                              load(series_at(place, i + 1), is_float)};
        within &= (two_masks)(values >= own.low);
        within &= (two_masks)(values <= own.high);
        two_floats scaled = __builtin_convertvector((values - own.center) * own.factor, two_floats);
        memcpy(features + i, &scaled, sizeof scaled);
    }
    return within[0] && within[1];
}

static bool read_column(const struct direct_column *column, struct series place, size_t count,
                        float *features, bool *doubtful) {
    size_t even = count & ~(size_t)1;
    bool quick =
        column->log == 0 && (column->is_float ? read_quickly(column, place, even, true, features)
                                              : read_quickly(column, place, even, false, features));
    bool passed = true;
    for (size_t i = quick ? even : 0; i < count; i++) {
        double value = load(series_at(place, i), column->is_float);
        if (value >= column->low && value <= column->high) {
            features[i] =
                (float)((compressed(value, column->log) - column->center) * column->factor);
        } else {
            doubtful[i] = true;
            passed = false;
        }
    }
    return passed;
}

static bool compare_fixed(const struct direct_constant *constant, struct series place, size_t count,
                          bool *doubtful) {
    bool passed = true;
    bool differs = false;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || place.stride != 0) {
            differs = memcmp(series_at(place, i), constant->fixed, constant->size) != 0;
        }
        doubtful[i] |= differs;
        passed &= !differs;
    }
    return passed;
}

static struct series place_of(const struct direct_block *block, size_t root, size_t offset) {
    return series_from(block->roots[root], block->first, offset);
}

bool direct_block_read(const struct direct_block *block, float *features, bool *doubtful) {
    const struct direct *direct = block->direct;
    bool passed = true;
    for (size_t i = 0; i < direct->inputs; i++) {
        const struct direct_column *column = &direct->columns[i];
        passed &= read_column(column, place_of(block, column->root, column->offset), block->count,
                              features + i * block->pitch, doubtful);
    }
    for (size_t i = 0; i < direct->constant_counts[SIDE_IN]; i++) {
        const struct direct_constant *constant = &direct->constants[SIDE_IN][i];
        passed &= compare_fixed(constant, place_of(block, constant->root, constant->offset),
                                block->count, doubtful);
    }
    return passed;
}

/* `count` is even. */
static bool decode_quickly(const struct direct_column *column, const float *features, size_t count,
                           double *values) {
    struct direct_column own = *column;
    two_masks within = {-1, -1};
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i += 2) {
        two_doubles two = own.center + own.factor * widen_two(features + i);
        within &= (two_masks)(two > own.low);
        within &= (two_masks)(two < own.high);
        memcpy(values + i, &two, sizeof two);
    }
    return within[0] && within[1];
}

static bool decode_column(const struct direct_column *column, const float *features, size_t count,
                          double *values, bool *doubtful) {
    size_t even = count & ~(size_t)1;
    bool quick = column->log == 0 && decode_quickly(column, features, even, values);
    bool passed = true;
    for (size_t i = quick ? even : 0; i < count; i++) {
        values[i] = expanded(column->center + column->factor * (double)features[i], column->log);
        if (!(values[i] > column->low && values[i] < column->high)) {
            doubtful[i] = true;
            passed = false;
        }
    }
    return passed;
}

bool direct_block_decode(const struct direct_block *block, const float *features, double *values,
                         bool *doubtful) {
    const struct direct *direct = block->direct;
    bool passed = true;
    for (size_t i = 0; i < direct->outputs; i++) {
        passed &= decode_column(&direct->columns[direct->inputs + i], features + i * block->pitch,
                                block->count, values + i * block->pitch, doubtful);
    }
    return passed;
}

void direct_block_write(const struct direct_block *block, const double *values) {
    const struct direct *direct = block->direct;
    size_t count = block->count;
    for (size_t i = 0; i < direct->outputs; i++, values += block->pitch) {
        const struct direct_column *column = &direct->columns[direct->inputs + i];
        struct series place = place_of(block, column->root, column->offset);
        if (!column->is_float) {
            series_copy(place, (struct series){(uintptr_t)values, sizeof *values}, count,
                        sizeof *values);
            continue;
        }
        for (size_t call = 0; call < count; call++) {
            memcpy(series_at(place, call), &(float){(float)values[call]}, sizeof(float));
        }
    }
    for (size_t i = 0; i < direct->constant_counts[SIDE_OUT]; i++) {
        const struct direct_constant *constant = &direct->constants[SIDE_OUT][i];
        series_copy(place_of(block, constant->root, constant->offset),
                    (struct series){(uintptr_t)&constant->success, 0}, count, constant->size);
    }
}
