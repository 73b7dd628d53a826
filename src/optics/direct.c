/* Joins a plan's copies with a codec's columns. */
#include "optics/direct.h"

#include <float.h>
#include <stdlib.h>

static bool suits(const struct plan *plan, const struct codec *codec) {
    bool suits = plan->extents && codec->binding->law_count == 0 &&
                 codec->counts[ARRAY_LEVELS] == 0 && codec->aliasing_count == 1 &&
                 codec->aliasing[0] == 0;
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct codec_side *own = &codec->sides[side];
        suits &= plan->sides[side].step_count == 0 && own->column_count > 0 &&
                 own->other_count <= DIRECT_MAX_CONSTANTS;
        for (size_t i = 0; i < own->other_count; i++) {
            const phasm_variable *variable = own->others[i]->variable;
            /* The codec holds even a fixed variable to its bounds. */
            suits &= (variable->is_fixed && isinf(variable->low) && isinf(variable->high)) ||
                     (variable->is_status && variable->count == 1);
        }
    }
    return suits;
}

/* Both mappings are monotonic, so it is enough that they hold at the ends. If in doubt, nothing
 * lies between the ends. */
static void find_sure_features(struct direct_column *column, enum side side) {
    const double farthest = 32; /* in standard deviations; short of where a log would overflow */
    const double margin = farthest * 2 * (double)FLT_EPSILON;
    if (side == SIDE_IN) {
        column->sure_low = direct_feature(column, column->low);
        column->sure_high = direct_feature(column, column->high);
        return;
    }
    double low = (compressed(column->low, column->log) - column->center) / column->factor;
    double high = (compressed(column->high, column->log) - column->center) / column->factor;
    column->sure_low = (float)(fmax(low, -farthest) + margin);
    column->sure_high = (float)(fmin(high, farthest) - margin);
    if (!(column->factor >= 0 && direct_value(column, column->sure_low) > column->low &&
          direct_value(column, column->sure_high) < column->high)) {
        column->sure_high = column->sure_low;
    }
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
        find_sure_features(&joined[column->feature], side);
    }
}

static void join_constants(const struct plan *plan, const struct codec *codec, enum side side,
                           struct direct *direct) {
    const struct codec_side *own = &codec->sides[side];
    const struct copy *copy = plan->sides[side].copies;
    direct->constant_counts[side] = own->other_count;
    for (size_t i = 0; i < own->other_count; i++) {
        const phasm_variable *variable = own->others[i]->variable;
        while (copy->row_offset != variable->offset[side]) {
            copy++;
        }
        struct direct_constant *constant = &direct->constants[side][i];
        *constant = (struct direct_constant){copy->root, copy->offset, copy->size,
                                             own->others[i]->fixed, 0};
        if (variable->is_status) {
            type_store_integer(variable->type, &constant->success, variable->success);
        }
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
        join_constants(plan, codec, SIDE_IN, direct);
        join_constants(plan, codec, SIDE_OUT, direct);
    }
    return direct;
}
