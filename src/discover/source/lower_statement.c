/* Lowers statements. Each way out of a loop or a function becomes a jump. */
#include "discover/source/lower.h"

#include <string.h>

enum {
    MOST_DEPTH = 1000 /* of statements within statements, for the sake of the stack */
};

static void lower_into(struct lowering *lowering, struct statement *block, CXCursor cursor);

static struct statement *new_statement(struct lowering *lowering, enum statement_kind kind) {
    struct statement *statement = ARENA_NEW(lowering->arena, struct statement, 1);
    statement->kind = kind;
    return statement;
}

static void add_child(struct lowering *lowering, struct statement *parent,
                      const struct statement *child) {
    ARENA_APPEND(lowering->arena, parent->children, parent->child_count, child);
    parent->has_label |= child->has_label;
}

static void add_expression(struct lowering *lowering, struct statement *block,
                           struct expression *expression) {
    struct statement *statement = new_statement(lowering, STATEMENT_EXPRESSION);
    statement->expression = expression;
    add_child(lowering, block, statement);
}

void add_remark_statement(struct lowering *lowering, struct statement *block, enum remark_kind kind,
                          const char *text) {
    add_expression(lowering, block, make_remark(lowering, &void_type, kind, text));
}

size_t label_of(struct lowering *lowering, const char *name) {
    size_t count = lowering->body->label_count;
    for (size_t i = 0; name && i < count; i++) {
        if (lowering->labels[i].name && strcmp(lowering->labels[i].name, name) == 0) {
            return i;
        }
    }
    size_t heads = count;
    ARENA_APPEND(lowering->arena, lowering->is_loop_head, heads, false);
    ARENA_APPEND(lowering->arena, lowering->labels, lowering->body->label_count,
                 (struct label){.name = name});
    return count;
}

static struct statement *add_label(struct lowering *lowering, struct statement *block, size_t label,
                                   bool is_entry) {
    struct statement *statement = new_statement(lowering, STATEMENT_LABEL);
    statement->label = label;
    statement->has_label = is_entry;
    lowering->labels[label].is_passed = true;
    add_child(lowering, block, statement);
    return statement;
}

static void add_jump(struct lowering *lowering, struct statement *block, size_t label) {
    struct statement *statement = new_statement(lowering, STATEMENT_JUMP);
    statement->label = label;
    lowering->is_loop_head[label] |= lowering->labels[label].is_passed;
    add_child(lowering, block, statement);
}

struct statement *lower_block(struct lowering *lowering, CXCursor cursor) {
    struct statement *block = new_statement(lowering, STATEMENT_BLOCK);
    if (!clang_Cursor_isNull(cursor)) {
        lower_into(lowering, block, cursor);
    }
    return block;
}

static void lower_declaration(struct lowering *lowering, struct statement *block, CXCursor cursor) {
    if (cursor.kind != CXCursor_VarDecl) {
        return;
    }
    if (clang_Cursor_hasVarDeclGlobalStorage(cursor) == 1) {
        struct variable *variable = variable_of(lowering, cursor);
        if (data_holds_pointer(variable->type)) {
            lower_initialiser(lowering->program, variable);
        }
        if (starts_from_local(cursor)) {
            add_remark_statement(lowering, block, UNKNOWN_CPP,
                                 arena_format(lowering->arena,
                                              "keeps a value from its first call in %s",
                                              variable->name));
        }
        return;
    }
    const struct data_type *type = type_of(lowering->program, clang_getCursorType(cursor));
    struct variable *local = add_local(
        lowering, cursor, text_of(lowering->program, clang_getCursorSpelling(cursor)), type);
    CXCursor initial = clang_Cursor_getVarDeclInitializer(cursor);
    if (type->is_nontrivial) {
        add_remark_statement(lowering, block, UNKNOWN_CPP,
                             arena_format(lowering->arena, "makes and destroys %s", local->name));
    }
    if (!clang_Cursor_isNull(initial)) {
        struct expression *value = lower_initial(lowering, initial, type, local->is_reference);
        add_expression(lowering, block,
                       make_assignment(lowering, make_variable(lowering, local), value));
    } else if (type->size == 0) {
        struct cursors sizes = operands_of(lowering, cursor);
        for (size_t i = 0; i < sizes.count; i++) {
            add_expression(lowering, block, lower_value(lowering, sizes.items[i]));
        }
    }
}

/* Lowers what C++ allows before a condition, and gives the other children. */
static struct cursors after_declarations(struct lowering *lowering, struct statement *block,
                                         CXCursor cursor) {
    struct cursors parts = children_of(lowering->program, cursor);
    if (parts.count > 2 && clang_isExpression(parts.items[0].kind) &&
        parts.items[1].kind != CXCursor_NullStmt &&
        is_init_statement(lowering, parts.items[0], parts.items[1])) {
        lower_into(lowering, block, parts.items[0]);
        parts = (struct cursors){parts.items + 1, parts.count - 1};
    }
    for (; parts.count > 0 && !clang_isExpression(parts.items[0].kind);
         parts.items++, parts.count--) {
        lower_into(lowering, block, parts.items[0]);
    }
    return parts;
}

static void lower_if(struct lowering *lowering, struct statement *block, CXCursor cursor) {
    struct cursors parts = after_declarations(lowering, block, cursor);
    if (parts.count < 2 || parts.count > 3) {
        add_remark_statement(lowering, block, UNKNOWN_CPP, "has an if of an unusual form");
        return;
    }
    struct statement *choice = new_statement(lowering, STATEMENT_IF);
    choice->expression = lower_value(lowering, parts.items[0]);
    add_child(lowering, choice, lower_block(lowering, parts.items[1]));
    add_child(lowering, choice,
              lower_block(lowering, parts.count > 2 ? parts.items[2] : clang_getNullCursor()));
    add_child(lowering, block, choice);
}

struct loop_parts {
    CXCursor before; /* a condition, like `after`; each may be null */
    CXCursor body;
    CXCursor step;
    CXCursor after;
};

static void lower_loop(struct lowering *lowering, struct statement *block,
                       struct loop_parts parts) {
    const size_t outer_break = lowering->break_label;
    const size_t outer_continue = lowering->continue_label;
    lowering->break_label = label_of(lowering, NULL);
    lowering->continue_label = label_of(lowering, NULL);
    struct statement *loop = new_statement(lowering, STATEMENT_LOOP);
    if (!clang_Cursor_isNull(parts.before)) {
        loop->expression = lower_value(lowering, parts.before);
    }
    struct statement *body = lower_block(lowering, parts.body);
    add_label(lowering, body, lowering->continue_label, false);
    if (!clang_Cursor_isNull(parts.step)) {
        lower_into(lowering, body, parts.step);
    }
    if (!clang_Cursor_isNull(parts.after)) {
        struct statement *test = new_statement(lowering, STATEMENT_IF);
        struct statement *leave = new_statement(lowering, STATEMENT_BLOCK);
        test->expression = lower_value(lowering, parts.after);
        add_jump(lowering, leave, lowering->break_label);
        add_child(lowering, test, new_statement(lowering, STATEMENT_BLOCK));
        add_child(lowering, test, leave);
        add_child(lowering, body, test);
    }
    add_child(lowering, loop, body);
    add_child(lowering, block, loop);
    add_label(lowering, block, lowering->break_label, false);
    lowering->break_label = outer_break;
    lowering->continue_label = outer_continue;
}

static void lower_for(struct lowering *lowering, struct statement *block, CXCursor cursor) {
    struct cursors parts = children_of(lowering->program, cursor);
    bool is_present[3] = {parts.count == 4, parts.count == 4, parts.count == 4};
    if (parts.count == 2 || parts.count == 3) {
        find_clauses(lowering, cursor, is_present);
    }
    if (parts.count != (size_t)1 + is_present[0] + is_present[1] + is_present[2]) {
        add_remark_statement(lowering, block, UNKNOWN_LIMIT,
                             "has a for loop whose clauses cannot be told apart");
        return;
    }
    CXCursor clauses[3];
    for (size_t i = 0, next = 0; i < 3; i++) {
        clauses[i] = is_present[i] ? parts.items[next++] : clang_getNullCursor();
    }
    if (is_present[0]) {
        lower_into(lowering, block, clauses[0]);
    }
    lower_loop(lowering, block,
               (struct loop_parts){clauses[1], parts.items[parts.count - 1], clauses[2],
                                   clang_getNullCursor()});
}

static void lower_switch(struct lowering *lowering, struct statement *block, CXCursor cursor) {
    struct cursors parts = after_declarations(lowering, block, cursor);
    if (parts.count < 2) {
        add_remark_statement(lowering, block, UNKNOWN_PARSE_ERROR, "has a switch without a value");
        return;
    }
    struct statement *outer = lowering->selection;
    const size_t outer_break = lowering->break_label;
    struct statement *selection = lowering->selection = new_statement(lowering, STATEMENT_SWITCH);
    selection->label = lowering->break_label = label_of(lowering, NULL);
    selection->expression = lower_value(lowering, parts.items[0]);
    struct statement *whole = new_statement(lowering, STATEMENT_BLOCK);
    add_child(lowering, whole, selection);
    lower_into(lowering, whole, parts.items[parts.count - 1]);
    add_label(lowering, whole, lowering->break_label, false);
    add_child(lowering, block, whole);
    lowering->selection = outer;
    lowering->break_label = outer_break;
}

static void lower_case(struct lowering *lowering, struct statement *block, CXCursor cursor) {
    struct cursors parts = children_of(lowering->program, cursor);
    struct statement *label = add_label(lowering, block, label_of(lowering, NULL), true);
    struct statement *selection = lowering->selection;
    if (selection && cursor.kind == CXCursor_DefaultStmt) {
        selection->label = label->label;
    } else if (selection && parts.count > 1 && constant_of(parts.items[0], &label->low) &&
               constant_of(parts.items[parts.count - 2], &label->high)) {
        ARENA_APPEND(lowering->arena, selection->children, selection->child_count, label);
    } else {
        add_remark_statement(lowering, block, UNKNOWN_PARSE_ERROR, "has a case without a value");
    }
    lower_into(lowering, block, parts.items[parts.count - 1]);
}

static void lower_return(struct lowering *lowering, struct statement *block, CXCursor cursor) {
    struct cursors operands = operands_of(lowering, cursor);
    struct variable *result = lowering->body->locals[lowering->body->prototype.parameter_count];
    if (operands.count > 0) {
        struct expression *value =
            lower_initial(lowering, operands.items[0], result->type, result->is_reference);
        add_expression(lowering, block,
                       result->type->kind == DATA_VOID
                           ? value
                           : make_assignment(lowering, make_variable(lowering, result), value));
    }
    add_jump(lowering, block, RETURN_LABEL);
}

/* Its operands are read, at least. */
static void lower_unknown(struct lowering *lowering, struct statement *block, CXCursor cursor) {
    bool is_assembly = cursor.kind == CXCursor_GCCAsmStmt || cursor.kind == CXCursor_MSAsmStmt;
    const char *text = is_assembly                                ? "has assembly"
                       : cursor.kind == CXCursor_IndirectGotoStmt ? "has a computed goto"
                       : cursor.kind == CXCursor_CXXForRangeStmt  ? "has a range-based for"
                       : cursor.kind == CXCursor_CXXTryStmt
                           ? "catches exceptions"
                           : "has a statement that phasm does not model";
    struct expression *puzzle =
        lower_puzzle(lowering, cursor, is_assembly ? UNKNOWN_ASSEMBLY : UNKNOWN_CPP, text);
    puzzle->remark = cursor.kind == CXCursor_IndirectGotoStmt ? UNKNOWN_LIMIT : puzzle->remark;
    add_expression(lowering, block, puzzle);
    if (cursor.kind == CXCursor_CXXTryStmt) {
        lower_into(lowering, block, children_of(lowering->program, cursor).items[0]);
    }
}

static void lower_by_kind(struct lowering *lowering, struct statement *block, CXCursor cursor) {
    const CXCursor none = clang_getNullCursor();
    struct cursors parts = children_of(lowering->program, cursor);
    if (lacks_parts(cursor, parts.count)) {
        add_remark_statement(lowering, block, UNKNOWN_PARSE_ERROR,
                             "has a statement that lacks a part");
        return;
    }
    switch (cursor.kind) {
    case CXCursor_LabelStmt:
        add_label(lowering, block,
                  label_of(lowering, text_of(lowering->program, clang_getCursorSpelling(cursor))),
                  true);
        /* fall through */
    case CXCursor_CompoundStmt:
    case CXCursor_DeclStmt:
    case CXCursor_NullStmt:
    case CXCursor_UnexposedStmt: /* one with attributes */
        for (size_t i = 0; i < parts.count; i++) {
            lower_into(lowering, block, parts.items[i]);
        }
        break;
    case CXCursor_IfStmt:
        lower_if(lowering, block, cursor);
        break;
    case CXCursor_WhileStmt:
        if (parts.count == 2) {
            lower_loop(lowering, block,
                       (struct loop_parts){parts.items[0], parts.items[1], none, none});
        } else {
            lower_unknown(lowering, block, cursor);
        }
        break;
    case CXCursor_DoStmt:
        lower_loop(lowering, block,
                   (struct loop_parts){none, parts.items[0], none, parts.items[1]});
        break;
    case CXCursor_ForStmt:
        lower_for(lowering, block, cursor);
        break;
    case CXCursor_SwitchStmt:
        lower_switch(lowering, block, cursor);
        break;
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
        lower_case(lowering, block, cursor);
        break;
    case CXCursor_GotoStmt:
        add_jump(lowering, block,
                 label_of(lowering,
                          text_of(lowering->program, clang_getCursorSpelling(parts.items[0]))));
        break;
    case CXCursor_BreakStmt:
        add_jump(lowering, block, lowering->break_label);
        break;
    case CXCursor_ContinueStmt:
        add_jump(lowering, block, lowering->continue_label);
        break;
    case CXCursor_ReturnStmt:
        lower_return(lowering, block, cursor);
        break;
    default:
        lower_unknown(lowering, block, cursor);
    }
}

/* Nested blocks are spread out in their parent, so that a jump back to a label mostly stays within
 * the label's block. */
static void lower_into(struct lowering *lowering, struct statement *block, CXCursor cursor) {
    const struct location outer = lowering->at;
    lowering->at = location_of(lowering->program, cursor);
    if (++lowering->depth > MOST_DEPTH) {
        add_remark_statement(lowering, block, UNKNOWN_LIMIT,
                             "has statements that are nested too deeply");
    } else if (clang_isExpression(cursor.kind)) {
        add_expression(lowering, block, lower_value(lowering, cursor));
    } else if (clang_isStatement(cursor.kind)) {
        lower_by_kind(lowering, block, cursor);
    } else {
        lower_declaration(lowering, block, cursor);
    }
    lowering->depth--;
    lowering->at = outer;
}

struct expression *lower_block_value(struct lowering *lowering, CXCursor cursor,
                                     const struct data_type *type) {
    struct statement *block = lower_block(lowering, cursor);
    struct expression *value = make(lowering, FORM_STATEMENT, type, NULL, NULL);
    if (type->kind != DATA_VOID && block->child_count > 0 &&
        block->children[block->child_count - 1]->kind == STATEMENT_EXPRESSION) {
        add_operand(lowering, value, block->children[--block->child_count]->expression);
    }
    value->statement = block;
    return value;
}
