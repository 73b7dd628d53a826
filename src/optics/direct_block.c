/* Each column is checked first as a whole, by its features. Only if that leaves a doubt is each
 * call looked at. */
#include "optics/direct_block.h"

static struct series place_of(const struct direct_block *block, size_t root, size_t offset) {
    return series_from(block->roots[root], block->first, offset);
}

static bool read_column(const struct direct_block *block, const struct direct_column *column,
                        float *features, bool *doubtful) {
    struct series place = place_of(block, column->root, column->offset);
    size_t count = block->count;
    block->loops->read(column, place, count, features);
    if (block->loops->are_between(features, count, column->sure_low, column->sure_high)) {
        return true;
    }
    bool passed = true;
    for (size_t i = 0; i < count; i++) {
        double value = column_load(series_at(place, i), column->is_float);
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

bool direct_block_read(const struct direct_block *block, float *features, bool *doubtful) {
    const struct direct *direct = block->direct;
    bool passed = true;
    for (size_t i = 0; i < direct->inputs; i++) {
        passed &= read_column(block, &direct->columns[i], features + i * block->pitch, doubtful);
    }
    for (size_t i = 0; i < direct->constant_counts[SIDE_IN]; i++) {
        const struct direct_constant *constant = &direct->constants[SIDE_IN][i];
        passed &= compare_fixed(constant, place_of(block, constant->root, constant->offset),
                                block->count, doubtful);
    }
    return passed;
}

static bool check_column(const struct direct_block *block, const struct direct_column *column,
                         const float *features, bool *doubtful) {
    size_t count = block->count;
    if (block->loops->are_between(features, count, column->sure_low, column->sure_high)) {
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
        passed &= check_column(block, &direct->columns[direct->inputs + i],
                               features + i * block->pitch, doubtful);
    }
    return passed;
}

void direct_block_write(const struct direct_block *block, const float *features) {
    const struct direct *direct = block->direct;
    size_t count = block->count;
    for (size_t i = 0; i < direct->outputs; i++) {
        const struct direct_column *column = &direct->columns[direct->inputs + i];
        block->loops->write(column, place_of(block, column->root, column->offset), count,
                            features + i * block->pitch);
    }
    for (size_t i = 0; i < direct->constant_counts[SIDE_OUT]; i++) {
        const struct direct_constant *constant = &direct->constants[SIDE_OUT][i];
        series_copy(place_of(block, constant->root, constant->offset),
                    (struct series){(uintptr_t)&constant->success, 0}, count, constant->size);
    }
}
