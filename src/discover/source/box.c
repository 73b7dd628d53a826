/* The geometry of boxes. */
#include "discover/source/box.h"

#include <stdlib.h>

bool view_equals(const struct view *one, const struct view *other) {
    return one->node == other->node && one->factor == other->factor &&
           one->factor_axis == other->factor_axis;
}

struct node *view_axis(const struct view *view, size_t axis) {
    axis -= view->factor && axis > view->factor_axis;
    struct node *node = view->node;
    while (!node_is_axis(node) || node->rank != axis + 1) {
        node = node->parent;
    }
    return node;
}

bool tags_agree(const struct tag *one, const struct tag *other) {
    if (!one->symbol || !other->symbol) {
        return one->symbol == other->symbol;
    }
    return one->symbol->origin->node == other->symbol->origin->node && one->value == other->value;
}

static bool range_equals(const struct range *one, const struct range *other) {
    return formula_equals(one->low, other->low) && formula_equals(one->high, other->high) &&
           (one->step == other->step || formula_equals(one->low, one->high));
}

/* The input by which the index multiplies something that varies, or null. */
static const struct symbol *factor_in(const struct formula *index) {
    for (size_t i = 0; index && i < index->count; i++) {
        const struct term *term = &index->terms[i];
        if (!term->symbol->is_input && term->partner && term->partner->is_input) {
            return term->partner;
        }
    }
    return NULL;
}

/* Whether the result holds no more than the box did. */
static bool carry(struct algebra *algebra, struct box *box, size_t axis, bool is_flat) {
    const struct node *node = view_axis(&box->view, axis);
    struct range *range = &box->ranges[axis];
    int64_t count = (int64_t)node->declared;
    bool is_constant = range_is_constant(range);
    if (node->kind != NODE_ELEMENTS || !node_is_axis(node->parent) || count == 0 ||
        (is_constant ? range->low->constant >= 0 && range->high->constant < count : !is_flat)) {
        return true;
    }
    const struct range inner = *range;
    struct range *rows = range - 1;
    *range = (struct range){formula_of(algebra, 0), formula_of(algebra, count - 1), 1};
    if (!is_constant) {
        *rows = (struct range){rows->low, NULL, 1};
        carry(algebra, box, axis - 1, true);
        return false;
    }
    int64_t first = floor_divide(inner.low->constant, count);
    int64_t last = floor_divide(inner.high->constant, count);
    *rows = (struct range){formula_shift(algebra, rows->low, first),
                           formula_shift(algebra, rows->high, last), 1};
    if (first == last) {
        *range = (struct range){formula_shift(algebra, inner.low, -first * count),
                                formula_shift(algebra, inner.high, -first * count), inner.step};
    }
    bool is_exact = first == last || (inner.step == 1 && inner.low->constant == first * count &&
                                      inner.high->constant == (last + 1) * count - 1);
    return carry(algebra, box, axis - 1, is_flat) && is_exact;
}

bool box_carry(struct algebra *algebra, struct box *box, bool is_flat) {
    bool is_exact = true;
    for (size_t axis = view_rank(&box->view); axis-- > 1;) {
        is_exact &= carry(algebra, box, axis, is_flat && axis + 1 == view_rank(&box->view));
    }
    return is_exact;
}

struct box box_between(struct algebra *algebra, const struct address *first,
                       const struct address *last) {
    struct box box = {.view.node = first->node};
    struct range *range = box.ranges;
    for (size_t i = 0; i < first->node->rank; i++) {
        *range = (struct range){first->indices[i], last->indices[i], 1};
        const struct symbol *factor = box.view.factor ? NULL : factor_in(range->low);
        if (factor && view_axis(&box.view, i)->declared == 0) {
            /* A row's own length, as in memcpy(a + i * n, ..., n), belongs to the inner index. */
            struct split low = formula_split(algebra, range->low, factor);
            const struct formula *width = formula_add(algebra, range->high, -1, range->low);
            box.view = (struct view){first->node, factor, i};
            *range++ = (struct range){low.slope, low.slope, 1};
            *range = (struct range){low.rest, formula_add(algebra, low.rest, 1, width), 1};
        }
        range++;
    }
    return box;
}

static struct range widen(struct algebra *algebra, const struct fact *facts, struct range range) {
    struct range wide = {facts_bound(algebra, facts, range.low, LOWER, NULL),
                         facts_bound(algebra, facts, range.high, UPPER, NULL), 1};
    if (formula_equals(range.low, range.high) && !formula_is_fixed(range.low)) {
        int64_t grain = formula_grain(range.low, false);
        if (formula_divide(algebra, formula_add(algebra, wide.high, -1, wide.low), grain) &&
            formula_divide(algebra, formula_add(algebra, range.low, -1, wide.low), grain)) {
            wide.step = grain;
        }
    }
    return wide;
}

struct box box_widen(struct algebra *algebra, const struct fact *facts, struct box box) {
    for (size_t i = 0; i < view_rank(&box.view); i++) {
        box.ranges[i] = widen(algebra, facts, box.ranges[i]);
    }
    return box;
}

static bool range_precedes(const struct range *range, const struct symbol *symbol) {
    return formula_precedes(range->low, symbol) && formula_precedes(range->high, symbol);
}

bool box_precedes(const struct box *box, const struct symbol *symbol) {
    bool precedes = true;
    for (size_t i = 0; i < view_rank(&box->view); i++) {
        precedes &= range_precedes(&box->ranges[i], symbol);
    }
    return precedes;
}

static bool sweep(struct algebra *algebra, struct range *range, const struct symbol *counter) {
    const struct formula *slope = formula_split(algebra, range->low, counter).slope;
    int64_t width = 0;
    if (!formula_is_constant(slope) || slope->constant == 0 ||
        !formula_gap(range->high, range->low, &width) || width < 0 ||
        (width > 0 && (range->step != 1 || width + 1 != llabs(slope->constant)))) {
        return false;
    }
    const struct formula *zero = formula_of(algebra, 0);
    const struct formula *previous = formula_shift(algebra, counter->formula, -1);
    bool rises = slope->constant > 0;
    *range = (struct range){formula_replace(algebra, range->low, counter, rises ? zero : previous),
                            formula_replace(algebra, range->high, counter, rises ? previous : zero),
                            width == 0 ? llabs(slope->constant) : 1};
    return true;
}

bool box_sweep(struct algebra *algebra, struct box *box, const struct symbol *counter) {
    size_t swept = 0;
    for (size_t i = 0; i < view_rank(&box->view); i++) {
        struct range *range = &box->ranges[i];
        if (range_precedes(range, counter)) {
            continue;
        }
        if (!formula_precedes(formula_split(algebra, range->low, counter).rest, counter) ||
            !sweep(algebra, range, counter)) {
            return false;
        }
        swept++;
    }
    return swept == 1;
}

bool box_narrow(struct algebra *algebra, const struct fact *facts, struct box *box,
                const struct symbol *first_out) {
    for (size_t i = 0; i < view_rank(&box->view); i++) {
        struct range *range = &box->ranges[i];
        const struct formula *low = facts_bound(algebra, facts, range->low, UPPER, first_out);
        range->high = facts_bound(algebra, facts, range->high, LOWER, first_out);
        if (!range->high ||
            !formula_divide(algebra, formula_add(algebra, low, -1, range->low), range->step)) {
            return false;
        }
        range->low = low;
    }
    return true;
}

bool box_absorb(struct box *box, const struct box *other) {
    if (!view_equals(&box->view, &other->view) || box->tag.symbol != other->tag.symbol ||
        box->tag.value != other->tag.value) {
        return false;
    }
    struct range *range = NULL;
    const struct range *added = NULL;
    for (size_t i = 0; i < view_rank(&box->view); i++) {
        if (!range_equals(&box->ranges[i], &other->ranges[i])) {
            if (range) {
                return false;
            }
            range = &box->ranges[i];
            added = &other->ranges[i];
        }
    }
    int64_t gap = 0;
    if (!range || range->step != 1 || added->step != 1) {
        return false;
    }
    if (formula_gap(added->low, range->high, &gap) && gap == 1) {
        range->high = added->high;
        return true;
    }
    if (formula_gap(range->low, added->high, &gap) && gap == 1) {
        range->low = added->low;
        return true;
    }
    return false;
}

static bool holds(struct algebra *algebra, const struct fact *facts, const struct range *outer,
                  const struct range *inner) {
    bool is_in_step =
        outer->step == 1 ||
        ((inner->step % outer->step == 0 || formula_equals(inner->low, inner->high)) &&
         formula_divide(algebra, formula_add(algebra, inner->low, -1, outer->low), outer->step));
    return is_in_step && facts_prove_at_most(algebra, facts, outer->low, inner->low, STRICT) &&
           facts_prove_at_most(algebra, facts, inner->high, outer->high, STRICT);
}

bool boxes_cover(struct algebra *algebra, const struct fact *facts, const struct boxes *boxes,
                 const struct box *box) {
    for (; boxes; boxes = boxes->next) {
        const struct tag *tag = &boxes->box->tag;
        bool covers = view_equals(&boxes->box->view, &box->view) &&
                      (!tag->symbol || tags_agree(tag, &box->tag));
        for (size_t i = 0; covers && i < view_rank(&box->view); i++) {
            covers = holds(algebra, facts, &boxes->box->ranges[i], &box->ranges[i]);
        }
        if (covers) {
            return true;
        }
    }
    return false;
}

static const struct boxes *push(struct algebra *algebra, const struct boxes *boxes,
                                const struct box *box) {
    const struct boxes link = {box, boxes, boxes ? boxes->length + 1 : 1};
    return arena_copy(algebra->arena, &link, 1, sizeof link);
}

const struct boxes *boxes_add(struct algebra *algebra, const struct boxes *boxes, struct box box) {
    /* A union of a fixed part and one that may be empty does not replace the fixed part. */
    boxes = push(algebra, boxes, arena_copy(algebra->arena, &box, 1, sizeof box));
    for (const struct boxes *link = boxes->next; link; link = link->next) {
        if (box_absorb(&box, link->box)) {
            return boxes_cover(algebra, NULL, boxes->next, &box) ? boxes
                                                                 : boxes_add(algebra, boxes, box);
        }
    }
    return boxes;
}

static bool is_zero(struct algebra *algebra, const struct fact *facts,
                    const struct symbol *symbol) {
    return symbol &&
           facts_prove(algebra, facts, formula_scale(algebra, symbol->formula, -1), STRICT);
}

/* Whether a pointer on the way to it is null. */
static bool is_absent(struct algebra *algebra, const struct fact *facts, const struct box *box) {
    struct address pointer = {0};
    for (size_t i = 0; i < view_rank(&box->view); i++) {
        const struct node *axis = view_axis(&box->view, i);
        pointer.node = axis->parent;
        if (axis->kind == NODE_TARGET && is_zero(algebra, facts, address_symbol(NULL, &pointer))) {
            return true;
        }
        if (!formula_equals(box->ranges[i].low, box->ranges[i].high) ||
            (box->view.factor && i == box->view.factor_axis)) {
            return false;
        }
        pointer.indices[i] = box->ranges[i].low;
    }
    return false;
}

static bool is_empty(struct algebra *algebra, const struct fact *facts, const struct box *box) {
    for (size_t i = 0; i < view_rank(&box->view); i++) {
        const struct range *range = &box->ranges[i];
        if (facts_prove_at_most(algebra, facts, formula_shift(algebra, range->high, 1), range->low,
                                STRICT)) {
            return true;
        }
    }
    return is_absent(algebra, facts, box) ||
           (box->tag.symbol &&
            facts_prove_nonzero(algebra, facts,
                                formula_shift(algebra, box->tag.symbol->formula, -box->tag.value)));
}

const struct boxes *boxes_common(const struct boxes *one, const struct boxes *other) {
    while (one != other) {
        if (!other || (one && one->length > other->length)) {
            one = one->next;
        } else {
            other = other->next;
        }
    }
    return one;
}

const struct boxes *boxes_join(struct algebra *algebra, struct coverage one,
                               struct coverage other) {
    const struct boxes *common = boxes_common(one.boxes, other.boxes);
    const struct boxes *joined = common;
    for (int side = 0; side < 2; side++) {
        const struct coverage *rest = side == 0 ? &other : &one;
        for (const struct boxes *link = side == 0 ? one.boxes : other.boxes; link != common;
             link = link->next) {
            if (!boxes_cover(algebra, NULL, joined, link->box) &&
                (boxes_cover(algebra, rest->facts, rest->boxes, link->box) ||
                 is_empty(algebra, rest->facts, link->box))) {
                joined = push(algebra, joined, link->box);
            }
        }
    }
    return joined;
}
