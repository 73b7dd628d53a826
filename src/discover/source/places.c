/* Turns the log into a description's places and remarks. */
#include "discover/source/partition.h"
#include "discover/source/paths.h"
#include "discover/verdict.h"

/* The reads and writes of one view. */
struct group {
    struct events events;
    struct group *twin; /* of another view of the node */
    struct static_use *use;
};

struct summary {
    struct analysis *analysis;
    struct arena *arena;
    const struct state *end;
    struct description *description;
    struct memo by_node;
    struct group **groups;
    size_t count;
};

static void note_control(const struct symbol *symbol) {
    if (symbol && symbol->origin) {
        symbol->origin->node->is_control = true;
    }
}

static void note_controls(const struct formula *formula) {
    for (size_t i = 0; formula_is_fixed(formula) && i < formula->count; i++) {
        note_control(formula->terms[i].symbol);
        note_control(formula->terms[i].partner);
    }
}

static void note_box(const struct box *box) {
    box->view.node->is_used = true;
    for (struct node *node = box->view.node->parent; node; node = node->parent) {
        node->is_used = true;
    }
    for (size_t i = 0; i < view_rank(&box->view); i++) {
        struct node *axis = view_axis(&box->view, i);
        const struct range *range = &box->ranges[i];
        axis->is_array |= !formula_is(range->low, 0) || !formula_is(range->high, 0) ||
                          axis->parent->type->count > 0 || axis->parent->type->is_open_array;
        note_controls(range->high);
    }
    note_controls(box->view.factor ? box->view.factor->formula : NULL);
    note_controls(box->tag.symbol ? box->tag.symbol->formula : NULL);
}

static void add_to_group(struct summary *summary, const struct event *event) {
    const struct view *view = &event->box->view;
    struct group *first = (struct group *)memo_find(&summary->by_node, view->node);
    struct group *group = first;
    while (group && !view_equals(&group->events.items[0]->box->view, view)) {
        group = group->twin;
    }
    if (!group) {
        group = ARENA_NEW(summary->arena, struct group, 1);
        ARENA_APPEND(summary->arena, summary->groups, summary->count, group);
        if (first) {
            group->twin = first->twin;
            first->twin = group;
        } else {
            memo_keep(summary->arena, &summary->by_node, view->node, group);
        }
    }
    ARENA_APPEND(summary->arena, group->events.items, group->events.count, event);
}

static struct box whole_box(struct algebra *algebra, struct node *node) {
    struct box box = {.view.node = node};
    for (size_t i = 0; i < node->rank; i++) {
        size_t declared = axis_declared(&box.view, i);
        box.ranges[i] =
            (struct range){formula_of(algebra, 0),
                           declared > 0 ? formula_of(algebra, (int64_t)declared - 1) : NULL, 1};
    }
    return box;
}

static void judge_statics(struct summary *summary, const struct function *function) {
    struct algebra *algebra = &summary->analysis->algebra;
    struct static_use *uses = ARENA_NEW(summary->arena, struct static_use, summary->count + 1);
    size_t count = 0;
    for (size_t i = 0; i < summary->count; i++) {
        struct group *group = summary->groups[i];
        struct node *node = group->events.items[0]->box->view.node;
        if (!node->root->variable->is_static || node->is_indirect) {
            continue;
        }
        const struct box whole = whole_box(algebra, node);
        struct static_use *use = group->use = &uses[count++];
        use->node = node;
        use->is_always_written = boxes_cover(algebra, NULL, summary->end->written, &whole);
        for (size_t j = 0; j < group->events.count; j++) {
            const struct event *event = group->events.items[j];
            bool is_write = event->kind == EVENT_WRITE;
            use->is_written |= is_write;
            use->is_updated |= is_write && event->follows_use;
            use->is_tested |= !is_write && event->is_in_condition;
            use->is_consumed |= !is_write && !event->is_in_condition;
        }
    }
    statics_judge(summary->analysis->program, function, uses, count);
}

static void add_remark(struct summary *summary, enum remark_kind kind, const char *text,
                       const char *path, struct location at) {
    const struct remark remark = {
        .kind = kind, .text = text, .path = path, .at = at, .evidence = FROM_SOURCE};
    description_add_remark(summary->description, &remark);
}

static const struct symbol *if_changed(const struct symbol *symbol) {
    return symbol && symbol->origin && symbol->origin->node->is_changed ? symbol : NULL;
}

/* A length, a stride or a tag of the box that the call also writes, or null. */
static const struct symbol *changed_control(const struct box *box) {
    const struct symbol *found = if_changed(box->tag.symbol);
    found = found ? found : if_changed(box->view.factor);
    for (size_t i = 0; i < view_rank(&box->view); i++) {
        const struct formula *end = box->ranges[i].high;
        for (size_t j = 0; end && j < end->count; j++) {
            found = found ? found : if_changed(end->terms[j].symbol);
            found = found ? found : if_changed(end->terms[j].partner);
        }
    }
    return found;
}

/* The analysis goes by a control's old value, and a binding writes outputs by its new one. */
static void check_controls(struct summary *summary, const struct box *box,
                           const struct place *place) {
    const struct symbol *control = changed_control(box);
    if (control) {
        const char *text = arena_format(summary->arena,
                                        "is written by the old value of %s, which the call changes",
                                        address_path(summary->analysis, control->origin));
        add_remark(summary, UNKNOWN_UNBINDABLE, text, place_path(summary->arena, place),
                   place->used);
    }
}

static void add_piece(struct summary *summary, const struct piece *piece) {
    const char *doubt = NULL;
    struct place place = box_place(summary->analysis, &piece->box, piece->most, &doubt);
    /* A length that the user gives may take in elements that are not written. */
    place.role = doubt && piece->role == ROLE_OUTPUT ? ROLE_BOTH : piece->role;
    place.used = piece->used;
    /* A pointer that is only read shows in the paths that go through it. */
    if (piece->box.view.node->type->kind == DATA_POINTER &&
        (place.role == ROLE_INPUT || place.role == ROLE_CONSTANT)) {
        return;
    }
    description_add_place(summary->description, &place);
    if (doubt && place.role <= ROLE_BOTH) {
        add_remark(summary, UNKNOWN_EXTENT, doubt, place_path(summary->arena, &place), place.used);
    } else if (role_is_output(place.role)) {
        check_controls(summary, &piece->box, &place);
    }
}

static void describe_group(struct summary *summary, const struct group *group) {
    const struct event *first = group->events.items[0];
    if (group->use && group->use->role != ROLE_INPUT) {
        add_piece(summary, &(struct piece){
                               .box = whole_box(&summary->analysis->algebra, first->box->view.node),
                               .role = group->use->role,
                               .used = first->at});
        return;
    }
    struct pieces pieces = partition(summary->analysis, summary->end, group->events);
    for (size_t i = 0; i < pieces.count; i++) {
        add_piece(summary, &pieces.items[i]);
    }
}

/* Whether a pointer is null is an input, but a binding has it only along with what it leads to. */
static void check_null_test(struct summary *summary, const struct event *event) {
    struct node *pointer = event->box->view.node;
    for (const struct node *child = pointer->children; child; child = child->sibling) {
        if (child->is_used || child->type->kind == DATA_FUNCTION) {
            return;
        }
    }
    add_remark(summary, UNKNOWN_MEMORY,
               "asks only whether it is null, which no binding can tell a model",
               address_path(summary->analysis, &(struct address){.node = pointer}), event->at);
}

void describe_places(struct analysis *analysis, const struct state *end,
                     const struct function *function, struct description *description) {
    struct summary summary = {analysis, analysis->algebra.arena, end, description, .count = 0};
    struct events events = {0};
    for (const struct event *event = analysis->log; event; event = event->next) {
        ARENA_APPEND(summary.arena, events.items, events.count, event);
    }
    for (size_t i = events.count; i-- > 0;) {
        const struct event *event = events.items[i];
        if (event->kind == EVENT_REMARK) {
            description_add_remark(description, event->remark);
        } else if (event->kind == EVENT_NULL_TEST) {
            event->box->view.node->is_optional = true;
        } else {
            event->box->view.node->is_changed |= event->kind == EVENT_WRITE;
            note_box(event->box);
            add_to_group(&summary, event);
        }
    }
    judge_statics(&summary, function);
    for (size_t i = 0; i < summary.count; i++) {
        describe_group(&summary, summary.groups[i]);
    }
    for (size_t i = events.count; i-- > 0;) {
        if (events.items[i]->kind == EVENT_NULL_TEST) {
            check_null_test(&summary, events.items[i]);
        }
    }
}
