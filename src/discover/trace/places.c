/* Turns the tally into places: a role and an extent for each, or a remark that says why not. */
#include "discover/trace/tally.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

struct writer {
    struct tally *tally;
    struct description *description;
    struct place *places;
    const char **paths;
    size_t count;
    size_t path_count;
};

/* A path as it is built. Without a box it stands for all the elements. */
struct path {
    struct arena *arena;
    const struct leaf *leaf;
    const struct box *box;
    struct place place;
    struct step *steps;
    size_t hidden_offset; /* of the anonymous members just passed */
    bool is_in_union;
    bool is_in_list;
    bool is_widened; /* it holds elements that were not touched */
    const struct length_guess *lengths[MOST_AXES];
    const struct axis *unsettled; /* whose extent varies in a way that no path can say */
};

/* ---- Steps ----------------------------------------------------------------------------------- */

static void add_step(struct path *path, struct step step) {
    ARENA_APPEND(path->arena, path->steps, path->place.step_count, step);
    path->place.steps = path->steps;
}

static void add_steps(struct path *path, const struct node *node);

static const char *path_of(struct arena *arena, const struct node *node) {
    struct path path = {.arena = arena};
    add_steps(&path, node);
    return place_path(arena, &path.place);
}

/* An integer's own path must name it alone. */
static bool can_be_length(const struct node *integer) {
    for (const struct node *node = integer; node->parent; node = node->parent) {
        if (node->kind == STEP_ELEMENTS || node->kind == STEP_LIST || node->is_array) {
            return false;
        }
    }
    return true;
}

static const struct length_guess *length_of(const struct axis *axis, int64_t every) {
    for (size_t i = 0; i < axis->guess_count; i++) {
        const struct length_guess *guess = &axis->guesses[i];
        if (guess->slope == every && can_be_length(guess->integer) && guess->value > 0 &&
            (guess->last - axis->ever.low) / every == guess->value - 1) {
            return guess;
        }
    }
    return NULL;
}

static struct extent extent_of(struct path *path, const struct node *node) {
    const struct data_type *outer = node->parent->type;
    size_t size = node->type->size;
    struct extent extent = {.declared = node->parent->is_array && node->kind == STEP_ELEMENTS &&
                                                node->parent->kind == STEP_FIELD
                                            ? 0
                                            : outer->count,
                            .stride = size,
                            .element_size = size};
    if (!path->box) {
        return extent;
    }
    size_t index = node->axis_count - 1;
    const struct axis *axis = &path->leaf->axes[index];
    struct interval along = path->box->along[index];
    int64_t every = path->box->every[index];
    const struct length_guess *length = axis->varies ? length_of(axis, every) : NULL;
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
    extent.length = length ? path_of(path->arena, length->integer) : NULL;
    extent.is_observed = length || extent.count != extent.declared;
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

static void add_steps(struct path *path, const struct node *node) {
    if (!node->parent) {
        path->place.root = node->root;
        return;
    }
    if (node->kind == STEP_LIST && tail_of(node->parent->parent) == node) {
        add_steps(path, node->parent->parent);
        return;
    }
    add_steps(path, node->parent);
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

/* ---- Roles ----------------------------------------------------------------------------------- */

/* Whether each call wrote all that it was given. A call with a null pointer or a length of 0 was
 * given nothing. */
static bool was_always_written(const struct tally *tally, const struct node *node,
                               const struct path *path) {
    const struct leaf *leaf = node->leaf;
    if (path->is_in_list) {
        const struct node *link = node;
        while (link->kind == STEP_FIELD) {
            link = link->parent;
        }
        return link->kind != STEP_ELEMENTS && leaf->full_writes == link->targets;
    }
    uint64_t calls = leaf->calls;
    bool varies = false;
    for (const struct node *above = node; above->parent; above = above->parent) {
        calls += above->null_calls;
    }
    for (size_t i = 0; i < node->axis_count; i++) {
        varies |= leaf->axes[i].varies;
        calls += path->lengths[i] ? path->lengths[i]->integer->leaf->calls_not_positive : 0;
    }
    return calls >= tally->calls && !path->is_widened && !path->unsettled &&
           !(varies && leaf->left_gaps);
}

static enum role role_of(const struct element *element, const struct leaf *leaf, bool varies) {
    bool is_full = varies ? element->full_writes > 0 : element->full_writes == leaf->calls;
    return !element->is_written           ? ROLE_INPUT
           : element->is_read || !is_full ? ROLE_BOTH
                                          : ROLE_OUTPUT;
}

static bool is_in_root(const struct place *place) {
    for (size_t i = 0; i < place->step_count; i++) {
        if (place->steps[i].kind == STEP_DEREF) {
            return false;
        }
    }
    return true;
}

/* Only its own function can name a function's static, so a trace can tell more of one. */
static enum role refine(const struct node *node, const struct place *place, enum role role,
                        bool is_steady) {
    bool is_private = place->root.kind == ROOT_FUNCTION_STATIC && is_in_root(place);
    if (role == ROLE_INPUT && (node->is_constant || (is_private && is_steady))) {
        return ROLE_CONSTANT;
    }
    if (role != ROLE_INPUT && place->root.kind == ROOT_RESULT) {
        return ROLE_OUTPUT;
    }
    return role == ROLE_OUTPUT && is_private ? ROLE_SCRATCH : role;
}

/* ---- Places ---------------------------------------------------------------------------------- */

/* The first link of a list and the rest come to the same path. */
static void keep_place(struct writer *writer, const struct place *place, bool may_repeat) {
    struct arena *arena = &writer->tally->arena;
    const char *path = place_path(arena, place);
    for (size_t i = 0; may_repeat && i < writer->count; i++) {
        struct place *known = &writer->places[i];
        if (strcmp(writer->paths[i], path) == 0) {
            known->role = known->role == place->role ? known->role : ROLE_BOTH;
            range_widen(&known->read, place->read);
            range_widen(&known->written, place->written);
            return;
        }
    }
    ARENA_APPEND(arena, writer->places, writer->count, *place);
    ARENA_APPEND(arena, writer->paths, writer->path_count, path);
}

static void note_unsettled(struct writer *writer, const struct path *path) {
    struct arena *arena = path->arena;
    const struct axis *axis = path->unsettled;
    const char *text = arena_format(
        arena, "its elements differ from call to call, between %" PRId64 " and %" PRId64,
        axis->ever.low, axis->ever.high);
    for (size_t i = 0; i < axis->guess_count; i++) {
        const struct length_guess *guess = &axis->guesses[i];
        if (guess->slope) {
            double rest = (double)guess->last - (double)guess->slope * (double)guess->value;
            text = arena_format(arena, "%s; the last is at %" PRId64 " * %s %c %.0f", text,
                                guess->slope, path_of(arena, guess->integer), rest < 0 ? '-' : '+',
                                fabs(rest));
            break;
        }
    }
    description_add_remark(writer->description,
                           &(struct remark){.kind = UNKNOWN_EXTENT,
                                            .text = text,
                                            .path = place_path(arena, &path->place),
                                            .at = path->place.used,
                                            .evidence = FROM_TRACE});
}

static void write_box(struct writer *writer, const struct node *node, const struct box *box,
                      bool is_steady) {
    struct path path = {.arena = &writer->tally->arena, .leaf = node->leaf, .box = box};
    add_steps(&path, node);
    struct place *place = &path.place;
    bool is_partial = box->role == ROLE_OUTPUT && !was_always_written(writer->tally, node, &path);
    place->role = refine(node, place, is_partial ? ROLE_BOTH : box->role, is_steady);
    place->type = node->type->kind == DATA_PRIMITIVE ? node->type->primitive : 0;
    place->is_enum = node->type->is_enum;
    place->evidence = FROM_TRACE;
    place->used = node->leaf->used;
    place->read = box->read;
    place->written = box->written;
    if (path.unsettled && place->role <= ROLE_BOTH) {
        note_unsettled(writer, &path);
    }
    keep_place(writer, place, path.is_in_list);
}

static void write_leaf(struct writer *writer, const struct node *node) {
    const struct leaf *leaf = node->leaf;
    bool varies = false;
    for (const struct node *above = node; above->parent; above = above->parent) {
        varies |= above->kind != STEP_FIELD &&
                  (leaf->axes[above->axis_count - 1].varies || above->deepest > 0);
    }
    struct element **elements =
        ARENA_NEW(&writer->tally->arena, struct element *, leaf->element_count);
    size_t count = 0;
    bool is_steady = true;
    for (size_t i = 0; i < leaf->capacity; i++) {
        struct element *element = leaf->table[i];
        if (element) {
            element->role = (unsigned char)role_of(element, leaf, varies);
            is_steady &= !element->is_written && element->read.low == element->read.high;
            elements[count++] = element;
        }
    }
    struct boxes boxes =
        partition(&writer->tally->arena, elements, count, node->axis_count, varies);
    for (size_t i = 0; i < boxes.count; i++) {
        write_box(writer, node, &boxes.items[i], is_steady);
    }
}

void tally_describe(struct tally *tally, struct description *description) {
    struct writer writer = {.tally = tally, .description = description};
    for (size_t i = 0; i < tally->node_count; i++) {
        const struct node *node = tally->nodes[i];
        if (node->leaf && node->leaf->element_count > 0) {
            write_leaf(&writer, node);
        }
        if (node->trouble && !node->is_constant) {
            description_add_remark(description,
                                   &(struct remark){.kind = node->trouble_kind,
                                                    .text = node->trouble,
                                                    .path = path_of(&tally->arena, node),
                                                    .at = node->trouble_at,
                                                    .evidence = FROM_TRACE});
        }
    }
    for (size_t i = 0; i < writer.count; i++) {
        description_add_place(description, &writer.places[i]);
    }
}
