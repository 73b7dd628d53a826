/* Sets of the elements of one primitive node: a range on each of its axes. */
#ifndef PHASM_DISCOVER_SOURCE_BOX_H
#define PHASM_DISCOVER_SOURCE_BOX_H

#include "discover/source/facts.h"
#include "discover/source/node.h"

/* From low to high, both included. A null end is not known. */
struct range {
    const struct formula *low;
    const struct formula *high;
    int64_t step;
};

/* An index such as i * n + j is seen as two: i, whose stride the input n multiplies, and j. */
struct view {
    struct node *node;
    const struct symbol *factor; /* or null */
    size_t factor_axis;          /* which comes just before the axis that it is split from */
};

/* The member of a union is touched only while the symbol has this value. */
struct tag {
    const struct symbol *symbol; /* or null */
    int64_t value;
};

struct box {
    struct view view;
    struct tag tag;
    struct range ranges[MOST_AXES + 1];
};

/* A list of boxes that is never changed. */
struct boxes {
    const struct box *box;
    const struct boxes *next;
    size_t length;
};

static inline size_t view_rank(const struct view *view) {
    return view->node->rank + (view->factor != NULL);
}

bool view_equals(const struct view *one, const struct view *other);

/* The node that adds this axis. */
struct node *view_axis(const struct view *view, size_t axis);

static inline bool range_is_constant(const struct range *range) {
    return formula_is_constant(range->low) && formula_is_constant(range->high);
}

bool tags_agree(const struct tag *one, const struct tag *other);

/* The elements from one address to another of the same node. */
struct box box_between(struct algebra *algebra, const struct address *first,
                       const struct address *last);

/* A box of inputs and constants that holds it for all values of the other symbols. */
struct box box_widen(struct algebra *algebra, const struct fact *facts, struct box box);

/* An index that leaves its row goes on in the rows that follow; if `is_flat`, so may a last one
 * that is not constant. False if the box has had to grow. */
bool box_carry(struct algebra *algebra, struct box *box, bool is_flat);

/* Whether its ranges are known, and speak only of earlier symbols. */
bool box_precedes(const struct box *box, const struct symbol *symbol);

/* What the box has covered once the counter has gone through all values below its present one.
 * False if that is no box. */
bool box_sweep(struct algebra *algebra, struct box *box, const struct symbol *counter);

/* A part of it that does not speak of `first_out` or later symbols. False if none is known. */
bool box_narrow(struct algebra *algebra, const struct fact *facts, struct box *box,
                const struct symbol *first_out);

/* Grows the first to take in the second, if they differ on one axis only and meet there. */
bool box_absorb(struct box *box, const struct box *other);

bool boxes_cover(struct algebra *algebra, const struct fact *facts, const struct boxes *boxes,
                 const struct box *box);
const struct boxes *boxes_add(struct algebra *algebra, const struct boxes *boxes, struct box box);

/* What was surely written on the way to a point, and what is known there. */
struct coverage {
    const struct boxes *boxes;
    const struct fact *facts;
};

/* What is written on both paths, or on one while the other has no such element. */
const struct boxes *boxes_join(struct algebra *algebra, struct coverage one, struct coverage other);

/* The part that two lists share. */
const struct boxes *boxes_common(const struct boxes *one, const struct boxes *other);

#endif
