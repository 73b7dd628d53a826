/* Follows calls into the functions that have a body. */
#include "discover/source/analysis.h"
#include "discover/source/library_facts.h"

enum {
    MOST_CALL_DEPTH = 200
};

static struct frame *frame_for(struct analysis *analysis, const struct expression *expression,
                               struct function *function) {
    struct arena *arena = analysis->algebra.arena;
    struct frame *caller = analysis->frame;
    struct frame *first = caller ? (struct frame *)memo_find(&caller->inner, expression) : NULL;
    struct frame *frame = first;
    while (frame && frame->function != function) {
        frame = frame->rival;
    }
    if (frame) {
        return frame;
    }
    const struct body *body = lower_function(analysis->program, function);
    frame = ARENA_NEW(arena, struct frame, 1);
    *frame = (struct frame){.function = function,
                            .caller = caller,
                            .call = analysis->at,
                            .depth = caller ? caller->depth + 1 : 0,
                            .locals = ARENA_NEW(arena, struct node *, body->local_count),
                            .pending = ARENA_NEW(arena, struct state, body->label_count)};
    if (first) {
        frame->rival = first->rival;
        first->rival = frame;
    } else if (caller) {
        memo_keep(arena, &caller->inner, expression, frame);
    }
    function->is_visited = true;
    return frame;
}

static const struct pointer *local_at(struct analysis *analysis, struct frame *frame, size_t slot) {
    struct node *node = node_of(analysis, frame, frame->function->body->locals[slot]);
    return pointer_at(analysis->algebra.arena, (struct address){.node = node});
}

/* Without a prototype, an argument need not be of its parameter's type. */
static void pass_arguments(struct analysis *analysis, struct state *state, struct frame *frame,
                           const struct call *call) {
    const struct prototype *prototype = &frame->function->body->prototype;
    for (size_t i = 0; i < prototype->parameter_count; i++) {
        const struct data_type *type = prototype->parameters[i].type;
        struct datum datum = i < call->count ? call->arguments[i] : (struct datum){0};
        if (data_is_record(type)) {
            touch(analysis, state, datum.pointer, type, formula_of(&analysis->algebra, 1),
                  TOUCH_READ);
        }
        if (data_is_followed(type)) {
            transfer(analysis, state, local_at(analysis, frame, i), type,
                     data_is_record(type) ? datum.pointer : NULL,
                     data_is_record(type) ? (struct datum){0} : datum);
        }
    }
}

static struct state run_once(struct analysis *analysis, struct frame *frame, struct state state) {
    const struct body *body = frame->function->body;
    frame->recursion = (struct state){0};
    execute(analysis, &state, body->statement);
    state = state_join(analysis, state, frame->pending[RETURN_LABEL]);
    for (size_t i = 0; i < body->label_count; i++) {
        if (i != RETURN_LABEL && frame->pending[i].is_live) {
            analysis->at = frame->function->defined;
            log_remark(analysis, UNKNOWN_LIMIT, "jumps back into a block that it has left", NULL);
        }
        frame->pending[i] = (struct state){0};
    }
    frame->returned = state.cells;
    return state;
}

/* What a recursive call changes is known only once the function has been run through. */
static struct round run_body(struct analysis *analysis, const void *context, struct state head) {
    (void)context;
    struct frame *frame = analysis->frame;
    const struct event *earlier = analysis->log;
    bool was_recursive = frame->is_recursive;
    struct state exit = run_once(analysis, frame, head);
    if (frame->is_recursive && !was_recursive) {
        analysis->log = earlier;
        exit = run_once(analysis, frame, head);
    }
    return (struct round){frame->recursion, exit};
}

static void enter(struct analysis *analysis, struct state *state, struct frame *frame) {
    const unsigned condition_depth = analysis->condition_depth;
    const struct location at = analysis->at;
    analysis->condition_depth = 0;
    analysis->frame = frame;
    frame->entry = *state;
    frame->is_recursive = false;
    frame->returned = NULL;
    *state = repeat(analysis, REPEAT_RECURSION, *state, run_body, NULL);
    analysis->frame = frame->caller;
    analysis->at = at;
    analysis->condition_depth = condition_depth;
}

static bool is_shared(const struct node *node) {
    const struct variable *variable = node->root->variable;
    return !variable || variable->is_static || node->is_indirect || variable_escapes(variable);
}

static struct datum recurse(struct analysis *analysis, struct state *state, struct frame *frame,
                            const struct call *call) {
    struct state again = *state;
    pass_arguments(analysis, &again, frame, call);
    state_drop_frames(analysis, &again, frame->depth + 1);
    frame->recursion = state_join(analysis, frame->recursion, again);
    frame->is_recursive = true;
    analysis->outside_uses++;
    const struct cells *changed[] = {state->cells, frame->returned};
    for (size_t i = 0; i < 2; i++) {
        for (const struct cells *link = changed[i]; link; link = link->next) {
            if (is_shared(link->cell->address.node) &&
                !cells_hold(analysis, frame->entry.cells, link->cell)) {
                state_set(analysis, state, &(struct cell){.address = link->cell->address});
            }
        }
    }
    /* What it returns has been read where it was put together. */
    const struct data_type *result = frame->function->body->prototype.result;
    return (struct datum){.pointer = data_is_record(result) && !data_holds_pointer(result)
                                         ? analysis->library
                                         : NULL};
}

static bool passes_only_numbers(const struct prototype *prototype) {
    bool does = !data_is_followed(prototype->result) && !data_is_record(prototype->result);
    for (size_t i = 0; does && i < prototype->parameter_count; i++) {
        const struct data_type *type = prototype->parameters[i].type;
        does = !data_is_followed(type) && !data_is_record(type);
    }
    return does;
}

static struct datum call_body(struct analysis *analysis, struct state *state,
                              const struct call *call) {
    struct function *function = call->function;
    analysis->has_given_up |= analysis->frame->depth >= MOST_CALL_DEPTH;
    for (struct frame *frame = analysis->frame; frame; frame = frame->caller) {
        if (frame->function == function) {
            return recurse(analysis, state, frame, call);
        }
    }
    if (function->rival) {
        log_remark(
            analysis, UNKNOWN_MISSING_BODY,
            arena_format(analysis->algebra.arena,
                         "calls %s, which both %s and %s define; name the files of one program",
                         function->qualified_name, function->defined.file,
                         function->rival->defined.file),
            NULL);
    }
    if (function->is_self_contained || analysis->has_given_up) {
        return (struct datum){0};
    }
    struct frame *frame = frame_for(analysis, call->expression, function);
    const struct prototype *prototype = &function->body->prototype;
    const uint64_t outside_uses = analysis->outside_uses;
    const struct consumed *consumed = state->consumed;
    pass_arguments(analysis, state, frame, call);
    enter(analysis, state, frame);
    struct datum result = {0};
    if (state->is_live) {
        result = load(analysis, state, local_at(analysis, frame, prototype->parameter_count),
                      prototype->result);
        state_drop_frames(analysis, state, frame->depth);
        state->consumed = consumed;
        function->is_self_contained =
            outside_uses == analysis->outside_uses && passes_only_numbers(prototype);
    }
    return result;
}

static struct datum call_unknown(struct analysis *analysis, struct state *state,
                                 const struct call *call) {
    for (size_t i = 0; i < call->count; i++) {
        const struct data_type *type = call->expression->operands[i + 1]->type;
        if (data_is_record(type)) {
            touch(analysis, state, call->arguments[i].pointer, type,
                  formula_of(&analysis->algebra, 1), TOUCH_READ);
        } else if (type->kind == DATA_POINTER && !type->target->is_const) {
            lose_track(analysis, state, call->arguments[i].pointer);
        }
    }
    return (struct datum){.pointer = analysis->library};
}

/* The program's own function comes before the library's of the same name. */
static struct datum call_function(struct analysis *analysis, struct state *state,
                                  const struct call *call) {
    struct function *function = call->function;
    struct datum result = {0};
    const struct library_fact *fact = library_fact_of(function->name);
    if (!function->is_system) {
        program_seek(analysis->program, function, !fact || fact->is_builtin);
    }
    if ((function->is_system || !function->unit) && call_library(analysis, state, call, &result)) {
        return result;
    }
    if (function->unit) {
        return call_body(analysis, state, call);
    }
    const char *name = function->qualified_name;
    struct arena *arena = analysis->algebra.arena;
    if (function->never_returns) {
        log_remark(analysis, IMPURE_EXIT,
                   arena_format(arena, "calls %s, which never returns", name), NULL);
        *state = (struct state){0};
        return result;
    }
    log_remark(analysis, UNKNOWN_MISSING_BODY,
               arena_format(arena, "calls %s, whose body is in none of the files", name), NULL);
    return call_unknown(analysis, state, call);
}

static struct datum call_pointer(struct analysis *analysis, struct state *state,
                                 const struct call *call, const struct address *target) {
    bool is_outside =
        target && target->node->realm == REALM_OUTSIDE && target->node->kind == NODE_TARGET;
    struct address holder = is_outside ? address_parent(*target) : (struct address){0};
    log_remark(analysis, UNKNOWN_FUNCTION_POINTER, "calls through a function pointer",
               is_outside ? address_path(analysis, &holder) : NULL);
    return call_unknown(analysis, state, call);
}

struct datum evaluate_call(struct analysis *analysis, struct state *state,
                           const struct expression *expression) {
    const struct pointer *callee = evaluate(analysis, state, expression->operands[0]).pointer;
    struct call call = {.expression = expression, .count = expression->operand_count - 1};
    struct datum *arguments = ARENA_NEW(analysis->algebra.arena, struct datum, call.count + 1);
    for (size_t i = 0; i < call.count; i++) {
        arguments[i] = evaluate(analysis, state, expression->operands[i + 1]);
    }
    call.arguments = arguments;
    if (!state->is_live || !callee || callee->count == 0) {
        return state->is_live ? call_pointer(analysis, state, &call, NULL) : (struct datum){0};
    }
    const struct state before = *state;
    struct datum result = {0};
    *state = (struct state){0};
    for (size_t i = 0; i < callee->count; i++) {
        struct state after = before;
        call.function = callee->targets[i].node->function;
        struct datum datum = call.function
                                 ? call_function(analysis, &after, &call)
                                 : call_pointer(analysis, &after, &call, &callee->targets[i]);
        result = datum_join(analysis, result, state, datum, &after);
        *state = state_join(analysis, *state, after);
    }
    return result;
}

struct state analyse(struct analysis *analysis, struct function *function) {
    static const struct data_type anything = {.kind = DATA_VOID};
    struct arena *arena = analysis->algebra.arena;
    const struct address library = {.node = node_new_root(arena, REALM_LIBRARY, &anything)};
    analysis->library = pointer_join(arena, pointer_at(arena, library), &null_pointer);
    analysis->at = function->defined;
    struct frame *frame = frame_for(analysis, NULL, function);
    struct state state = {.is_live = true};
    enter(analysis, &state, frame);
    analysis->frame = frame;
    if (function->body->prototype.is_variadic) {
        log_remark(analysis, UNKNOWN_MEMORY, "takes variable arguments, which are not listed",
                   NULL);
    }
    if (analysis->has_given_up) {
        log_remark(analysis, UNKNOWN_LIMIT,
                   "is too large to follow to its end; try its callees, or phasm trace", NULL);
    }
    return state;
}
