/* Looks an address up in the initialiser of static storage that never changes. */
#include "discover/source/analysis.h"

enum {
    MOST_INTEGER_TABLE_BYTES = 1024 /* a larger one holds data, rather than counts and indices */
};

struct lookup {
    struct analysis *analysis;
    const struct address *address;
    struct state state;
    struct datum found;
    bool has_found;
};

static void take(struct lookup *lookup, struct datum datum) {
    lookup->found = lookup->has_found ? datum_join(lookup->analysis, lookup->found, &lookup->state,
                                                   datum, &lookup->state)
                                      : datum;
    lookup->has_found = true;
}

static const struct node *ancestor_at(const struct node *node, size_t depth) {
    while (node->depth > depth) {
        node = node->parent;
    }
    return node;
}

/* The expression initialises the address's ancestor of that depth. */
static void look_up(struct lookup *lookup, const struct expression *expression, size_t depth) {
    const struct node *leaf = lookup->address->node;
    if (expression->form != FORM_LIST) {
        take(lookup, depth == leaf->depth ? evaluate(lookup->analysis, &lookup->state, expression)
                                          : (struct datum){0});
        return;
    }
    if (expression->is_unsorted || depth == leaf->depth) {
        take(lookup, (struct datum){0});
        return;
    }
    const struct node *node = ancestor_at(leaf, depth + 1);
    const struct formula *index =
        node->kind == NODE_FIELD
            ? formula_of(&lookup->analysis->algebra, node->member - node->parent->type->members)
            : lookup->address->indices[node->rank - 1];
    size_t matches = 0;
    for (size_t i = 0; i < expression->operand_count; i++) {
        const struct expression *entry = expression->operands[i];
        if (!formula_is_constant(index) || formula_is(index, (int64_t)entry->part)) {
            look_up(lookup, entry->operands[0], depth + 1);
            matches++;
        }
    }
    if (matches < (formula_is_constant(index) ? 1 : node->declared)) {
        take(lookup, zero_datum(lookup->analysis));
    }
}

bool initial_datum(struct analysis *analysis, const struct address *address, struct datum *datum) {
    const struct node *node = address->node;
    struct variable *variable = node->root->variable;
    bool is_pointer = node->type->kind == DATA_POINTER;
    if (!variable->is_static || node->is_indirect || address->is_flat ||
        (!is_pointer && variable->type->size > MOST_INTEGER_TABLE_BYTES) ||
        !static_is_frozen(analysis->program, variable) || !variable->unit) {
        return false;
    }
    const struct expression *initialiser = lower_initialiser(analysis->program, variable);
    struct lookup lookup = {.analysis = analysis, .address = address, .state.is_live = true};
    if (initialiser) {
        look_up(&lookup, initialiser, 0);
    } else {
        take(&lookup, zero_datum(analysis));
    }
    *datum = is_pointer ? (struct datum){.pointer = lookup.found.pointer}
                        : (struct datum){.number = lookup.found.number};
    return datum->pointer || datum->number;
}
