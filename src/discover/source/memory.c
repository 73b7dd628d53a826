/* Loads, stores and copies through pointers. */
#include "discover/source/analysis.h"

enum {
    MOST_COPIED_ELEMENTS = 8 /* of an array that is followed one by one */
};

struct datum zero_datum(struct analysis *analysis) {
    return (struct datum){formula_of(&analysis->algebra, 0), &null_pointer};
}

struct node *node_of(struct analysis *analysis, struct frame *frame, struct variable *variable) {
    struct node **node = variable->is_static ? &variable->node : &frame->locals[variable->slot];
    if (!*node) {
        bool is_outside =
            variable->is_static || (!frame->caller && variable->kind != ROOT_KIND_COUNT);
        *node = node_new_root(analysis->algebra.arena, is_outside ? REALM_OUTSIDE : REALM_LOCAL,
                              variable->type);
        (*node)->variable = variable;
        /* A record that is returned must last until the caller has copied it. */
        (*node)->frame = frame->depth - (frame->caller && variable->kind == ROOT_RESULT &&
                                         data_is_record(variable->type));
    }
    return *node;
}

static struct datum peek_all(struct analysis *analysis, const struct state *state,
                             const struct pointer *pointer) {
    struct datum datum = {.pointer = pointer && pointer->count == 0 ? &null_pointer : NULL};
    for (size_t i = 0; pointer && i < pointer->count; i++) {
        struct datum next = state_peek(analysis, state, &pointer->targets[i]);
        datum = i == 0 ? next : datum_join(analysis, datum, state, next, state);
    }
    return datum;
}

static bool may_be_outside(const struct pointer *pointer) {
    return !pointer || pointer->count == 0 || pointer_reaches(pointer, REALM_OUTSIDE);
}

struct datum load(struct analysis *analysis, struct state *state, const struct pointer *pointer,
                  const struct data_type *type) {
    if (data_is_record(type)) {
        return (struct datum){.pointer = pointer};
    }
    pointer = pointer_as(&analysis->algebra, pointer, type);
    if (may_be_outside(pointer)) {
        touch(analysis, state, pointer, type, formula_of(&analysis->algebra, 1), TOUCH_READ);
    }
    return data_is_integer_or_pointer(type) ? peek_all(analysis, state, pointer)
                                            : (struct datum){0};
}

static bool outlives_call(const struct node *node) {
    return node->realm == REALM_OUTSIDE &&
           (node->is_indirect || node->root->variable->kind != ROOT_PARAMETER);
}

static void put_all(struct analysis *analysis, struct state *state, const struct pointer *pointer,
                    const struct data_type *type, struct datum datum) {
    datum = type->kind == DATA_POINTER ? (struct datum){.pointer = datum.pointer}
                                       : (struct datum){.number = datum.number};
    for (size_t i = 0; pointer && i < pointer->count; i++) {
        const struct address *address = &pointer->targets[i];
        if (outlives_call(address->node) && pointer_reaches(datum.pointer, REALM_HEAP)) {
            log_remark(analysis, IMPURE_ALLOCATION, "allocates memory that outlives the call",
                       address_path(analysis, address));
        }
        if (address->is_stray) {
            state_forget_root(analysis, state, address->node->root);
        } else if (data_is_integer_or_pointer(type) && address->node->realm != REALM_LIBRARY) {
            state_put(analysis, state, address, datum, pointer->count == 1);
        }
    }
}

void transfer(struct analysis *analysis, struct state *state, const struct pointer *to,
              const struct data_type *type, const struct pointer *from, struct datum fill) {
    struct algebra *algebra = &analysis->algebra;
    if (!proceed(analysis, state)) {
        return;
    }
    if (data_is_integer_or_pointer(type) || !data_is_followed(type)) {
        if (from && data_is_integer_or_pointer(type)) {
            fill = peek_all(analysis, state, pointer_as(algebra, from, type));
        }
        put_all(analysis, state, pointer_as(algebra, to, type), type, fill);
        return;
    }
    for (size_t i = 0; i < type->member_count; i++) {
        transfer(analysis, state, pointer_member(algebra, to, type, i), type->members[i].type,
                 pointer_member(algebra, from, type, i), fill);
    }
    if (type->kind == DATA_ARRAY) {
        bool is_short = type->count > 0 && type->count <= MOST_COPIED_ELEMENTS;
        to = pointer_decay(algebra, to, type);
        from = pointer_decay(algebra, from, type);
        for (size_t i = 0; i < (is_short ? type->count : 1); i++) {
            const struct formula *index = is_short ? formula_of(algebra, (int64_t)i) : NULL;
            transfer(analysis, state, pointer_advance(algebra, to, type->target, index),
                     type->target, pointer_advance(algebra, from, type->target, index), fill);
        }
    }
}

void store(struct analysis *analysis, struct state *state, const struct pointer *pointer,
           const struct data_type *type, struct datum datum) {
    const struct formula *one = formula_of(&analysis->algebra, 1);
    bool is_copy = data_is_record(type);
    if (is_copy) {
        touch(analysis, state, datum.pointer, type, one, TOUCH_READ);
    }
    if (may_be_outside(pointer)) {
        touch(analysis, state, pointer, type, one, TOUCH_WRITE);
    }
    transfer(analysis, state, pointer, type, is_copy ? datum.pointer : NULL,
             data_is_integer_or_pointer(type) ? datum : (struct datum){0});
}

void lose_track(struct analysis *analysis, struct state *state, const struct pointer *pointer) {
    for (size_t i = 0; pointer && i < pointer->count; i++) {
        struct node *node = pointer->targets[i].node;
        if (node->realm == REALM_LOCAL || node->realm == REALM_HEAP) {
            state_forget_root(analysis, state, node->root);
        }
    }
}
