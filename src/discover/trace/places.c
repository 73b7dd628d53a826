/* Turns the tally into places: a role and an extent for each, or a remark that says why not. */
#include "discover/trace/paths.h"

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

/* ---- Roles ----------------------------------------------------------------------------------- */

/* Whether each call wrote all that it was given. A call with a null pointer or a length of 0 was
 * given nothing. */
static bool was_always_written(const struct tally *tally, const struct node *node,
                               const struct path *path) {
    const struct leaf *leaf = node->leaf;
    if (path->is_in_list) {
        const struct node *link = node;
        while (link->parent && link->kind == STEP_FIELD) {
            link = link->parent;
        }
        return link->kind != STEP_ELEMENTS && leaf->full_writes == link->targets;
    }
    uint64_t calls = leaf->calls;
    bool varies = false;
    bool has_gaps = leaf->left_gaps;
    for (const struct node *above = node; above->parent; above = above->parent) {
        calls += above->null_calls;
    }
    for (size_t i = 0; i < node->axis_count; i++) {
        varies |= leaf->axes[i].varies;
        has_gaps |= leaf->axes[i].start_varies;
        calls += path->lengths[i] ? path->lengths[i]->integer->leaf->calls_not_positive : 0;
    }
    return calls >= tally->calls && !path->is_widened && !path->unsettled && !(varies && has_gaps);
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
    /* What a constant pointer leads to may be changed under another name. */
    bool is_constant = node->is_constant && (is_steady || is_in_root(place));
    if (role == ROLE_INPUT && (is_constant || (is_private && is_steady))) {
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

static void note(struct writer *writer, const struct place *place, enum remark_kind kind,
                 const char *text) {
    description_add_remark(writer->description,
                           &(struct remark){.kind = kind,
                                            .text = text,
                                            .path = place_path(&writer->tally->arena, place),
                                            .at = place->used,
                                            .evidence = FROM_TRACE});
}

static const char *explain_unsettled(const struct path *path) {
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
    return text;
}

static void write_box(struct writer *writer, const struct node *node, const struct box *box,
                      bool is_steady) {
    struct path path = {
        .arena = &writer->tally->arena, .tally = writer->tally, .leaf = node->leaf, .box = box};
    path_add_steps(&path, node);
    struct place *place = &path.place;
    bool is_partial = box->role == ROLE_OUTPUT && !was_always_written(writer->tally, node, &path);
    place->role = refine(node, place, is_partial ? ROLE_BOTH : box->role, is_steady);
    place->type = node->type->kind == DATA_PRIMITIVE ? node->type->primitive : 0;
    place->is_enum = node->type->is_enum;
    place->evidence = FROM_TRACE;
    place->used = node->leaf->used;
    place->read = box->read;
    place->written = box->written;
    if ((path.unsettled || path.doubt) && place->role <= ROLE_BOTH) {
        note(writer, place, UNKNOWN_EXTENT, path.unsettled ? explain_unsettled(&path) : path.doubt);
    }
    if (box->encloses && node->leaf->is_ragged && place->role <= ROLE_BOTH) {
        note(writer, place, UNKNOWN_MEMORY,
             "its rows have pointers of their own, and may differ in length");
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

static void note_node(struct writer *writer, const struct node *node, enum remark_kind kind,
                      const char *text, struct location at) {
    struct path path = {.arena = &writer->tally->arena, .place.used = at};
    path_add_steps(&path, node);
    note(writer, &path.place, kind, text);
}

/* The function may still act on whether such a pointer is null, or on the length of such a list. */
static void write_presence(struct writer *writer, const struct node *node) {
    struct path path = {.arena = &writer->tally->arena};
    path_add_steps(&path, node);
    path.place.evidence = FROM_TRACE;
    path.place.used = writer->description->defined;
    keep_place(writer, &path.place, true);
}

void tally_describe(struct tally *tally, struct description *description) {
    struct writer writer = {.tally = tally, .description = description};
    for (size_t i = 0; i < tally->node_count; i++) {
        const struct node *node = tally->nodes[i];
        if (node->leaf && node->leaf->element_count > 0) {
            write_leaf(&writer, node);
        }
        if (node->null_calls > 0 && node->targets > 0 && !node->leads_to_leaf &&
            !node->is_constant) {
            write_presence(&writer, node);
        }
        if (node->trouble && !node->is_constant) {
            note_node(&writer, node, node->trouble_kind, node->trouble, node->trouble_at);
        }
        if (node_seems_base(node) && !node->is_constant) {
            note_node(&writer, node->parent, UNKNOWN_CAST,
                      "is used past the end of its struct, which may be the base of a larger one",
                      description->defined);
        }
        if (node_ends_bare_range(node) && !node->is_constant) {
            note_node(&writer, node->parent, UNKNOWN_CAST,
                      "is read but not followed, so it may give a size", description->defined);
        }
    }
    for (size_t i = 0; i < writer.count; i++) {
        description_add_place(description, &writer.places[i]);
    }
}
