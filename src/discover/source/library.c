/* Does what a function of a library is known to do. */
#include "discover/source/analysis.h"
#include "discover/source/library_facts.h"

#include <string.h>

static struct datum argument(const struct call *call, size_t index) {
    return index < call->count ? call->arguments[index] : (struct datum){0};
}

static const struct data_type *type_behind(const struct pointer *pointer) {
    const struct data_type *type =
        pointer && pointer->count > 0 ? pointer->targets[0].node->type : NULL;
    return type && type->size > 0 ? type : NULL;
}

/* So many bytes from a pointer, as objects. The count is null if it is not known. */
struct objects {
    const struct data_type *type;
    const struct formula *count;
    bool is_whole; /* they end where the bytes do */
};

static struct objects objects_in(struct algebra *algebra, const struct data_type *type,
                                 const struct formula *bytes) {
    static const struct data_type anything = {.kind = DATA_VOID};
    if (!type) {
        return (struct objects){&anything, formula_of(algebra, 1), false};
    }
    for (const struct data_type *part = type; part && part->size > 0;
         part = part->kind == DATA_ARRAY ? part->target : NULL) {
        const struct formula *count = formula_divide(algebra, bytes, (int64_t)part->size);
        if (count && (part->kind != DATA_ARRAY || formula_is_constant(count))) {
            return (struct objects){part, count, true};
        }
    }
    bool fits = formula_is_constant(bytes) && bytes->constant <= (int64_t)type->size;
    return (struct objects){type, fits ? formula_of(algebra, 1) : NULL, false};
}

/* The type that the call's argument has before it becomes a void pointer, if the memory has none.
 */
static const struct data_type *type_of_memory(const struct call *call, size_t index) {
    if (index >= call->count) {
        return NULL;
    }
    const struct expression *given = call->expression->operands[index + 1];
    while (given->form == FORM_CAST && given->operands[0]->type->kind == DATA_POINTER) {
        given = given->operands[0];
    }
    const struct data_type *type = type_behind(call->arguments[index].pointer);
    return type || given->type->kind != DATA_POINTER || given->type->target->size == 0
               ? type
               : given->type->target;
}

static void read_bytes(struct analysis *analysis, struct state *state, const struct call *call,
                       size_t index) {
    struct objects objects =
        objects_in(&analysis->algebra, type_of_memory(call, index), argument(call, 2).number);
    touch(analysis, state, argument(call, index).pointer, objects.type, objects.count, TOUCH_READ);
}

/* The objects get their integers and pointers from `from` if that is of their type, or else `fill`.
 */
static void write_bytes(struct analysis *analysis, struct state *state, const struct call *call,
                        const struct formula *bytes, const struct pointer *from,
                        struct datum fill) {
    struct algebra *algebra = &analysis->algebra;
    const struct data_type *type = type_of_memory(call, 0);
    const struct pointer *to = argument(call, 0).pointer;
    struct objects objects = objects_in(algebra, type ? type : type_behind(from), bytes);
    touch(analysis, state, to, objects.type, objects.count,
          objects.is_whole ? TOUCH_WRITE : TOUCH_MAYBE_WRITE);
    if (!objects.is_whole) {
        from = NULL;
        fill = (struct datum){0};
    }
    if (!formula_is(objects.count, 1)) {
        to = pointer_advance(algebra, to, objects.type, NULL);
        from = pointer_advance(algebra, from, objects.type, NULL);
    }
    transfer(analysis, state, to, objects.type, from, fill);
}

static void use_argument(struct analysis *analysis, struct state *state, const struct call *call,
                         size_t index, char use) {
    struct algebra *algebra = &analysis->algebra;
    const struct data_type *type = call->expression->operands[index + 1]->type;
    const struct pointer *pointer = call->arguments[index].pointer;
    if (type->kind != DATA_POINTER || use == USES_NOT) {
        return;
    }
    type = type->target->size > 0 || !type_behind(pointer) ? type->target : type_behind(pointer);
    /* Only characters run on to an end of their own; a lone variable is all there is of it. */
    const struct address *sole = pointer_sole(pointer);
    bool is_many =
        (use == USES_READ_MANY || use == USES_WRITE_MANY) && (!sole || node_is_axis(sole->node));
    const struct formula *count = is_many ? NULL : formula_of(algebra, 1);
    if (use != USES_WRITE && use != USES_WRITE_MANY) {
        touch(analysis, state, pointer, type, count, TOUCH_READ);
    }
    if (use != USES_READ && use != USES_READ_MANY) {
        touch(analysis, state, pointer, type, count,
              use == USES_WRITE_MANY ? TOUCH_MAYBE_WRITE : TOUCH_WRITE);
        transfer(analysis, state, is_many ? pointer_advance(algebra, pointer, type, NULL) : pointer,
                 type, NULL, (struct datum){0});
    }
}

/* An allocation that runs again stands for all that it has made. */
static const struct pointer *allocate(struct analysis *analysis, const struct call *call,
                                      bool is_on_stack) {
    static const struct data_type anything = {.kind = DATA_VOID};
    struct arena *arena = analysis->algebra.arena;
    const void *site = call->expression->operands[0];
    struct node *root = (struct node *)memo_find(&analysis->frame->inner, site);
    if (root) {
        root->is_many = true;
    } else {
        root = node_new_root(arena, is_on_stack ? REALM_LOCAL : REALM_HEAP, &anything);
        root->frame = analysis->frame->depth;
        memo_keep(arena, &analysis->frame->inner, site, root);
    }
    const struct pointer *made = pointer_at(
        arena, address_target(&analysis->algebra, (struct address){.node = root}, &anything));
    return is_on_stack ? made : pointer_join(arena, made, &null_pointer);
}

static void release(struct analysis *analysis, const struct pointer *pointer) {
    if (!pointer) {
        log_remark(analysis, UNKNOWN_MEMORY, "frees a pointer that could lead anywhere", NULL);
    }
    for (size_t i = 0; pointer && i < pointer->count; i++) {
        if (pointer->targets[i].node->realm == REALM_OUTSIDE) {
            log_remark(analysis, IMPURE_ALLOCATION, "frees memory that it did not allocate",
                       address_path(analysis, &pointer->targets[i]));
        }
    }
}

static struct datum absolute(struct analysis *analysis, const struct state *state,
                             const struct formula *number) {
    struct algebra *algebra = &analysis->algebra;
    const struct formula *negated = formula_scale(algebra, number, -1);
    if (facts_prove(algebra, state->facts, number, STRICT)) {
        return (struct datum){.number = number};
    }
    if (facts_prove(algebra, state->facts, negated, STRICT)) {
        return (struct datum){.number = negated};
    }
    return (struct datum){.number = number_between(analysis, formula_of(algebra, 0), NULL)};
}

static struct datum manage_memory(struct analysis *analysis, struct state *state,
                                  const struct call *call, enum library_action action) {
    struct arena *arena = analysis->algebra.arena;
    const struct pointer *first = argument(call, 0).pointer;
    if (action == LIBRARY_RELEASE || action == LIBRARY_REALLOCATE) {
        release(analysis, first);
    }
    if (action == LIBRARY_RELEASE) {
        return (struct datum){0};
    }
    const struct pointer *made = allocate(analysis, call, action == LIBRARY_ALLOCATE_ON_STACK);
    if (action == LIBRARY_ALLOCATE_INTO && type_behind(first)) {
        store(analysis, state, first, type_behind(first), (struct datum){.pointer = made});
    }
    return (struct datum){.pointer = action == LIBRARY_REALLOCATE ? pointer_join(arena, made, first)
                                                                  : made};
}

/* Or null, as when a search fails. */
static const struct pointer *somewhere_within(struct algebra *algebra,
                                              const struct pointer *pointer) {
    const struct data_type *type = type_behind(pointer);
    if (type) {
        pointer = pointer_advance(algebra, pointer, type, NULL);
    }
    return pointer_join(algebra->arena, pointer_blur(algebra->arena, pointer, NULL), &null_pointer);
}

static struct datum act(struct analysis *analysis, struct state *state, const struct call *call,
                        enum library_action action) {
    struct algebra *algebra = &analysis->algebra;
    struct datum first = argument(call, 0);
    switch (action) {
    case LIBRARY_PLAIN:
        return (struct datum){.pointer = analysis->library};
    case LIBRARY_WITHIN:
        return (struct datum){.pointer = somewhere_within(algebra, first.pointer)};
    case LIBRARY_IDENTITY:
        return first;
    case LIBRARY_ABSOLUTE:
        return absolute(analysis, state, first.number);
    case LIBRARY_COPY:
        read_bytes(analysis, state, call, 1);
        write_bytes(analysis, state, call, argument(call, 2).number, argument(call, 1).pointer,
                    (struct datum){0});
        return first;
    case LIBRARY_FILL:
        write_bytes(analysis, state, call, argument(call, 2).number, NULL,
                    formula_is(argument(call, 1).number, 0) ? zero_datum(analysis)
                                                            : (struct datum){0});
        return first;
    case LIBRARY_ZERO:
        write_bytes(analysis, state, call, argument(call, 1).number, NULL, zero_datum(analysis));
        return (struct datum){0};
    case LIBRARY_COMPARE:
        read_bytes(analysis, state, call, 0);
        read_bytes(analysis, state, call, 1);
        return (struct datum){0};
    case LIBRARY_CHOOSE:
        for (size_t i = 1; i < call->count; i++) {
            first.pointer = pointer_join(algebra->arena, first.pointer, call->arguments[i].pointer);
        }
        return (struct datum){.pointer = first.pointer};
    case LIBRARY_END:
        *state = (struct state){0};
        return (struct datum){0};
    default:
        return manage_memory(analysis, state, call, action);
    }
}

static char use_of(const struct library_fact *fact, size_t index) {
    size_t last = strlen(fact->uses) - 1;
    return fact->uses[index < last ? index : last];
}

/* False for another function of the same name, such as the user's max, or std::abs of a class. */
static bool is_described_by(const struct call *call, const struct library_fact *fact) {
    for (size_t i = 0; i < call->count; i++) {
        if (use_of(fact, i) == USES_NUMBER &&
            call->expression->operands[i + 1]->type->kind != DATA_PRIMITIVE) {
            return false;
        }
    }
    return call->function->is_system || !fact->is_builtin;
}

bool call_library(struct analysis *analysis, struct state *state, const struct call *call,
                  struct datum *result) {
    const struct library_fact *fact = library_fact_of(call->function->name);
    if (!fact || !is_described_by(call, fact)) {
        return false;
    }
    if (fact->is_impure) {
        log_remark(analysis, fact->impurity,
                   arena_format(analysis->algebra.arena, "calls %s", call->function->name), NULL);
    }
    for (size_t i = 0; i < call->count; i++) {
        use_argument(analysis, state, call, i, use_of(fact, i));
    }
    *result = act(analysis, state, call, fact->action);
    return true;
}
