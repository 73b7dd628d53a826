/* Operations on every address that a pointer may hold. */
#include "discover/source/pointer.h"

#include <string.h>

enum {
    MOST_TARGETS = 12
};

const struct pointer null_pointer = {.may_be_null = true};

static struct pointer *copy_of(struct arena *arena, const struct pointer *pointer, size_t room) {
    size_t bytes = sizeof *pointer + pointer->count * sizeof *pointer->targets;
    return memcpy(arena_allocate(arena, 1, bytes + room * sizeof *pointer->targets), pointer,
                  bytes);
}

const struct pointer *pointer_at(struct arena *arena, struct address address) {
    if (!address.node) {
        return NULL;
    }
    struct pointer *pointer = copy_of(arena, &(struct pointer){0}, 1);
    pointer->targets[pointer->count++] = address;
    return pointer;
}

enum move {
    MOVE_NOT,
    MOVE_TO_MEMBER,
    MOVE_TO_ELEMENT,
    MOVE_ALONG
};

static const struct pointer *move_all(struct algebra *algebra, const struct pointer *pointer,
                                      const struct data_type *type, enum move move, size_t member,
                                      const struct formula *count) {
    struct pointer *moved = pointer ? copy_of(algebra->arena, pointer, 0) : NULL;
    for (size_t i = 0; moved && i < moved->count; i++) {
        struct address address = address_as(algebra, moved->targets[i], type);
        if (!address.node) {
            return NULL;
        }
        if (address.is_stray || address.node->realm == REALM_LIBRARY || move == MOVE_NOT) {
            moved->targets[i] = address;
        } else if (move == MOVE_ALONG) {
            moved->targets[i] = address_advance(algebra, address, count);
        } else if (!data_matches(address.node->type, type)) {
            moved->targets[i].is_stray = true;
        } else {
            moved->targets[i] = move == MOVE_TO_MEMBER
                                    ? address_member(algebra->arena, address, member)
                                    : address_element(algebra, address);
        }
        moved = moved->targets[i].node ? moved : NULL;
    }
    return moved;
}

const struct pointer *pointer_as(struct algebra *algebra, const struct pointer *pointer,
                                 const struct data_type *type) {
    const struct address *sole = pointer_sole(pointer);
    return sole && sole->node->type == type ? pointer
                                            : move_all(algebra, pointer, type, MOVE_NOT, 0, NULL);
}

const struct pointer *pointer_member(struct algebra *algebra, const struct pointer *pointer,
                                     const struct data_type *record, size_t member) {
    return move_all(algebra, pointer, record, MOVE_TO_MEMBER, member, NULL);
}

const struct pointer *pointer_decay(struct algebra *algebra, const struct pointer *pointer,
                                    const struct data_type *array) {
    return move_all(algebra, pointer, array, MOVE_TO_ELEMENT, 0, NULL);
}

const struct pointer *pointer_advance(struct algebra *algebra, const struct pointer *pointer,
                                      const struct data_type *element,
                                      const struct formula *count) {
    return move_all(algebra, pointer, element, MOVE_ALONG, 0, count);
}

const struct pointer *pointer_flat(struct arena *arena, const struct pointer *pointer) {
    struct pointer *flat = pointer ? copy_of(arena, pointer, 0) : NULL;
    for (size_t i = 0; flat && i < flat->count; i++) {
        flat->targets[i].is_flat = true;
    }
    return flat;
}

const struct pointer *pointer_blur(struct arena *arena, const struct pointer *pointer,
                                   const struct symbol *first_out) {
    struct pointer *blurred = pointer ? copy_of(arena, pointer, 0) : NULL;
    for (size_t i = 0; blurred && i < blurred->count; i++) {
        struct address *address = &blurred->targets[i];
        for (size_t axis = 0; axis < address->node->rank; axis++) {
            const struct formula **index = &address->indices[axis];
            bool is_kept =
                first_out ? formula_precedes(*index, first_out) : formula_is_constant(*index);
            *index = is_kept ? *index : NULL;
        }
    }
    return blurred;
}

const struct pointer *pointer_replace(struct algebra *algebra, const struct pointer *pointer,
                                      const struct symbol *symbol, const struct formula *value) {
    struct pointer *replaced = NULL;
    for (size_t i = 0; pointer && i < pointer->count; i++) {
        for (size_t axis = 0; axis < pointer->targets[i].node->rank; axis++) {
            const struct formula *index = pointer->targets[i].indices[axis];
            if (formula_has(index, symbol)) {
                replaced = replaced ? replaced : copy_of(algebra->arena, pointer, 0);
                replaced->targets[i].indices[axis] = formula_replace(algebra, index, symbol, value);
            }
        }
    }
    return replaced ? replaced : pointer;
}

static bool holds(const struct address *outer, const struct address *inner) {
    bool is_held = outer->node == inner->node && outer->is_stray >= inner->is_stray &&
                   outer->is_flat >= inner->is_flat;
    for (size_t axis = 0; is_held && axis < outer->node->rank; axis++) {
        is_held =
            !outer->indices[axis] || formula_equals(outer->indices[axis], inner->indices[axis]);
    }
    return is_held;
}

/* A few places in one array are kept apart, and more become one that is not known. */
static void add_target(struct pointer *pointer, const struct address *added) {
    enum {
        MOST_OF_ONE_NODE = 3
    };
    size_t alike = 0;
    for (size_t i = 0; i < pointer->count; i++) {
        struct address *known = &pointer->targets[i];
        if (known->node == added->node && ++alike == MOST_OF_ONE_NODE) {
            known->is_stray |= added->is_stray;
            known->is_flat |= added->is_flat;
            for (size_t axis = 0; axis < known->node->rank; axis++) {
                const struct formula **index = &known->indices[axis];
                *index = formula_equals(*index, added->indices[axis]) ? *index : NULL;
            }
            return;
        }
    }
    pointer->targets[pointer->count++] = *added;
}

const struct pointer *pointer_join(struct arena *arena, const struct pointer *one,
                                   const struct pointer *other) {
    if (!one || !other) {
        return NULL;
    }
    struct pointer *joined =
        other->may_be_null > one->may_be_null ? copy_of(arena, one, other->count) : NULL;
    for (size_t i = 0; i < other->count; i++) {
        bool is_held = false;
        for (size_t j = 0; j < one->count && !is_held; j++) {
            is_held = holds(&one->targets[j], &other->targets[i]);
        }
        if (!is_held) {
            joined = joined ? joined : copy_of(arena, one, other->count);
            add_target(joined, &other->targets[i]);
        }
    }
    if (!joined) {
        return one;
    }
    joined->may_be_null |= other->may_be_null;
    return joined->count <= MOST_TARGETS ? joined : NULL;
}

const struct formula *pointer_distance(struct algebra *algebra, const struct pointer *one,
                                       const struct pointer *other) {
    const struct address *first = pointer_sole(one);
    const struct address *second = pointer_sole(other);
    if (!first || !second || first->node != second->node || first->node->realm == REALM_LIBRARY ||
        first->node->root->is_many || one->may_be_null || other->may_be_null) {
        return NULL;
    }
    size_t outer = first->node->rank - node_is_axis(first->node);
    for (size_t axis = 0; axis < outer; axis++) {
        if (!formula_equals(first->indices[axis], second->indices[axis])) {
            return NULL;
        }
    }
    return node_is_axis(first->node)
               ? formula_add(algebra, first->indices[outer], -1, second->indices[outer])
               : formula_of(algebra, 0);
}

bool pointer_reaches(const struct pointer *pointer, enum realm realm) {
    for (size_t i = 0; pointer && i < pointer->count; i++) {
        if (pointer->targets[i].node->realm == realm) {
            return true;
        }
    }
    return false;
}
