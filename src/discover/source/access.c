/* Logs the uses of outside memory, primitive by primitive, and the remarks. */
#include "discover/source/analysis.h"

static struct event *log_event(struct analysis *analysis, enum event_kind kind) {
    struct event *event = ARENA_NEW(analysis->algebra.arena, struct event, 1);
    *event = (struct event){.kind = kind, .at = analysis->at, .next = analysis->log};
    analysis->log = event;
    analysis->outside_uses++;
    return event;
}

void log_remark(struct analysis *analysis, enum remark_kind kind, const char *text,
                const char *path) {
    struct arena *arena = analysis->algebra.arena;
    size_t length = analysis->frame->depth + 1;
    struct chain_link *chain = ARENA_NEW(arena, struct chain_link, length);
    struct location at = analysis->at;
    for (const struct frame *frame = analysis->frame; frame; frame = frame->caller) {
        chain[frame->depth] = (struct chain_link){frame->function->qualified_name, at};
        at = frame->call;
    }
    const struct remark remark = {.kind = kind,
                                  .text = text,
                                  .path = path,
                                  .at = analysis->at,
                                  .chain = chain,
                                  .chain_length = length,
                                  .evidence = FROM_SOURCE};
    log_event(analysis, EVENT_REMARK)->remark = arena_copy(arena, &remark, 1, sizeof remark);
}

void log_null_test(struct analysis *analysis, struct node *pointer) {
    const struct box box = {.view.node = pointer};
    log_event(analysis, EVENT_NULL_TEST)->box =
        arena_copy(analysis->algebra.arena, &box, 1, sizeof box);
}

/* Whether the symbol lies in the same elements of the same arrays as the address does. */
static bool goes_with(const struct symbol *symbol, const struct address *address) {
    const struct address *origin = symbol->origin;
    if (!origin || symbol->is_presence) {
        return false;
    }
    const struct node *ancestor = address->node;
    while (ancestor && ancestor != origin->node->parent) {
        ancestor = ancestor->parent;
    }
    bool is_beside = ancestor != NULL;
    for (size_t i = 0; is_beside && i < origin->node->rank; i++) {
        is_beside = formula_equals(origin->indices[i], address->indices[i]);
    }
    return is_beside || (symbol->is_input && !origin->node->parent);
}

/* An integer beside the union, or else a variable, that the path has pinned to one value. */
static struct tag find_tag(struct analysis *analysis, const struct state *state,
                           const struct address *address) {
    struct tag tag = {0};
    const struct node *node = address->node;
    while (node && !node->is_overlaid) {
        node = node->parent;
    }
    for (const struct fact *fact = state->facts; node && fact; fact = fact->next) {
        const struct symbol *symbol = formula_sole_symbol(fact->formula);
        if (!symbol || !goes_with(symbol, address) ||
            (tag.symbol && tag.symbol->origin->node->parent)) {
            continue;
        }
        const struct formula *negated = formula_scale(&analysis->algebra, fact->formula, -1);
        if (!fact->is_nonzero && facts_prove(&analysis->algebra, state->facts, negated, STRICT)) {
            tag = (struct tag){symbol, -fact->formula->constant * fact->formula->terms[0].factor};
        }
    }
    return tag;
}

static bool has_consumed(const struct analysis *analysis, const struct state *state,
                         const struct node *node) {
    const struct consumed *link = state->consumed;
    while (link && (link->node != node || link->frame != analysis->frame)) {
        link = link->next;
    }
    return link;
}

static void touch_primitive(struct analysis *analysis, struct state *state,
                            const struct address *first, const struct address *last,
                            enum touch how) {
    struct algebra *algebra = &analysis->algebra;
    const struct node *node = first->node;
    const struct variable *variable = node->root->variable;
    struct box box = box_between(algebra, first, last);
    box.tag = find_tag(analysis, state, first);
    struct box exact = box;
    bool is_exact = box_carry(algebra, &exact, false);
    analysis->outside_uses++;
    analysis->steps += state->written ? state->written->length / 16 : 0;
    bool is_covered = is_exact && boxes_cover(algebra, state->facts, state->written, &exact);
    if (how == TOUCH_READ && is_covered) {
        return;
    }
    if (how == TOUCH_WRITE && is_exact && !is_covered) {
        state->written = boxes_add(algebra, state->written, exact);
    }
    if (how != TOUCH_READ && variable->kind == ROOT_PARAMETER && !node->is_indirect) {
        return;
    }
    const struct reach reach = reach_of(analysis, state, &box, first->is_flat);
    if (reach.overruns) {
        log_remark(analysis, UNKNOWN_CAST, "goes past the end of its array, to what lies beside it",
                   address_path(analysis, first));
    }
    struct event *event = log_event(analysis, how == TOUCH_READ ? EVENT_READ : EVENT_WRITE);
    event->box = arena_copy(algebra->arena, &reach.box, 1, sizeof reach.box);
    event->limits = reach.limits;
    event->is_in_condition = analysis->condition_depth > 0;
    event->follows_use = has_consumed(analysis, state, node);
    if (how == TOUCH_READ && variable->is_static && !variable->type->is_const &&
        !event->is_in_condition && !event->follows_use) {
        const struct consumed link = {node, analysis->frame, state->consumed};
        state->consumed = arena_copy(algebra->arena, &link, 1, sizeof link);
    }
}

static void touch_parts(struct analysis *analysis, struct state *state, struct address first,
                        struct address last, enum touch how) {
    struct algebra *algebra = &analysis->algebra;
    if (!proceed(analysis, state)) {
        return;
    }
    if (!first.node) {
        log_remark(analysis, UNKNOWN_LIMIT, "uses data behind too many arrays and pointers", NULL);
        return;
    }
    const struct data_type *type = first.node->type;
    for (size_t i = 0; i < type->member_count; i++) {
        const struct data_type *member = type->members[i].type;
        if (member->kind != DATA_ARRAY || member->count > 0) {
            touch_parts(analysis, state, address_member(algebra->arena, first, i),
                        address_member(algebra->arena, last, i), how);
        }
    }
    if (type->kind == DATA_ARRAY) {
        last = address_element(algebra, last);
        if (last.node) {
            last.indices[last.node->rank - 1] =
                type->count > 0 ? formula_of(algebra, (int64_t)type->count - 1) : NULL;
        }
        touch_parts(analysis, state, address_element(algebra, first), last, how);
    } else if (type->kind == DATA_VOID || type->kind == DATA_FUNCTION) {
        log_remark(analysis, UNKNOWN_CAST, "uses memory of no known type",
                   address_path(analysis, &first));
    } else if (!data_is_record(type) && (type->kind != DATA_POINTER || how != TOUCH_READ ||
                                         first.node->root->variable->is_static)) {
        touch_primitive(analysis, state, &first, &last, how);
    }
}

void touch(struct analysis *analysis, struct state *state, const struct pointer *pointer,
           const struct data_type *type, const struct formula *count, enum touch how) {
    struct algebra *algebra = &analysis->algebra;
    pointer = pointer_as(algebra, pointer, type);
    if (!state->is_live) {
        return;
    }
    if (!pointer) {
        log_remark(analysis, UNKNOWN_MEMORY,
                   how == TOUCH_READ ? "reads through a pointer that could lead anywhere"
                                     : "writes through a pointer that could lead anywhere",
                   NULL);
        return;
    }
    if (pointer->count == 0 && !formula_is(count, 0)) {
        log_remark(analysis, UNKNOWN_MEMORY, "follows a pointer that seems to be null or unset",
                   NULL);
    }
    for (size_t i = 0; i < pointer->count; i++) {
        const struct address *first = &pointer->targets[i];
        if (first->node->realm != REALM_OUTSIDE) {
            continue;
        }
        const struct address last =
            address_advance(algebra, *first, formula_shift(algebra, count, -1));
        bool is_stray = last.is_stray || last.node != first->node;
        if (is_stray) {
            log_remark(analysis, UNKNOWN_CAST,
                       "takes it for another type, or goes past it to what lies beside it",
                       address_path(analysis, first));
        }
        bool is_certain = pointer->count == 1 && !is_stray;
        if (!is_stray || first->node->type->kind != DATA_VOID) {
            touch_parts(analysis, state, *first, is_stray ? *first : last,
                        how == TOUCH_WRITE && !is_certain ? TOUCH_MAYBE_WRITE : how);
        }
    }
}
