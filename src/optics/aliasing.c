/* Notices when a call's buffers overlap. An original that writes before it has finished reading
 * computes another function then, so how they overlap is an input like any other. */
#include "base/random.h"
#include "optics/builder.h"
#include "optics/steps.h"

struct survey {
    const char *row;
    struct region *regions;
    size_t count;
};

/* The region of a place, and how far beyond the place the traversals so far repeat it. */
struct reach {
    size_t span;
    struct region *region;
    bool may_be_absent; /* then no pointer here is followed */
};

static struct reach new_region(struct survey *survey) {
    struct region *region = &survey->regions[survey->count++];
    *region = (struct region){UINTPTR_MAX, 0, SIZE_MAX, false};
    return (struct reach){0, region, false};
}

static size_t first_variable(const phasm_node *node) {
    while (!node->variable) {
        node = node->children;
    }
    return node->variable->index;
}

static inline void cover(const struct reach *reach, uintptr_t place, size_t size,
                         const phasm_node *node) {
    struct region *region = reach->region;
    uintptr_t end = place + reach->span + size;
    size_t identity = first_variable(node);
    region->start = place < region->start ? place : region->start;
    region->end = end > region->end ? end : region->end;
    region->identity = identity < region->identity ? identity : region->identity;
    region->written |= (node->directions & PHASM_OUT) != 0;
}

/* False if the call has nothing below this array or case. */
static bool enter_conditional(const struct survey *survey, const phasm_node *node,
                              struct reach *reach) {
    bool is_known = node->control && variable_has(node->control, SIDE_IN);
    if (node->optic == OPTIC_CASE) {
        reach->may_be_absent |= !is_known;
        return !is_known ||
               row_control(survey->row, node->control, SIDE_IN, 0, node->repeats) == node->tag;
    }
    size_t length = 0;
    size_t stride = node->stride;
    if ((is_known || !node->control) &&
        array_extent(node, survey->row, SIDE_IN, 0, &length, &stride)) {
        return false;
    }
    /* A length that is not known yet, or that differs along an outer array, counts as its maximum.
     */
    if (node->control && (!is_known || (node->control->count > 1 && reach->span > 0))) {
        reach->may_be_absent |= length == 0;
        length = node->count;
    }
    reach->span += length ? (length - 1) * stride : 0;
    return length > 0;
}

static void survey_node(struct survey *survey, const phasm_node *node, uintptr_t place,
                        const struct reach *outer);

/* Most nodes are leaves and the fields that hold them, so those take no call. */
static void survey_children(struct survey *survey, const phasm_node *node, uintptr_t place,
                            const struct reach *reach) {
    for (const phasm_node *child = node->children; child; child = child->sibling) {
        const phasm_node *below = child;
        uintptr_t there = place;
        for (;
             below->optic == OPTIC_FIELD && below->children && below->children == below->last_child;
             below = below->children) {
            there += below->offset;
        }
        if (below->optic == OPTIC_PRIMITIVE) {
            cover(reach, there, type_size(below->variable->type), below);
        } else {
            survey_node(survey, below, there, reach);
        }
    }
}

static void survey_region(struct survey *survey, const phasm_node *node, const void *start) {
    struct reach reach = new_region(survey);
    survey_children(survey, node, (uintptr_t)start, &reach);
}

/* For any but a root or a leaf. Below a traversal, only the pointers of its first element are
 * followed. */
static void survey_node(struct survey *survey, const phasm_node *node, uintptr_t place,
                        const struct reach *outer) {
    struct reach reach = {outer->span, outer->region, outer->may_be_absent};
    void *target = NULL;
    switch (node->optic) {
    case OPTIC_VIEW: /* its size in the program is not known */
    case OPTIC_ACCESSOR:
    case OPTIC_ITERATE: /* the object stands for whatever its functions lead to */
        cover(outer, place, 1, node);
        return;
    case OPTIC_FIELD:
        place += node->offset;
        break;
    case OPTIC_ARRAY:
    case OPTIC_CASE:
        if (!enter_conditional(survey, node, &reach)) {
            return;
        }
        break;
    case OPTIC_DEREF:
        if (!reach.may_be_absent && place) {
            memcpy(&target, (const void *)place, sizeof target);
        }
        if (target) {
            survey_region(survey, node, target);
        }
        return;
    default:
        break;
    }
    survey_children(survey, node, place, &reach);
}

void aliasing_extents(const struct binding *binding, struct region *extents) {
    struct survey survey = {.regions = extents};
    for (size_t i = 0; i < binding->root_count; i++) {
        survey_region(&survey, binding->roots[i], NULL);
    }
}

static uint64_t hash_overlap(const struct region *a, const struct region *b) {
    const struct region *first = a->identity < b->identity ? a : b;
    const struct region *second = first == a ? b : a;
    uint64_t pair = random_mix((uint64_t)first->identity << 32 | second->identity);
    return random_mix(pair + (second->start - first->start));
}

static uint32_t hash_overlaps(const struct region *regions, size_t count) {
    uint64_t hash = 0;
    bool overlap = false;
    for (const struct region *a = regions; a < regions + count; a++) {
        for (const struct region *b = regions; a->written && b < regions + count; b++) {
            if (a->start < b->end && b->start < a->end && a != b) {
                hash += hash_overlap(a, b);
                overlap = true;
            }
        }
    }
    return overlap ? ((uint32_t)hash | 1U) & ~(uint32_t)ROW_UNFINISHED : 0;
}

uint32_t aliasing_code(const struct site *site, const char *row) {
    const struct plan *plan = site->plan;
    struct survey survey = {.row = row, .regions = site->regions};
    for (size_t i = 0; i < plan->binding->root_count; i++) {
        uintptr_t place = (uintptr_t)site->roots[i];
        if (plan->extents) {
            struct region *region = &survey.regions[survey.count++];
            *region = plan->extents[i];
            region->start += place;
            region->end += place;
        } else if (place) {
            survey_region(&survey, plan->binding->roots[i], site->roots[i]);
        }
    }
    return hash_overlaps(survey.regions, survey.count);
}
