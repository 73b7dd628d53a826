/* What the files that make and follow a plan share. */
#ifndef PHASM_OPTICS_STEPS_H
#define PHASM_OPTICS_STEPS_H

#include "optics/plan.h"

/* A node with work to do. Steps lie in pre-order; roots and fields are folded into those below. */
struct step {
    enum optic optic;
    bool flat;     /* an array with only leaves below, which move as columns */
    size_t root;   /* where a step at the top starts from */
    size_t offset; /* added to the place on entry */
    size_t span;   /* steps from here to the next sibling */
    const phasm_node *node;
    size_t size;       /* of a leaf's element */
    size_t padding;    /* bytes at the end of each of its parts that hold no value */
    size_t row_offset; /* of a leaf */
    size_t scratch_offset;
};

/* The length and stride of an array at one of its entries, as the row has them on that side. */
enum fault array_extent(const phasm_node *array, const char *row, enum side side, size_t index,
                        size_t *length, size_t *stride);

/* Each root's region as if it began at address 0, for a tree without pointers or conditions. */
void aliasing_extents(const struct binding *binding, struct region *extents);

/* The aliasing code of a call: from the plan's extents, or else from the data and the inputs. */
uint32_t aliasing_code(const struct site *site, const char *row);

#endif
