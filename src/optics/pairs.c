/* Pairs the columns of a short cut. */
#include "optics/pairs.h"

#include <float.h>
#include <stdlib.h>

static bool suits(const struct plan *plan, const struct direct *direct) {
    bool suits = direct && plan->pair_count > 0 &&
                 plan->binding->local_count == plan->binding->root_count &&
                 direct->constant_counts[SIDE_IN] + direct->constant_counts[SIDE_OUT] == 0;
    for (size_t i = 0; suits && i < direct->inputs + direct->outputs; i++) {
        suits = direct->columns[i].is_plain;
    }
    return suits;
}

static struct column_pair *add_pairs(struct column_pair *pair, const struct direct_column *columns,
                                     size_t count) {
    for (size_t i = 0; i < count; i += 2, pair++) {
        const struct direct_column *a = &columns[i];
        const struct direct_column *b = i + 1 < count ? a + 1 : a;
        /* The spare lane of the outputs reads padding, which must not count. */
        *pair = (struct column_pair){
            {fmax(a->low, -DBL_MAX), a == b ? -DBL_MAX : fmax(b->low, -DBL_MAX)},
            {fmin(a->high, DBL_MAX), a == b ? DBL_MAX : fmin(b->high, DBL_MAX)},
            {a->center, b->center},
            {a->factor, a == b ? 0 : b->factor},
            {a->root, b->root},
            {a->offset, b->offset}};
    }
    return pair;
}

struct pairs *pairs_compile(const struct plan *plan, const struct direct *direct) {
    if (!suits(plan, direct)) {
        return NULL;
    }
    size_t count = (direct->inputs + 1) / 2 + (direct->outputs + 1) / 2;
    struct pairs *pairs =
        aligned_alloc(_Alignof(struct pairs), sizeof *pairs + count * sizeof *pairs->inputs);
    if (pairs) {
        pairs->apart = plan->pairs;
        pairs->apart_end = plan->pairs + plan->pair_count;
        struct column_pair *outputs = add_pairs(pairs->inputs, direct->columns, direct->inputs);
        pairs->outputs = outputs;
        pairs->end = add_pairs(outputs, direct->columns + direct->inputs, direct->outputs);
    }
    return pairs;
}
