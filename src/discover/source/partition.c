/* Axis by axis: constant ranges are cut wherever one starts or ends, and others are joined. */
#include "discover/source/partition.h"

#include "discover/source/paths.h"

#include <stdlib.h>

enum {
    MOST_CUTS = 1 << 14,
    MOST_PHASES = 16 /* of elements that take turns, as the coordinates of points do */
};

struct cutting {
    struct analysis *analysis;
    struct algebra *algebra;
    const struct state *end;
    struct piece piece; /* as far as its axes are settled */
    bool has_one_tag;
    struct pieces found;
};

static void cut(struct cutting *cutting, struct events events, size_t axis);

/* An end that is not known is the array's own, and so are those of a lone element that an input
 * picks. */
static struct range range_of(const struct cutting *cutting, const struct event *event,
                             size_t axis) {
    struct range range = event->box->ranges[axis];
    int64_t declared = (int64_t)axis_declared(&event->box->view, axis);
    const struct range limits = event->limits ? event->limits[axis] : (struct range){0};
    bool is_picked = !range_is_constant(&range) && formula_equals(range.low, range.high) &&
                     range_is_constant(&limits);
    if (!range.low || is_picked) {
        range.low = limits.low || declared == 0 ? limits.low : formula_of(cutting->algebra, 0);
        range.step = 1;
    }
    if (!range.high || is_picked) {
        range.high =
            limits.high || declared == 0 ? limits.high : formula_of(cutting->algebra, declared - 1);
        range.step = 1;
    }
    if (range_is_constant(&range) && view_axis(&event->box->view, axis)->declared > 0) {
        range.low = range.low->constant < 0 ? formula_of(cutting->algebra, 0) : range.low;
        range.high = range.high->constant >= declared ? formula_of(cutting->algebra, declared - 1)
                                                      : range.high;
    }
    return range;
}

static void add_piece(struct cutting *cutting, struct piece piece) {
    struct pieces *found = &cutting->found;
    for (size_t i = found->count; !piece.box.view.node->is_control && i-- > 0;) {
        struct piece grown = found->items[i];
        if (grown.role == piece.role && box_absorb(&grown.box, &piece.box)) {
            found->items[i] = found->items[--found->count];
            add_piece(cutting, grown);
            return;
        }
    }
    ARENA_APPEND(cutting->algebra->arena, found->items, found->count, piece);
}

static void settle_role(struct cutting *cutting, struct events events) {
    bool is_used[2] = {false, false};
    for (size_t i = 0; i < events.count; i++) {
        is_used[events.items[i]->kind] = true;
    }
    struct piece piece = cutting->piece;
    const struct state *end = cutting->end;
    bool is_output = piece.box.view.node->root->variable->kind == ROOT_RESULT ||
                     (!is_used[EVENT_READ] && cutting->has_one_tag &&
                      boxes_cover(cutting->algebra, end->facts, end->written, &piece.box));
    piece.role = !is_used[EVENT_WRITE] ? ROLE_INPUT : is_output ? ROLE_OUTPUT : ROLE_BOTH;
    piece.used = events.items[0]->at;
    add_piece(cutting, piece);
}

static int compare_indices(const void *one, const void *other) {
    int64_t first = *(const int64_t *)one;
    int64_t second = *(const int64_t *)other;
    return (first > second) - (first < second);
}

static bool cut_at_constants(struct cutting *cutting, struct events events, size_t axis) {
    struct arena *arena = cutting->algebra->arena;
    int64_t *ends = ARENA_NEW(arena, int64_t, 2 * events.count);
    for (size_t i = 0; i < events.count; i++) {
        struct range range = range_of(cutting, events.items[i], axis);
        if (!range_is_constant(&range) || range.step != 1) {
            return false;
        }
        ends[2 * i] = range.low->constant;
        ends[2 * i + 1] = range.high->constant + 1;
    }
    int64_t *cuts = arena_copy(arena, ends, 2 * events.count, sizeof *ends);
    qsort(cuts, 2 * events.count, sizeof *cuts, compare_indices);
    size_t count = 1;
    for (size_t i = 1; i < 2 * events.count; i++) {
        cuts[count] = cuts[i];
        count += cuts[i] != cuts[count - 1];
    }
    for (size_t i = 0; count <= MOST_CUTS && i + 1 < count; i++) {
        struct events inside = {0};
        for (size_t j = 0; j < events.count; j++) {
            if (ends[2 * j] <= cuts[i] && cuts[i] < ends[2 * j + 1]) {
                ARENA_APPEND(arena, inside.items, inside.count, events.items[j]);
            }
        }
        cutting->piece.box.ranges[axis] =
            (struct range){formula_of(cutting->algebra, cuts[i]),
                           formula_of(cutting->algebra, cuts[i + 1] - 1), 1};
        cutting->piece.most[axis] = NULL;
        cut(cutting, inside, axis + 1);
    }
    return count <= MOST_CUTS;
}

/* Elements that lead up to a range of varying length, as the first two of a recurrence do, are
 * taken to lie within that length. */
static bool leads_up(const struct cutting *cutting, struct events events, size_t axis,
                     const struct range *range) {
    for (size_t i = 0; range_is_constant(range) && i < events.count; i++) {
        struct range other = range_of(cutting, events.items[i], axis);
        if (formula_is_constant(other.low) && !range_is_constant(&other) &&
            range->high->constant <= other.low->constant) {
            return true;
        }
    }
    return false;
}

static struct range join_ranges(struct cutting *cutting, struct events events, size_t axis) {
    struct algebra *algebra = cutting->algebra;
    struct range hull = {0};
    const struct formula *most = NULL;
    bool has_high = false;
    for (size_t i = 0; i < events.count; i++) {
        const struct event *event = events.items[i];
        struct range range = range_of(cutting, event, axis);
        /* An index that inputs give is taken not to be negative. */
        if (formula_is_fixed(range.low) && range.low->count > 0 &&
            !facts_prove(algebra, NULL, formula_shift(algebra, range.low, -1), LENIENT)) {
            range = (struct range){formula_of(algebra, 0), range.high, 1};
        }
        int64_t gap = 0;
        hull.step =
            common_divisor(hull.step, formula_equals(range.low, range.high) ? 0 : range.step);
        if (i == 0) {
            hull.low = range.low;
        } else {
            hull.step = formula_gap(range.low, hull.low, &gap) ? common_divisor(hull.step, gap) : 1;
            hull.low = facts_extreme(algebra, NULL, hull.low, range.low, LOWER);
        }
        if (!leads_up(cutting, events, axis, &range)) {
            const struct formula *limit = range_is_constant(&range) ? range.high
                                          : event->limits           ? event->limits[axis].high
                                                                    : NULL;
            hull.high =
                has_high ? facts_extreme(algebra, NULL, hull.high, range.high, UPPER) : range.high;
            most = has_high ? facts_extreme(algebra, NULL, most, limit, UPPER) : limit;
            has_high = true;
        }
    }
    cutting->piece.most[axis] = most;
    hull.step = hull.step > 0 ? hull.step : 1;
    hull.high = formula_tighten(algebra, hull.high) == hull.high ? hull.high : NULL;
    return hull;
}

/* Grows a range to one that a binding can hold, if the array is known to be that large. */
static struct range fit(const struct cutting *cutting, struct range range, size_t axis) {
    struct algebra *algebra = cutting->algebra;
    int64_t declared = (int64_t)axis_declared(&cutting->piece.box.view, axis);
    const struct range from_start = {formula_of(algebra, 0), range.high, 1};
    if (range_is_bindable(algebra, &range, declared > 0)) {
        return range;
    }
    if (facts_prove(algebra, NULL, range.low, LENIENT) &&
        range_is_bindable(algebra, &from_start, declared > 0)) {
        return from_start;
    }
    return declared > 0 ? (struct range){from_start.low, formula_of(algebra, declared - 1), 1}
                        : range;
}

/* Elements that take turns, such as x[2 * i] and x[2 * i + 1], are apart unless all are alike. */
static bool cut_into_phases(struct cutting *cutting, struct events events, size_t axis) {
    const int64_t step = range_of(cutting, events.items[0], axis).step;
    struct events phases[MOST_PHASES] = {0};
    unsigned kinds[MOST_PHASES] = {0};
    for (size_t i = 0; i < events.count; i++) {
        struct range range = range_of(cutting, events.items[i], axis);
        if (step > MOST_PHASES || range.step != step || !formula_is_constant(range.low)) {
            return false;
        }
        int64_t phase = range.low->constant - floor_divide(range.low->constant, step) * step;
        kinds[phase] |= 1U << events.items[i]->kind;
        ARENA_APPEND(cutting->algebra->arena, phases[phase].items, phases[phase].count,
                     events.items[i]);
    }
    bool are_alike = true;
    for (int64_t i = 0; i < step; i++) {
        are_alike &= kinds[i] == kinds[0];
    }
    for (int64_t i = 0; !are_alike && i < step; i++) {
        if (phases[i].count > 0) {
            cutting->piece.box.ranges[axis] =
                fit(cutting, join_ranges(cutting, phases[i], axis), axis);
            cut(cutting, phases[i], axis + 1);
        }
    }
    return !are_alike;
}

static struct range whole_list(struct cutting *cutting, const struct node *list, size_t axis) {
    struct address holder = {.node = list->parent};
    for (size_t i = 0; i < axis && i < MOST_AXES; i++) {
        const struct range *outer = &cutting->piece.box.ranges[i];
        holder.indices[i] = formula_equals(outer->low, outer->high) ? outer->low : NULL;
    }
    const struct symbol *count = address_symbol(NULL, &holder);
    return (struct range){formula_of(cutting->algebra, 0),
                          count ? formula_shift(cutting->algebra, count->formula, -1) : NULL, 1};
}

static void cut(struct cutting *cutting, struct events events, size_t axis) {
    const struct view *view = &cutting->piece.box.view;
    if (events.count == 0) {
        return;
    }
    if (axis == view_rank(view)) {
        settle_role(cutting, events);
    } else if (view_axis(view, axis)->kind == NODE_LIST) {
        cutting->piece.box.ranges[axis] = whole_list(cutting, view_axis(view, axis), axis);
        cut(cutting, events, axis + 1);
    } else if (!cut_at_constants(cutting, events, axis) &&
               !cut_into_phases(cutting, events, axis)) {
        cutting->piece.box.ranges[axis] = fit(cutting, join_ranges(cutting, events, axis), axis);
        cut(cutting, events, axis + 1);
    }
}

struct pieces partition(struct analysis *analysis, const struct state *end, struct events events) {
    const struct box *first = events.items[0]->box;
    struct cutting cutting = {analysis, &analysis->algebra, end, .has_one_tag = true};
    for (size_t i = 1; i < events.count; i++) {
        cutting.has_one_tag &= tags_agree(&first->tag, &events.items[i]->box->tag);
    }
    cutting.piece.box =
        (struct box){first->view, cutting.has_one_tag ? first->tag : (struct tag){0}, {{0}}};
    cut(&cutting, events, 0);
    return cutting.found;
}
