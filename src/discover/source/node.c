/* Grows the forest of memory, and moves addresses about in it. */
#include "discover/source/node.h"

enum {
    MOST_SYMBOLS = 256 /* of one node that are looked through */
};

struct node *node_new_root(struct arena *arena, enum realm realm, const struct data_type *type) {
    struct node *node = ARENA_NEW(arena, struct node, 1);
    *node = (struct node){.realm = realm, .type = type, .root = node};
    return node;
}

static struct node *child_of(struct arena *arena, struct node *parent, enum node_kind kind,
                             const struct data_member *member, const struct data_type *type) {
    struct node **link = &parent->children;
    for (; *link; link = &(*link)->sibling) {
        if ((*link)->kind == kind && (*link)->member == member &&
            data_matches((*link)->type, type)) {
            return *link;
        }
    }
    struct node *child = *link = ARENA_NEW(arena, struct node, 1);
    *child = (struct node){
        .kind = kind,
        .realm = parent->realm,
        .type = type,
        .parent = parent,
        .root = parent->root,
        .member = member,
        .rank = parent->rank + (kind >= NODE_ELEMENTS),
        .depth = parent->depth + 1,
        .is_many = parent->is_many || kind == NODE_LIST,
        .is_overlaid =
            kind <= NODE_ELEMENTS && (parent->is_overlaid || parent->type->kind == DATA_UNION),
        .is_indirect = parent->is_indirect || kind >= NODE_TARGET,
    };
    return child;
}

static struct address enter_axis(struct algebra *algebra, struct address address,
                                 enum node_kind kind, const struct data_member *member,
                                 const struct data_type *type) {
    if (address.node->rank == MOST_AXES) {
        return (struct address){0};
    }
    address.indices[address.node->rank] = formula_of(algebra, 0);
    address.node = child_of(algebra->arena, address.node, kind, member, type);
    address.is_flat = false;
    return address;
}

struct address address_member(struct arena *arena, struct address record, size_t member) {
    const struct data_member *found = &record.node->type->members[member];
    record.node = child_of(arena, record.node, NODE_FIELD, found, found->type);
    record.is_flat = false;
    return record;
}

/* Old code ends a struct with an array of one element, and allocates more. */
static bool is_open_ended(const struct node *array) {
    if (array->kind != NODE_FIELD || array->type->count != 1) {
        return false;
    }
    const struct data_type *record = array->parent->type;
    return array->is_indirect && array->member == &record->members[record->member_count - 1];
}

struct address address_element(struct algebra *algebra, struct address array) {
    const struct data_type *type = array.node->type;
    struct address element = enter_axis(algebra, array, NODE_ELEMENTS, NULL, type->target);
    if (element.node) {
        element.node->declared = is_open_ended(array.node) ? 0 : type->count;
    }
    return element;
}

struct address address_target(struct algebra *algebra, struct address pointer,
                              const struct data_type *type) {
    return enter_axis(algebra, pointer, NODE_TARGET, NULL, type);
}

struct address address_parent(struct address address) {
    address.node = address.node->parent;
    address.is_flat = false;
    return address;
}

struct address address_list(struct algebra *algebra, struct address target,
                            const struct data_member *link) {
    return enter_axis(algebra, address_parent(target), NODE_LIST, link, target.node->type);
}

static bool is_untyped(const struct data_type *type) {
    return type->kind == DATA_VOID || (type->kind == DATA_OPAQUE && type->size == 0);
}

static bool is_at_start(const struct address *address) {
    const struct node *node = address->node;
    return node->kind == NODE_FIELD
               ? node->member->offset == 0
               : node->kind == NODE_ELEMENTS && formula_is(address->indices[node->rank - 1], 0);
}

/* Goes down through first members and elements. The node is null if none has that type. */
static struct address descend(struct algebra *algebra, struct address address,
                              const struct data_type *type) {
    if (!address.node || data_matches(address.node->type, type)) {
        return address;
    }
    const struct data_type *outer = address.node->type;
    if (outer->kind == DATA_ARRAY) {
        address = descend(algebra, address_element(algebra, address), type);
        address.is_flat = true;
        return address;
    }
    for (size_t i = 0; i < outer->member_count && outer->members[i].offset == 0; i++) {
        struct address inner = descend(algebra, address_member(algebra->arena, address, i), type);
        if (inner.node) {
            return inner;
        }
    }
    return (struct address){0};
}

struct address address_as(struct algebra *algebra, struct address address,
                          const struct data_type *type) {
    struct node *node = address.node;
    if (address.is_stray || node->realm == REALM_LIBRARY || node->function || is_untyped(type) ||
        data_matches(node->type, type)) {
        return address;
    }
    /* A void pointer, or a handle, leads to whatever the code takes it for. */
    if (node->kind == NODE_TARGET && is_untyped(node->type) &&
        formula_is(address.indices[node->rank - 1], 0)) {
        return address_target(algebra, address_parent(address), type);
    }
    for (struct address outer = address;; outer = address_parent(outer)) {
        struct address found = descend(algebra, outer, type);
        if (found.node) {
            return found;
        }
        if (!is_at_start(&outer)) {
            address.is_stray = true;
            return address;
        }
    }
}

/* As in (&v->x)[1], which is v->y. */
static struct address advance_to_member(struct arena *arena, struct address address,
                                        const struct formula *count) {
    const struct node *node = address.node;
    if (node->kind == NODE_FIELD && formula_is_constant(count)) {
        const struct data_type *record = node->parent->type;
        size_t offset = node->member->offset + (size_t)count->constant * node->type->size;
        for (size_t i = 0; i < record->member_count; i++) {
            if (record->members[i].offset == offset && record->members[i].bit_width == 0 &&
                data_matches(record->members[i].type, node->type)) {
                return address_member(arena, address_parent(address), i);
            }
        }
    }
    address.is_stray = true;
    return address;
}

struct address address_advance(struct algebra *algebra, struct address address,
                               const struct formula *count) {
    const struct node *node = address.node;
    if (address.is_stray || node->realm == REALM_LIBRARY || formula_is(count, 0)) {
        return address;
    }
    if (node->kind != NODE_ELEMENTS && (node->kind != NODE_TARGET || is_untyped(node->type))) {
        return advance_to_member(algebra->arena, address, count);
    }
    const struct formula **index = &address.indices[node->rank - 1];
    *index = formula_add(algebra, *index, 1, count);
    return address;
}

/* Whether they are known to be the same. */
static bool address_equals(const struct address *one, const struct address *other) {
    bool is_equal = one->node == other->node && one->is_stray == other->is_stray;
    for (size_t i = 0; is_equal && i < one->node->rank; i++) {
        is_equal = formula_equals(one->indices[i], other->indices[i]);
    }
    return is_equal;
}

bool address_may_equal(const struct address *one, const struct address *other) {
    bool may_equal = one->node == other->node;
    for (size_t i = 0; may_equal && i < one->node->rank; i++) {
        int64_t gap = 0;
        may_equal = !formula_gap(one->indices[i], other->indices[i], &gap) || gap == 0;
    }
    return may_equal;
}

bool address_is_constant(const struct address *address) {
    bool is_constant = !address->node->is_many && !address->node->root->is_many;
    for (size_t i = 0; is_constant && i < address->node->rank; i++) {
        is_constant = formula_is_constant(address->indices[i]);
    }
    return is_constant;
}

struct symbol *address_symbol(struct algebra *algebra, const struct address *address) {
    struct node *node = address->node;
    struct symbol *symbol = node->symbols;
    for (int i = 0; symbol && i < MOST_SYMBOLS; i++, symbol = symbol->next) {
        if (address_equals(symbol->origin, address)) {
            return symbol;
        }
    }
    if (!algebra) {
        return NULL;
    }
    symbol = symbol_new(algebra, address_is_constant(address));
    symbol->origin = arena_copy(algebra->arena, address, 1, sizeof *address);
    symbol->is_presence = node->type->kind == DATA_POINTER;
    if (symbol->is_presence || !data_is_signed(node->type)) {
        symbol_bound(algebra, symbol, formula_of(algebra, 0),
                     node->type->primitive == PHASM_BOOL ? formula_of(algebra, 1) : NULL);
    }
    symbol->next = node->symbols;
    return node->symbols = symbol;
}
