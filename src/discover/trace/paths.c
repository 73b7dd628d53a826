/* Turns the nodes above a leaf into steps, and the elements that were touched into extents. */
#include "discover/trace/paths.h"

static void add_step(struct path *path, struct step step) {
    ARENA_APPEND(path->arena, path->steps, path->place.step_count, step);
    path->place.steps = path->steps;
}

const char *path_of(struct arena *arena, const struct node *node) {
    struct path path = {.arena = arena};
    path_add_steps(&path, node);
    return place_path(arena, &path.place);
}

/* Old Fortran declares an array of any length with one element. */
static size_t declared_count(const struct path *path, const struct node *node) {
    const struct node *outer = node->parent;
    bool is_open = outer->is_array && node->kind == STEP_ELEMENTS && outer->kind == STEP_FIELD;
    bool is_overrun =
        path->box && node->kind == STEP_DEREF &&
        path->leaf->axes[node->axis_count - 1].ever.high >= (int64_t)outer->type->count;
    return is_open || is_overrun ? 0 : outer->type->count;
}

/* A count that never varied may be an accident of the calls that were traced. */
static const char *doubt_steady(const struct path *path, const struct node *node) {
    const struct axis *axis = &path->leaf->axes[node->axis_count - 1];
    const struct node *cause = axis_steady_integer(axis);
    cause = cause || axis->varies ? cause : tally_end_pointer(path->tally, node);
    return !cause ? NULL
                  : arena_format(path->arena,
                                 "had the same elements in every call, but they may depend on %s",
                                 path_of(path->arena, cause));
}

/* A section of a Fortran array may come with another stride than the traced calls had. */
static void follow_descriptor(const struct path *path, const struct node *node,
                              struct extent *extent) {
    const struct node *stride = descriptor_stride(node);
    if (stride && node_can_be_length(stride) && extent->first == 0 && extent->count > 1 &&
        (uint64_t)stride->leaf->integer == extent->stride / extent->element_size) {
        extent->stride = extent->element_size;
        extent->stride_factor = path_of(path->arena, stride);
    }
}

static struct extent extent_of(struct path *path, const struct node *node) {
    size_t size = node->type->size;
    struct extent extent = {
        .declared = declared_count(path, node), .stride = size, .element_size = size};
    if (!path->box) {
        return extent;
    }
    size_t index = node->axis_count - 1;
    const struct axis *axis = &path->leaf->axes[index];
    struct interval along = path->box->along[index];
    int64_t every = path->box->every[index];
    const struct length_guess *length = axis_length(axis, every, NULL);
    if (axis->varies && !length && extent.declared && along.low >= 0 &&
        along.high < (int64_t)extent.declared) {
        path->is_widened = true;
        extent.count = extent.declared;
        return extent;
    }
    path->lengths[index] = length;
    path->unsettled = axis->varies && !length ? axis : path->unsettled;
    extent.first = along.low;
    extent.count = (size_t)((along.high - along.low) / every) + 1;
    extent.stride = size * (size_t)every;
    extent.is_observed = length || extent.count != extent.declared;
    const struct length_guess *rival = length ? axis_length(axis, every, length) : NULL;
    if (rival) {
        path->doubt = arena_format(
            path->arena, "its length may be %s or %s, which were equal in every call",
            path_of(path->arena, length->integer), path_of(path->arena, rival->integer));
    } else if (length) {
        extent.length = path_of(path->arena, length->integer);
    } else if (extent.is_observed && !path->doubt) {
        path->doubt = doubt_steady(path, node);
    }
    follow_descriptor(path, node, &extent);
    const struct node *increment =
        extent.stride > size ? tally_steady_integer(path->tally, every) : NULL;
    if (increment) {
        path->doubt = arena_format(path->arena, "its stride may be %s, which never varied",
                                   path_of(path->arena, increment));
    }
    return extent;
}

/* The links after the first, if the node is the first link of one list. */
static const struct node *tail_of(const struct node *head) {
    const struct node *tail = NULL;
    for (size_t i = 0; head->kind == STEP_DEREF && i < head->type->member_count; i++) {
        const struct node *field = head->children[i];
        const struct node *next =
            field && field->type->kind == DATA_POINTER ? *field->children : NULL;
        if (next && next->kind == STEP_LIST && next->deepest > 0) {
            if (tail || head->is_array) {
                return NULL;
            }
            tail = next;
        }
    }
    return tail;
}

static void add_list(struct path *path, const struct node *tail, size_t links_before) {
    const struct data_member *next = tail->parent->member;
    path->is_in_list = true;
    add_step(path, (struct step){.kind = STEP_LIST,
                                 .spelling = tail->type->spelling,
                                 .name = next->name,
                                 .offset = next->offset,
                                 .extent = {.count = (size_t)tail->deepest + 1 + links_before,
                                            .is_observed = true}});
}

static void add_target(struct path *path, const struct node *node) {
    const struct node *tail = tail_of(node);
    bool is_own_list = node->kind == STEP_LIST && node->deepest > 0;
    add_step(path, (struct step){.kind = STEP_DEREF,
                                 .spelling = node->type->spelling,
                                 .is_optional = node->null_calls > 0 && !tail && !is_own_list});
    const struct data_type *pointer = node->parent->type;
    if (tail || is_own_list) {
        add_list(path, tail ? tail : node, tail ? 1 : 0);
    } else if (node->is_array || pointer->count > 1 || pointer->is_open_array) {
        add_step(path, (struct step){.kind = STEP_ELEMENTS,
                                     .spelling = node->type->spelling,
                                     .extent = extent_of(path, node)});
    }
}

static void add_field(struct path *path, const struct node *node) {
    const struct data_member *member = node->member;
    path->hidden_offset += member->offset;
    path->is_in_union |= node->parent->type->kind == DATA_UNION;
    if (member->name) {
        add_step(path, (struct step){.kind = STEP_FIELD,
                                     .spelling = node->type->spelling,
                                     .name = member->name,
                                     .offset = path->hidden_offset,
                                     .bit_offset = member->bit_offset,
                                     .bit_width = member->bit_width,
                                     .in_union = path->is_in_union});
        path->hidden_offset = 0;
        path->is_in_union = false;
    }
}

void path_add_steps(struct path *path, const struct node *node) {
    if (!node->parent) {
        path->place.root = node->root;
        return;
    }
    if (node->kind == STEP_LIST && tail_of(node->parent->parent) == node) {
        path_add_steps(path, node->parent->parent);
        return;
    }
    path_add_steps(path, node->parent);
    if (node->kind == STEP_FIELD) {
        add_field(path, node);
    } else if (node->kind == STEP_ELEMENTS) {
        add_step(path, (struct step){.kind = STEP_ELEMENTS,
                                     .spelling = node->type->spelling,
                                     .extent = extent_of(path, node)});
    } else {
        add_target(path, node);
    }
}
