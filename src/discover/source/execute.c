/* Runs statements. A jump leaves its state with the label, which takes it up when it is reached. */
#include "discover/source/analysis.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* A loop with no more rounds than this is run one by one, which tells its elements apart. */
    MOST_UNROLLED = 16,
    MOST_STEPS_TO_UNROLL = 300000
};

static void jump(struct analysis *analysis, struct state state, size_t label) {
    struct state *pending = &analysis->frame->pending[label];
    *pending = state_join(analysis, *pending, state);
}

static struct state arrive(struct analysis *analysis, struct state state, size_t label) {
    struct state *pending = &analysis->frame->pending[label];
    state = state_join(analysis, state, *pending);
    *pending = (struct state){0};
    return state;
}

/* Jumps into the middle of a loop take a round of their own first. */
static struct state run_loop(struct analysis *analysis, struct state entry, bool may_be_entered,
                             round_function *run, const void *context) {
    struct round first = {0};
    if (may_be_entered) {
        first = run(analysis, context, (struct state){0});
    }
    entry = state_join(analysis, entry, first.back);
    return state_join(analysis, first.exit,
                      entry.is_live ? repeat(analysis, REPEAT_LOOP, entry, run, context) : entry);
}

static struct round run_loop_round(struct analysis *analysis, const void *context,
                                   struct state head) {
    const struct statement *loop = context;
    struct branches sides = loop->expression ? branch(analysis, head, loop->expression)
                                             : (struct branches){.yes = head};
    execute(analysis, &sides.yes, loop->children[0]);
    return (struct round){sides.yes, sides.no};
}

/* Runs the rounds that surely come, if they are few. A body that compares with an input, as in
 * `if (i < n)`, is left whole, since that may be where its arrays end. */
static void unroll(struct analysis *analysis, struct state *state, const struct statement *loop) {
    struct frame *frame = analysis->frame;
    size_t bytes = frame->function->body->label_count * sizeof *frame->pending;
    const struct state *pending = NULL;
    const struct state entry = *state;
    const struct event *first_log = analysis->log;
    for (int i = 0; i <= MOST_UNROLLED && analysis->steps < MOST_STEPS_TO_UNROLL; i++) {
        const struct event *log = analysis->log;
        analysis->margin = NULL;
        struct branches sides = branch(analysis, *state, loop->expression);
        if (sides.no.is_live || !formula_is_constant(analysis->margin) ||
            llabs(analysis->margin->constant) > MOST_UNROLLED) {
            analysis->log = log;
            return;
        }
        pending = pending ? pending : arena_copy(analysis->algebra.arena, frame->pending, 1, bytes);
        const uint64_t input_tests = analysis->input_tests;
        *state = sides.yes;
        execute(analysis, state, loop->children[0]);
        if (analysis->input_tests != input_tests) {
            memcpy(frame->pending, pending, bytes);
            analysis->log = first_log;
            *state = entry;
            return;
        }
    }
}

static void execute_loop(struct analysis *analysis, struct state *state,
                         const struct statement *loop) {
    if (loop->expression && state->is_live) {
        unroll(analysis, state, loop);
    }
    const uint64_t input_tests = analysis->input_tests;
    *state = run_loop(analysis, *state, loop->has_label, run_loop_round, loop);
    analysis->input_tests = input_tests;
}

static void execute_switch(struct analysis *analysis, struct state *state,
                           const struct statement *selection) {
    struct algebra *algebra = &analysis->algebra;
    analysis->condition_depth++;
    const struct formula *value = evaluate(analysis, state, selection->expression).number;
    analysis->condition_depth--;
    for (size_t i = 0; i < selection->child_count; i++) {
        const struct statement *label = selection->children[i];
        struct branches sides = branch_on_equal(
            analysis, *state,
            label->low == label->high ? formula_shift(algebra, value, -label->low) : NULL);
        jump(analysis, sides.yes, label->label);
        *state = sides.no;
    }
    jump(analysis, *state, selection->label);
    *state = (struct state){0};
}

static bool jumps_to(const struct statement *statement, size_t label) {
    bool does = statement->kind == STATEMENT_JUMP && statement->label == label;
    for (size_t i = 0; !does && i < statement->child_count; i++) {
        does = jumps_to(statement->children[i], label);
    }
    return does;
}

/* Some of a block's children. */
struct stretch {
    const struct statement *block;
    size_t first;
    size_t end;
};

static bool is_loop_head(const struct analysis *analysis, const struct statement *statement) {
    return statement->kind == STATEMENT_LABEL &&
           analysis->frame->function->body->is_loop_head[statement->label];
}

/* From a label to the last jump back to it, or to any label on the way. */
static struct stretch loop_at(const struct analysis *analysis, struct stretch rest) {
    const struct statement *const *children = rest.block->children;
    struct stretch loop = {rest.block, rest.first, rest.first + 1};
    for (size_t i = loop.first; i < loop.end; i++) {
        for (size_t last = rest.end; is_loop_head(analysis, children[i]) && last > loop.end;
             last--) {
            loop.end = jumps_to(children[last - 1], children[i]->label) ? last : loop.end;
        }
    }
    return loop;
}

static void execute_stretch(struct analysis *analysis, struct state *state, struct stretch stretch);

static struct round run_label_round(struct analysis *analysis, const void *context,
                                    struct state head) {
    const struct stretch *loop = context;
    execute_stretch(analysis, &head, (struct stretch){loop->block, loop->first + 1, loop->end});
    return (struct round){
        arrive(analysis, (struct state){0}, loop->block->children[loop->first]->label), head};
}

static void execute_stretch(struct analysis *analysis, struct state *state,
                            struct stretch stretch) {
    while (stretch.first < stretch.end) {
        const struct statement *child = stretch.block->children[stretch.first];
        if (child->kind == STATEMENT_LABEL) {
            *state = arrive(analysis, *state, child->label);
        } else {
            execute(analysis, state, child);
        }
        if (is_loop_head(analysis, child)) {
            const struct stretch loop = loop_at(analysis, stretch);
            *state = run_loop(analysis, *state, true, run_label_round, &loop);
            stretch.first = loop.end;
        } else {
            stretch.first++;
        }
    }
}

void execute(struct analysis *analysis, struct state *state, const struct statement *statement) {
    if (!proceed(analysis, state) && (!statement->has_label || analysis->has_given_up)) {
        return;
    }
    struct branches sides;
    switch (statement->kind) {
    case STATEMENT_BLOCK:
        execute_stretch(analysis, state, (struct stretch){statement, 0, statement->child_count});
        break;
    case STATEMENT_EXPRESSION:
        evaluate(analysis, state, statement->expression);
        break;
    case STATEMENT_IF:
        sides = branch(analysis, *state, statement->expression);
        execute(analysis, &sides.yes, statement->children[0]);
        execute(analysis, &sides.no, statement->children[1]);
        *state = state_join(analysis, sides.yes, sides.no);
        break;
    case STATEMENT_LOOP:
        execute_loop(analysis, state, statement);
        break;
    case STATEMENT_SWITCH:
        execute_switch(analysis, state, statement);
        break;
    default:
        jump(analysis, *state, statement->label);
        *state = (struct state){0};
    }
}
