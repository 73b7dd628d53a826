/* Evaluates expressions. */
#include "discover/source/analysis.h"

enum {
    /* A few seconds, and some hundreds of megabytes. */
    MOST_STEPS = 6000000,
    MOST_FORMULAS = 12000000,
    MOST_NESTING = 5000 /* of expressions and calls, for the sake of the stack */
};

bool proceed(struct analysis *analysis, struct state *state) {
    analysis->has_given_up |= ++analysis->steps > MOST_STEPS ||
                              analysis->algebra.formula_count > MOST_FORMULAS ||
                              analysis->nesting > MOST_NESTING;
    if (analysis->has_given_up) {
        *state = (struct state){0};
    }
    return state->is_live;
}

static struct datum at_node(struct analysis *analysis, struct node *node) {
    const struct address address = {.node = node};
    return (struct datum){.pointer = pointer_at(analysis->algebra.arena, address)};
}

static struct datum evaluate_function(struct analysis *analysis, struct function *function,
                                      const struct data_type *type) {
    if (!function->node) {
        function->node = node_new_root(analysis->algebra.arena, REALM_LIBRARY, type);
        function->node->function = function;
    }
    return at_node(analysis, function->node);
}

static struct datum evaluate_opaque(struct analysis *analysis, struct state *state,
                                    const struct expression *expression) {
    bool is_puzzle = expression->form == FORM_PUZZLE;
    for (size_t i = 0; i < expression->operand_count; i++) {
        struct datum operand = evaluate(analysis, state, expression->operands[i]);
        if (is_puzzle) {
            lose_track(analysis, state, operand.pointer);
        }
    }
    if (is_puzzle && state->is_live) {
        log_remark(analysis, expression->remark, expression->text, NULL);
        *state = expression->remark == IMPURE_EXIT ? (struct state){0} : *state;
    }
    return (struct datum){
        .pointer = is_puzzle || data_is_record(expression->type) ? analysis->library : NULL};
}

static void initialise(struct analysis *analysis, struct state *state, const struct pointer *object,
                       const struct data_type *type, const struct expression *value) {
    struct algebra *algebra = &analysis->algebra;
    if (value->form != FORM_LIST) {
        store(analysis, state, object, type, evaluate(analysis, state, value));
        return;
    }
    touch(analysis, state, object, type, formula_of(algebra, 1), TOUCH_WRITE);
    transfer(analysis, state, object, type, NULL,
             value->is_unsorted ? (struct datum){0} : zero_datum(analysis));
    for (size_t i = 0; i < value->operand_count; i++) {
        const struct expression *entry = value->operands[i];
        const struct expression *item = entry->operands[0];
        if (value->is_unsorted) {
            struct datum datum = evaluate(analysis, state, item);
            if (data_is_record(item->type)) {
                touch(analysis, state, datum.pointer, item->type, formula_of(algebra, 1),
                      TOUCH_READ);
            }
        } else if (type->kind == DATA_ARRAY) {
            const struct pointer *first = pointer_decay(algebra, object, type);
            const struct formula *index = formula_of(algebra, (int64_t)entry->part);
            initialise(analysis, state, pointer_advance(algebra, first, type->target, index),
                       type->target, item);
        } else {
            initialise(analysis, state, pointer_member(algebra, object, type, entry->part),
                       type->members[entry->part].type, item);
        }
    }
}

static struct datum evaluate_assignment(struct analysis *analysis, struct state *state,
                                        const struct expression *expression) {
    const struct expression *target = expression->operands[0];
    const struct expression *value = expression->operands[1];
    const struct data_type *type = target->type->target;
    struct datum datum =
        value->form == FORM_LIST ? (struct datum){0} : evaluate(analysis, state, value);
    struct datum address = evaluate(analysis, state, target);
    if (value->form == FORM_LIST) {
        initialise(analysis, state, address.pointer, type, value);
        return address;
    }
    if (data_is_integer(type) && !datum.number) {
        datum.number = number_between(
            analysis, data_is_signed(type) ? NULL : zero_datum(analysis).number, NULL);
    }
    store(analysis, state, address.pointer, type, datum);
    return data_is_record(type) ? address : datum;
}

static const struct pointer *offset(struct analysis *analysis, const struct pointer *pointer,
                                    const struct data_type *type, enum operation operation,
                                    const struct formula *count) {
    struct algebra *algebra = &analysis->algebra;
    return pointer_advance(algebra, pointer, type->target,
                           operation == OPERATION_SUBTRACT ? formula_scale(algebra, count, -1)
                                                           : count);
}

static struct datum evaluate_update(struct analysis *analysis, struct state *state,
                                    const struct expression *expression) {
    const struct data_type *type = expression->type;
    const struct formula *operand = evaluate(analysis, state, expression->operands[1]).number;
    const struct pointer *address = evaluate(analysis, state, expression->operands[0]).pointer;
    /* Even in a condition, as in `if (calls++ > 9)`, the old value lives on. */
    const unsigned condition_depth = analysis->condition_depth;
    analysis->condition_depth = 0;
    struct datum old = load(analysis, state, address, type);
    analysis->condition_depth = condition_depth;
    struct datum new = {0};
    if (type->kind == DATA_POINTER) {
        new.pointer = offset(analysis, old.pointer, type, expression->operation, operand);
    } else if (data_is_integer(type)) {
        new.number =
            convert(analysis, state,
                    calculate(analysis, state, expression->operation, old.number, operand), type);
    }
    store(analysis, state, address, type, new);
    return expression->is_postfix ? old : new;
}

static struct datum join_sides(struct analysis *analysis, struct state *state,
                               struct branches sides, struct datum yes, struct datum no) {
    *state = state_join(analysis, sides.yes, sides.no);
    return datum_join(analysis, yes, &sides.yes, no, &sides.no);
}

static struct datum evaluate_truth(struct analysis *analysis, struct state *state,
                                   const struct expression *expression) {
    return join_sides(analysis, state, branch(analysis, *state, expression),
                      (struct datum){.number = formula_of(&analysis->algebra, 1)},
                      (struct datum){.number = formula_of(&analysis->algebra, 0)});
}

static struct datum evaluate_choice(struct analysis *analysis, struct state *state,
                                    const struct expression *expression) {
    struct branches sides = branch(analysis, *state, expression->operands[0]);
    struct datum yes = evaluate(analysis, &sides.yes, expression->operands[1]);
    struct datum no = evaluate(analysis, &sides.no, expression->operands[2]);
    return join_sides(analysis, state, sides, yes, no);
}

static void note_address_used(struct analysis *analysis, const struct pointer *pointer,
                              const char *text) {
    for (size_t i = 0; pointer && i < pointer->count; i++) {
        if (pointer->targets[i].node->realm == REALM_OUTSIDE) {
            log_remark(analysis, UNKNOWN_CAST, text, address_path(analysis, &pointer->targets[i]));
        }
    }
}

static struct datum evaluate_binary(struct analysis *analysis, struct state *state,
                                    const struct expression *expression) {
    struct algebra *algebra = &analysis->algebra;
    struct datum left = evaluate(analysis, state, expression->operands[0]);
    struct datum right = evaluate(analysis, state, expression->operands[1]);
    const struct data_type *type = expression->operands[0]->type;
    if (type->kind != DATA_POINTER) {
        const struct formula *result =
            calculate(analysis, state, expression->operation, left.number, right.number);
        return (struct datum){.number = convert(analysis, state, result, expression->type)};
    }
    const struct address *one = pointer_sole(left.pointer);
    const struct address *other = pointer_sole(right.pointer);
    if (one && other && one->node != other->node) {
        note_address_used(analysis, left.pointer,
                          "subtracts the address of something else from it");
    }
    return (struct datum){
        .number = pointer_distance(algebra, pointer_as(algebra, left.pointer, type->target),
                                   pointer_as(algebra, right.pointer, type->target))};
}

static struct datum evaluate_cast(struct analysis *analysis, struct state *state,
                                  const struct expression *expression) {
    const struct data_type *from = expression->operands[0]->type;
    const struct data_type *to = expression->type;
    if (to->primitive == PHASM_BOOL) {
        return evaluate_truth(analysis, state, expression->operands[0]);
    }
    struct datum datum = evaluate(analysis, state, expression->operands[0]);
    if (from->kind == DATA_POINTER && to->kind != DATA_POINTER) {
        note_address_used(analysis, datum.pointer, "makes an integer of its address");
        return (struct datum){0};
    }
    if (to->kind != DATA_POINTER) {
        bool only_widens = to->size > from->size && data_is_signed(to) >= data_is_signed(from);
        return (struct datum){.number = only_widens ? datum.number
                                                    : convert(analysis, state, datum.number, to)};
    }
    if (from->kind == DATA_POINTER || !state->is_live) {
        return datum;
    }
    if (formula_is(datum.number, 0)) {
        return (struct datum){.pointer = &null_pointer};
    }
    log_remark(analysis, UNKNOWN_CAST, "makes a pointer of an integer", NULL);
    return (struct datum){.pointer = analysis->library};
}

static struct datum evaluate_address(struct analysis *analysis, struct state *state,
                                     const struct expression *expression) {
    struct algebra *algebra = &analysis->algebra;
    const struct data_type *type = expression->operands[0]->type;
    const struct pointer *pointer = evaluate(analysis, state, expression->operands[0]).pointer;
    switch (expression->form) {
    case FORM_MEMBER:
        pointer = pointer_member(algebra, pointer, type->target, expression->part);
        break;
    case FORM_DECAY:
        pointer = pointer_decay(algebra, pointer, type->target);
        break;
    case FORM_FLAT:
        pointer = pointer_flat(algebra->arena, pointer);
        break;
    case FORM_LOAD:
        return load(analysis, state, pointer, type->target);
    default: {
        const struct formula *count = evaluate(analysis, state, expression->operands[1]).number;
        pointer = offset(analysis, pointer, type, expression->operation, count);
    }
    }
    return (struct datum){.pointer = pointer};
}

static struct datum evaluate_constant(struct analysis *analysis, const struct state *state,
                                      const struct expression *constant) {
    const struct formula *value = formula_of(&analysis->algebra, constant->constant);
    struct datum datum = {.number = convert(analysis, state, value, constant->type)};
    if (data_is_record(constant->type)) {
        datum.pointer = analysis->library;
    } else if (constant->constant == 0) {
        datum.pointer = &null_pointer;
    }
    return datum;
}

static struct datum evaluate_by_form(struct analysis *analysis, struct state *state,
                                     const struct expression *expression) {
    struct datum datum = {0};
    switch (expression->form) {
    case FORM_OPAQUE:
    case FORM_PUZZLE:
    case FORM_LIST:
        return evaluate_opaque(analysis, state, expression);
    case FORM_CONSTANT:
        return evaluate_constant(analysis, state, expression);
    case FORM_LITERAL:
        return at_node(analysis, analysis->library->targets[0].node);
    case FORM_VARIABLE:
        expression->mention->is_reached = true;
        return at_node(analysis, node_of(analysis, analysis->frame, expression->variable));
    case FORM_FUNCTION:
        return evaluate_function(analysis, expression->function, expression->type->target);
    case FORM_ASSIGN:
        return evaluate_assignment(analysis, state, expression);
    case FORM_UPDATE:
        return evaluate_update(analysis, state, expression);
    case FORM_BINARY:
        return expression->operation < OPERATION_LESS ? evaluate_binary(analysis, state, expression)
                                                      : evaluate_truth(analysis, state, expression);
    case FORM_NOT:
    case FORM_AND:
    case FORM_OR:
        return evaluate_truth(analysis, state, expression);
    case FORM_CHOICE:
        return evaluate_choice(analysis, state, expression);
    case FORM_CAST:
        return evaluate_cast(analysis, state, expression);
    case FORM_CALL:
        return evaluate_call(analysis, state, expression);
    case FORM_STATEMENT:
        execute(analysis, state, expression->statement);
        /* fall through */
    case FORM_SEQUENCE:
        for (size_t i = 0; i < expression->operand_count; i++) {
            datum = evaluate(analysis, state, expression->operands[i]);
        }
        return datum;
    default:
        return evaluate_address(analysis, state, expression);
    }
}

struct datum evaluate(struct analysis *analysis, struct state *state,
                      const struct expression *expression) {
    if (!proceed(analysis, state)) {
        return (struct datum){0};
    }
    const struct location outer = analysis->at;
    analysis->at = expression->at;
    analysis->nesting++;
    struct datum datum = evaluate_by_form(analysis, state, expression);
    analysis->nesting--;
    analysis->at = outer;
    return datum;
}
