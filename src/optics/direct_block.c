/* Each column is checked first as a whole, by its features. Only if that leaves a doubt is each
 * call looked at. */
#include "optics/direct_block.h"

#include "optics/pairs.h"

typedef float four_floats __attribute__((vector_size(16)));
typedef int32_t four_masks __attribute__((vector_size(16)));

bool floats_are_between(const float *values, size_t count, float low, float high) {
    four_masks between = {-1, -1, -1, -1};
    size_t whole = count - count % 4;
#pragma GCC unroll 4
    for (size_t i = 0; i < whole; i += 4) {
        four_floats four;
        memcpy(&four, values + i, sizeof four);
        between &= (four > low) & (four < high);
    }
    bool all = between[0] & between[1] & between[2] & between[3];
    for (size_t i = whole; i < count; i++) {
        all &= values[i] > low && values[i] < high;
    }
    return all;
}

static inline double load(const char *place, bool is_float) {
    return is_float ? (double)*(float *)memcpy(&(float){0}, place, sizeof(float))
                    : *(double *)memcpy(&(double){0}, place, sizeof(double));
}

static inline void store(char *place, double value, bool is_float) {
    if (is_float) {
        memcpy(place, &(float){(float)value}, sizeof(float));
    } else {
        memcpy(place, &value, sizeof value);
    }
}

/* Compiled for each constant `is_float`. The column has no log, and `count` is even. */
static inline void read_pairs(const struct direct_column *column, struct series place, size_t count,
                              bool is_float, float *features) {
    double center = column->center;
    double factor = column->factor;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i += 2) {
        two_doubles values = {load(series_at(place, i), is_float),
                              load(series_at(place, i + 1), is_float)};
        two_floats scaled = __builtin_convertvector((values - center) * factor, two_floats);
        memcpy(features + i, &scaled, sizeof scaled);
    }
}

/* The same. */
static inline void write_pairs(const struct direct_column *column, struct series place,
                               size_t count, bool is_float, const float *features) {
    double center = column->center;
    double factor = column->factor;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i += 2) {
        two_doubles values = center + factor * widen_two(features + i);
        store(series_at(place, i), values[0], is_float);
        store(series_at(place, i + 1), values[1], is_float);
    }
}

static size_t paired(const struct direct_column *column, size_t count) {
    return column->log == 0 ? count - count % 2 : 0;
}

static bool read_column(const struct direct_column *column, struct series place, size_t count,
                        float *features, bool *doubtful) {
    if (column->is_float) {
        read_pairs(column, place, paired(column, count), true, features);
    } else {
        read_pairs(column, place, paired(column, count), false, features);
    }
    for (size_t i = paired(column, count); i < count; i++) {
        features[i] = direct_feature(column, load(series_at(place, i), column->is_float));
    }
    if (floats_are_between(features, count, column->sure_low, column->sure_high)) {
        return true;
    }
    bool passed = true;
    for (size_t i = 0; i < count; i++) {
        double value = load(series_at(place, i), column->is_float);
        if (!(value >= column->low && value <= column->high)) {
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

static bool check_column(const struct direct_column *column, const float *features, size_t count,
                         bool *doubtful) {
    if (floats_are_between(features, count, column->sure_low, column->sure_high)) {
        return true;
    }
    bool passed = true;
    for (size_t i = 0; i < count; i++) {
        double value = direct_value(column, features[i]);
        if (!(value > column->low && value < column->high)) {
            doubtful[i] = true;
            passed = false;
        }
    }
    return passed;
}

bool direct_block_check(const struct direct_block *block, const float *features, bool *doubtful) {
    const struct direct *direct = block->direct;
    bool passed = true;
    for (size_t i = 0; i < direct->outputs; i++) {
        passed &= check_column(&direct->columns[direct->inputs + i], features + i * block->pitch,
                               block->count, doubtful);
    }
    return passed;
}

static void write_column(const struct direct_column *column, struct series place, size_t count,
                         const float *features) {
    if (column->is_float) {
        write_pairs(column, place, paired(column, count), true, features);
    } else {
        write_pairs(column, place, paired(column, count), false, features);
    }
    for (size_t i = paired(column, count); i < count; i++) {
        store(series_at(place, i), direct_value(column, features[i]), column->is_float);
    }
}

void direct_block_write(const struct direct_block *block, const float *features) {
    const struct direct *direct = block->direct;
    size_t count = block->count;
    for (size_t i = 0; i < direct->outputs; i++) {
        const struct direct_column *column = &direct->columns[direct->inputs + i];
        write_column(column, place_of(block, column->root, column->offset), count,
                     features + i * block->pitch);
    }
    for (size_t i = 0; i < direct->constant_counts[SIDE_OUT]; i++) {
        const struct direct_constant *constant = &direct->constants[SIDE_OUT][i];
        series_copy(place_of(block, constant->root, constant->offset),
                    (struct series){(uintptr_t)&constant->success, 0}, count, constant->size);
    }
}
