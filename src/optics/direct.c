/* Joins a plan's copies with a codec's columns. */
#include "optics/direct.h"

#include <float.h>
#include <stdlib.h>

static bool suits(const struct plan *plan, const struct codec *codec) {
    bool suits = plan->extents && codec->binding->law_count == 0 && codec->aliasing_count == 1 &&
                 codec->aliasing[0] == 0;
    for (int side = 0; side < SIDE_COUNT; side++) {
        suits &= plan->sides[side].step_count == 0 && codec->sides[side].other_count == 0;
    }
    return suits;
}

static void join_side(const struct plan *plan, const struct codec *codec, enum side side,
                      struct direct_column *joined) {
    const struct codec_side *own = &codec->sides[side];
    const struct copy *copy = plan->sides[side].copies;
    for (size_t i = 0; i < own->column_count; i++) {
        const struct column *column = &own->columns[i];
        copy = i == own->doubles ? plan->sides[side].copies : copy; /* floats start again */
        while (column->offset - copy->row_offset >= copy->size) {
            copy++;
        }
        bool is_float = i >= own->doubles;
        double largest = is_float && side == SIDE_OUT ? (double)FLT_MAX : HUGE_VAL;
        joined[column->feature] = (struct direct_column){
            .low = fmax(column->low, -largest),
            .high = fmin(column->high, largest),
            .log = column->log,
            .center = column->center,
            .factor = column->factor,
            .offset = copy->offset + column->offset - copy->row_offset,
            .root = copy->root,
            .is_float = is_float,
            .is_plain = !is_float && column->log == 0,
        };
    }
}

struct direct *direct_compile(const struct plan *plan, const struct codec *codec) {
    size_t inputs = codec_features(codec, SIDE_IN);
    size_t outputs = codec_features(codec, SIDE_OUT);
    struct direct *direct =
        suits(plan, codec) ? malloc(sizeof *direct + (inputs + outputs) * sizeof *direct->columns)
                           : NULL;
    if (direct) {
        direct->inputs = inputs;
        direct->outputs = outputs;
        join_side(plan, codec, SIDE_IN, direct->columns);
        join_side(plan, codec, SIDE_OUT, direct->columns + inputs);
    }
    return direct;
}
