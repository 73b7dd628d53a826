/* Lowers a whole function or a variable's initialiser, once, when it is first needed. */
#include "discover/source/lower.h"

static struct lowering start_lowering(struct program *program, struct unit *unit, CXCursor cursor) {
    struct lowering lowering = {.program = program,
                                .arena = program->arena,
                                .unit = unit,
                                .body = ARENA_NEW(program->arena, struct body, 1),
                                .at = location_of(program, cursor)};
    label_of(&lowering, NULL);
    return lowering;
}

const struct body *lower_function(struct program *program, struct function *function) {
    if (function->body) {
        return function->body;
    }
    CXCursor cursor = function->cursor;
    struct lowering lowering = start_lowering(program, function->unit, cursor);
    struct body *body = lowering.body;
    lowering.function = function;
    body->prototype = prototype_of(program, cursor);
    size_t hidden = body->prototype.parameter_count - (size_t)clang_Cursor_getNumArguments(cursor);
    for (size_t i = 0; i < body->prototype.parameter_count; i++) {
        const struct prototype_parameter *parameter = &body->prototype.parameters[i];
        add_local(&lowering,
                  i < hidden ? clang_getNullCursor()
                             : clang_Cursor_getArgument(cursor, (unsigned)(i - hidden)),
                  parameter->name, parameter->type)
            ->kind = ROOT_PARAMETER;
    }
    struct variable *result =
        add_local(&lowering, clang_getNullCursor(), RESULT_NAME, body->prototype.result);
    result->kind = ROOT_RESULT;
    result->is_reference = is_reference_type(clang_getCursorResultType(cursor));
    struct cursors parts = children_of(program, cursor);
    bool has_body = parts.count > 0 && clang_isStatement(parts.items[parts.count - 1].kind);
    struct statement *block =
        lower_block(&lowering, has_body ? parts.items[parts.count - 1] : clang_getNullCursor());
    if (!has_body || cursor.kind == CXCursor_Constructor || cursor.kind == CXCursor_Destructor) {
        add_remark_statement(&lowering, block, UNKNOWN_CPP, "has code that the compiler writes");
    }
    body->statement = block;
    body->is_loop_head = lowering.is_loop_head;
    return function->body = body;
}

const struct expression *lower_initialiser(struct program *program, struct variable *variable) {
    if (variable->initialiser || !variable->unit) {
        return variable->initialiser;
    }
    CXCursor initial = clang_Cursor_getVarDeclInitializer(variable->definition);
    if (!clang_Cursor_isNull(initial)) {
        struct lowering lowering = start_lowering(program, variable->unit, initial);
        variable->initialiser =
            lower_initial(&lowering, initial, variable->type, variable->is_reference);
    }
    return variable->initialiser;
}
