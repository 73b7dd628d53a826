/* Turns each place into a branch of the tree. */
#include "discover/bind_tree.h"

#include "discover/bind_obstacles.h"
#include "discover/verdict.h"

#include <ctype.h>
#include <string.h>

enum {
    NAME_ROOM = BINDING_MAX_NAME - 12 /* leaves room for "has_", ".count" and a number */
};

size_t bind_axis_room(const struct step *step, const struct bind_options *options) {
    const struct extent *extent = &step->extent;
    size_t first = extent->first > 0 ? (size_t)extent->first : 0;
    size_t every = extent_spacing(extent);
    size_t fits = extent->declared > first ? (extent->declared - first + every - 1) / every : 0;
    if (step->kind != STEP_LIST && !extent->length) {
        return extent->count ? extent->count : fits;
    }
    size_t most = extent->count && !extent->is_observed ? extent->count : fits;
    size_t wanted = options->max_length;
    if (wanted == 0) {
        /* A declared array is often far larger than what is used of it. */
        wanted = extent->is_observed && extent->count > DEFAULT_MAX_LENGTH ? extent->count
                 : most && most <= (size_t)8 * DEFAULT_MAX_LENGTH          ? most
                                                                           : DEFAULT_MAX_LENGTH;
    }
    return most && most < wanted ? most : wanted;
}

/* ---- Names ----------------------------------------------------------------------------------- */

/* cell->pts[].x gives cell.pts.x, and v[1..3] gives v.1.3 */
static const char *plain_name(struct arena *arena, const char *path) {
    char *name = ARENA_NEW(arena, char, strlen(path) + 1);
    size_t length = 0;
    bool is_apart = false;
    for (const char *c = path; *c; c++) {
        if (*c == '{' && strchr(c, '}')) {
            c = strchr(c, '}');
        }
        if (!isalnum((unsigned char)*c) && *c != '_') {
            is_apart = length > 0;
            continue;
        }
        if (is_apart) {
            name[length++] = '.';
        }
        name[length++] = *c;
        is_apart = false;
    }
    const char *tail = length > NAME_ROOM ? name + length - NAME_ROOM : name;
    tail += *tail == '.';
    bool is_reserved = !*tail || strncmp(tail, RESERVED_PREFIX, strlen(RESERVED_PREFIX)) == 0;
    return is_reserved ? arena_format(arena, "_%s", tail) : tail;
}

static bool is_taken(const struct bind_tree *tree, const char *name) {
    for (size_t i = 0; i < tree->variable_count; i++) {
        if (strcmp(tree->variables[i]->name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* The node keeps the variable that it has, which then serves both directions. */
static struct bound_variable *fill(struct bind_tree *tree, struct bound_node *node,
                                   struct bound_variable wanted) {
    if (node->variable) {
        node->variable->direction |= wanted.direction;
        return node->variable;
    }
    const char *stem = wanted.name;
    for (unsigned number = 2; is_taken(tree, wanted.name); number++) {
        wanted.name = arena_format(&tree->arena, "%s_%u", stem, number);
    }
    wanted.node = node;
    node->variable = arena_copy(&tree->arena, &wanted, 1, sizeof wanted);
    ARENA_APPEND(&tree->arena, tree->variables, tree->variable_count, node->variable);
    return node->variable;
}

/* ---- Branches -------------------------------------------------------------------------------- */

static bool same_node(const struct bound_node *one, const struct bound_node *other) {
    return one->optic == other->optic && one->form == other->form && one->offset == other->offset &&
           one->count == other->count && one->stride == other->stride &&
           one->control == other->control && one->factor == other->factor &&
           one->tag_value == other->tag_value &&
           (one->form == FIELD_BYTE || !one->name || !other->name ||
            strcmp(one->name, other->name) == 0);
}

static struct bound_node *descend(struct bind_tree *tree, struct bound_node *parent,
                                  struct bound_node wanted) {
    struct bound_node ***siblings = parent ? &parent->children : &tree->roots;
    size_t *count = parent ? &parent->child_count : &tree->root_count;
    for (size_t i = 0; i < *count; i++) {
        if (same_node((*siblings)[i], &wanted)) {
            return (*siblings)[i];
        }
    }
    wanted.parent = parent;
    wanted.number = tree->node_count++;
    struct bound_node *node = arena_copy(&tree->arena, &wanted, 1, sizeof wanted);
    ARENA_APPEND(&tree->arena, *siblings, *count, node);
    return node;
}

static bool passes_pointer(const struct place *place) {
    return place->root.kind == ROOT_PARAMETER && place->step_count > 0 &&
           place->steps[0].kind == STEP_DEREF;
}

static struct bound_node *grow_root(struct bind_tree *tree, const struct place *place) {
    const struct root *root = &place->root;
    return descend(
        tree, NULL,
        (struct bound_node){
            .optic = root->kind <= ROOT_RESULT ? OPTIC_LOCAL
                     : root->is_thread_local   ? OPTIC_THREAD_LOCAL
                                               : OPTIC_GLOBAL,
            .name = root->name,
            .root = root,
            .spelling = passes_pointer(place) ? place->steps[0].spelling : root->spelling,
        });
}

static struct bound_variable *grow(struct grower *grower, const struct place *place);

static struct bound_variable *grow_control(struct grower *grower, const char *path) {
    const struct place *place = path ? grower_find_control(grower, path) : NULL;
    struct bound_variable *variable = place ? grow(grower, place) : NULL;
    if (variable) {
        variable->is_control = true;
    }
    return variable;
}

static size_t rank_of(const char *spelling) {
    size_t rank = 0;
    for (const char *c = spelling; c && *c; c++) {
        rank += *c == '[';
    }
    return rank;
}

static struct bound_node *grow_elements(struct grower *grower, struct bound_node *node,
                                        const struct step *step, const struct step *before) {
    struct bind_tree *tree = grower->tree;
    const struct extent *extent = &step->extent;
    size_t room = bind_axis_room(step, grower->options);
    /* The step enters a declared array, or else walks on from a pointer's target, or from an
     * element of a flat array that is seen as rows. */
    bool walks_on = before && (before->kind == STEP_DEREF ||
                               (before->kind == STEP_ELEMENTS && extent->declared == 0));
    bool enters =
        !walks_on || (rank_of(node->spelling) > rank_of(step->spelling) && step->spelling);
    bool is_whole = enters && extent->first == 0 && room == extent->declared &&
                    extent->stride == extent->element_size && step_is_axis(step);
    if (extent->first > 0 || (enters && !is_whole)) {
        node = descend(tree, node,
                       (struct bound_node){
                           .optic = OPTIC_FIELD,
                           .form = enters ? FIELD_ELEMENT : FIELD_ADVANCE,
                           .name = arena_format(&tree->arena, "[%td]", extent->first),
                           .spelling = step->spelling,
                           .index = (size_t)extent->first,
                           .offset = (size_t)extent->first * extent->element_size,
                           .element_size = extent->element_size,
                       });
    }
    if (!step_is_axis(step)) {
        return node;
    }
    struct bound_node array = {.optic = OPTIC_ARRAY,
                               .spelling = step->spelling,
                               .count = room,
                               .stride = extent->stride ? extent->stride : extent->element_size,
                               .element_size = extent->element_size,
                               .is_whole = is_whole};
    array.control = grow_control(grower, extent->length);
    array.factor = grow_control(grower, extent->stride_factor);
    return descend(tree, node, array);
}

static struct bound_node *grow_field(struct grower *grower, struct bound_node *node,
                                     const struct step *step) {
    if (step->bit_width == 0) {
        node = descend(grower->tree, node,
                       (struct bound_node){.optic = OPTIC_FIELD,
                                           .name = step->name,
                                           .spelling = step->spelling,
                                           .offset = step->offset});
    }
    struct bound_variable *tag = grow_control(grower, step->tag);
    return !tag ? node
                : descend(grower->tree, node,
                          (struct bound_node){.optic = OPTIC_CASE,
                                              .spelling = node->spelling,
                                              .control = tag,
                                              .tag_value = step->tag_value});
}

/* A presence or a list, with the input that it fills. */
static struct bound_node *grow_counted(struct grower *grower, struct bound_node *node,
                                       const struct place *place, size_t index) {
    struct bind_tree *tree = grower->tree;
    const struct step *step = &place->steps[index];
    struct place outer = {.root = place->root, .steps = place->steps, .step_count = index};
    const char *name = plain_name(&tree->arena, place_path(&tree->arena, &outer));
    struct bound_node wanted = {.optic = OPTIC_OPTIONAL, .spelling = node->spelling};
    struct bound_variable variable = {.type = PHASM_BOOL, .direction = PHASM_IN};
    variable.name = arena_format(&tree->arena, "has_%s", name);
    if (step->kind == STEP_LIST) {
        wanted.optic = OPTIC_LIST;
        wanted.name = step->name;
        wanted.offset = step->offset;
        wanted.count = bind_axis_room(step, grower->options);
        variable.type = PHASM_INT32;
        variable.name = arena_format(&tree->arena, "%s.count", name);
    }
    node = descend(tree, node, wanted);
    fill(tree, node, variable);
    return node;
}

static struct bound_node *grow_step(struct grower *grower, struct bound_node *node,
                                    const struct place *place, size_t index) {
    const struct step *step = &place->steps[index];
    if (step->kind == STEP_FIELD) {
        return grow_field(grower, node, step);
    }
    if (step->kind == STEP_ELEMENTS) {
        return grow_elements(grower, node, step, index > 0 ? step - 1 : NULL);
    }
    if (step->kind == STEP_DEREF && (index > 0 || !passes_pointer(place))) {
        node = descend(grower->tree, node,
                       (struct bound_node){.optic = OPTIC_DEREF, .spelling = step->spelling});
    }
    /* A list takes a null head for an empty one. */
    bool starts_list = index + 1 < place->step_count && step[1].kind == STEP_LIST;
    return step->kind == STEP_LIST || (step->is_optional && !starts_list)
               ? grow_counted(grower, node, place, index)
               : node;
}

/* JSON holds no getter, so bit-fields go by the bytes that hold them. Those come in even for an
 * output, which shares them with its neighbours. */
static void grow_bits(struct bind_tree *tree, struct bound_node *node, const struct step *step,
                      struct bound_variable variable) {
    variable.type = PHASM_UINT8;
    variable.direction |= PHASM_IN;
    variable.is_category = true;
    for (size_t byte = 0; byte * 8 < (size_t)step->bit_offset + step->bit_width % 128; byte++) {
        struct bound_node field = {.optic = OPTIC_FIELD,
                                   .form = FIELD_BYTE,
                                   .name = step->name,
                                   .offset = step->offset + byte};
        struct bound_node leaf = {.optic = OPTIC_PRIMITIVE};
        fill(tree, descend(tree, descend(tree, node, field), leaf), variable);
    }
}

static struct bound_variable *grow(struct grower *grower, const struct place *place) {
    struct bind_tree *tree = grower->tree;
    struct bound_node *node = grow_root(tree, place);
    node->evidence |= place->evidence;
    struct bound_variable variable = {
        .name = plain_name(&tree->arena, place_path(&tree->arena, place)),
        .type = place->type,
        .direction = place->role == ROLE_OUTPUT ? PHASM_OUT
                     : place->role == ROLE_BOTH ? PHASM_INOUT
                                                : PHASM_IN,
        .is_category = place->is_enum,
    };
    for (size_t i = 0; i < place->step_count; i++) {
        const struct step *step = &place->steps[i];
        node = grow_step(grower, node, place, i);
        for (struct bound_node *above = node; above; above = above->parent) {
            above->evidence |= place->evidence;
        }
        if (step->bit_width > 0) {
            grow_bits(tree, node, step, variable);
            return NULL;
        }
        if (step->kind == STEP_ELEMENTS && !step->extent.count && !step->extent.length) {
            variable.direction |= PHASM_IN; /* some of the declared elements may stay as they are */
        }
    }
    struct bound_node leaf = {.optic = OPTIC_PRIMITIVE, .spelling = node->spelling};
    return place->type ? fill(tree, descend(tree, node, leaf), variable) : NULL;
}

/* A length may have been reached before its turn. */
static void order_roots(struct bind_tree *tree, const struct signature *signature) {
    size_t placed = 0;
    for (size_t i = 0; i <= signature->parameter_count; i++) {
        const char *name =
            i < signature->parameter_count ? signature->parameters[i].name : RESULT_NAME;
        for (size_t k = placed; k < tree->root_count; k++) {
            struct bound_node *root = tree->roots[k];
            if (root->optic == OPTIC_LOCAL && strcmp(root->name, name) == 0) {
                for (size_t moved = k; moved > placed; moved--) {
                    tree->roots[moved] = tree->roots[moved - 1];
                }
                tree->roots[placed++] = root;
            }
        }
    }
}

void bind_tree_build(const struct description *description, const struct bind_options *options,
                     struct bind_tree *tree) {
    struct arena *arena = &tree->arena;
    struct description sorted = *description;
    sorted.places = arena_copy(arena, sorted.places, sorted.place_count, sizeof *sorted.places);
    description_sort(&sorted);
    struct grower grower = {tree, &sorted, options,
                            ARENA_NEW(arena, const char *, sorted.place_count)};
    tree->name = options->name ? options->name : plain_name(arena, sorted.signature.name);
    for (size_t i = 0; i < sorted.place_count; i++) {
        grower.paths[i] = place_path(arena, &sorted.places[i]);
    }
    for (size_t i = 0; i < sorted.place_count; i++) {
        const struct place *place = &sorted.places[i];
        if (place->role > ROLE_BOTH) {
            continue;
        }
        const char *reason = tree->variable_count < BINDING_MAX_VARIABLES
                                 ? grower_obstacle(&grower, place)
                                 : "the binding has as many variables as it can hold";
        if (reason) {
            ARENA_APPEND(arena, tree->left_out, tree->left_out_count,
                         (struct left_out){place, reason});
        } else {
            grow(&grower, place);
        }
    }
    order_roots(tree, &sorted.signature);
}
