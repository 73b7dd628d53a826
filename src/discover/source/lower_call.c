/* Lowers calls. Those of C++ that are like C's become C's, with the object as a first argument. */
#include "discover/source/lower.h"

#include <string.h>

/* A copy, a default construction or an assignment that the compiler wrote for a plain struct. Null
 * for any other call. */
static struct expression *lower_trivial(struct lowering *lowering, CXCursor cursor, CXCursor callee,
                                        bool *gives_address) {
    CXType class = clang_getCursorType(clang_getCursorSemanticParent(callee));
    const struct data_type *type = type_of(lowering->program, class);
    int count = clang_Cursor_getNumArguments(cursor);
    if (!data_is_record(type) || type->is_nontrivial || !clang_CXXMethod_isDefaulted(callee)) {
        return NULL;
    }
    if (callee.kind == CXCursor_Constructor && count == 1) {
        return lower_value(lowering, clang_Cursor_getArgument(cursor, 0));
    }
    if (callee.kind == CXCursor_Constructor && clang_isPODType(class)) {
        return make(lowering, FORM_OPAQUE, type, NULL, NULL);
    }
    if (count == 2 && (clang_CXXMethod_isCopyAssignmentOperator(callee) ||
                       clang_CXXMethod_isMoveAssignmentOperator(callee))) {
        struct expression *object = lower_address(lowering, clang_Cursor_getArgument(cursor, 0));
        struct expression *copy = make_assignment(
            lowering, object, lower_value(lowering, clang_Cursor_getArgument(cursor, 1)));
        copy->type = object->type;
        *gives_address = true;
        return copy;
    }
    return NULL;
}

static struct expression *lower_object(struct lowering *lowering, CXCursor member) {
    struct cursors operands = operands_of(lowering, member);
    if (member.kind != CXCursor_MemberRefExpr && operands.count == 1) {
        return lower_object(lowering, operands.items[0]);
    }
    if (operands.count == 0) {
        return lower_this(lowering);
    }
    return value_type_of(lowering, operands.items[0])->kind == DATA_POINTER
               ? lower_value(lowering, operands.items[0])
               : lower_address(lowering, operands.items[0]);
}

/* An argument that the call leaves out is the expression in the declaration. */
static CXCursor argument_of(struct lowering *lowering, CXCursor argument, CXCursor parameter) {
    if (argument.kind != CXCursor_UnexposedExpr || operands_of(lowering, argument).count > 0 ||
        parameter.kind != CXCursor_ParmDecl) {
        return argument;
    }
    CXCursor initial = clang_Cursor_getVarDeclInitializer(parameter);
    return clang_Cursor_isNull(initial) ? argument : initial;
}

static void add_arguments(struct lowering *lowering, struct expression *call, CXCursor cursor,
                          CXCursor callee, CXType signature) {
    unsigned count = (unsigned)clang_Cursor_getNumArguments(cursor);
    unsigned first = 0;
    if (callee.kind != CXCursor_FunctionDecl && is_function_cursor(callee) &&
        !clang_CXXMethod_isStatic(callee)) {
        /* An operator has its object among its arguments. */
        first =
            (int)count > clang_Cursor_getNumArguments(callee) && !clang_Cursor_isVariadic(callee);
        add_operand(lowering, call,
                    first ? lower_address(lowering, clang_Cursor_getArgument(cursor, 0))
                          : lower_object(lowering, operands_of(lowering, cursor).items[0]));
    }
    for (unsigned i = first; i < count; i++) {
        CXType type = clang_getArgType(signature, i - first);
        CXCursor argument = argument_of(lowering, clang_Cursor_getArgument(cursor, i),
                                        clang_Cursor_getArgument(callee, i - first));
        add_operand(lowering, call,
                    is_reference_type(type)
                        ? lower_initial(lowering, argument, type_of(lowering->program, type), true)
                        : lower_value(lowering, argument));
    }
}

static struct expression *lower_unmodelled(struct lowering *lowering, CXCursor cursor,
                                           CXCursor callee, const char *what) {
    const char *name = qualified_name_of(lowering->program, callee);
    bool is_stream =
        strstr(name, "std::") == name && (strstr(name, "operator<<") || strstr(name, "operator>>"));
    struct expression *puzzle = make_remark(
        lowering, value_type_of(lowering, cursor), is_stream ? IMPURE_IO : UNKNOWN_CPP,
        arena_format(lowering->arena, "calls %s, %s", name, is_stream ? "on a stream" : what));
    for (int i = 0; i < clang_Cursor_getNumArguments(cursor); i++) {
        CXCursor argument = clang_Cursor_getArgument(cursor, (unsigned)i);
        if (argument.kind == CXCursor_CallExpr ||
            value_type_of(lowering, argument)->kind != DATA_OPAQUE) {
            add_operand(lowering, puzzle, lower_value(lowering, argument));
        }
    }
    return puzzle;
}

/* Why the analysis cannot follow this callee, or null. */
static const char *obstacle(struct lowering *lowering, CXCursor callee) {
    if (callee.kind == CXCursor_Constructor || callee.kind == CXCursor_Destructor) {
        return "a constructor or destructor";
    }
    if (clang_CXXMethod_isVirtual(callee)) {
        return "a virtual method";
    }
    const char *name = text_of(lowering->program, clang_getCursorSpelling(callee));
    bool is_method = callee.kind != CXCursor_FunctionDecl && !clang_CXXMethod_isStatic(callee);
    return is_in_system_header(callee) && (is_method || strstr(name, "operator") == name)
               ? "of a library's class"
               : NULL;
}

struct expression *lower_call(struct lowering *lowering, CXCursor cursor, bool *gives_address) {
    CXCursor callee = clang_getCursorReferenced(cursor);
    struct cursors operands = operands_of(lowering, cursor);
    struct expression *function = NULL;
    CXType signature = clang_getCanonicalType(clang_getCursorType(callee));
    /* For f(x)(y), libclang refers to f from both calls. */
    if (is_function_cursor(callee) &&
        (callee.kind != CXCursor_FunctionDecl || operands.count == 0 ||
         operands.items[0].kind != CXCursor_CallExpr ||
         clang_equalCursors(operands.items[0], clang_Cursor_getArgument(cursor, 0)))) {
        struct expression *trivial = callee.kind == CXCursor_FunctionDecl
                                         ? NULL
                                         : lower_trivial(lowering, cursor, callee, gives_address);
        const char *why = trivial ? NULL : obstacle(lowering, callee);
        if (trivial || why) {
            return trivial ? trivial : lower_unmodelled(lowering, cursor, callee, why);
        }
        function = make_function(lowering, callee);
    } else if (operands.count > 0) {
        function = lower_value(lowering, operands.items[0]);
        signature =
            clang_getPointeeType(clang_getCanonicalType(clang_getCursorType(operands.items[0])));
        callee = clang_getNullCursor();
    } else {
        return lower_puzzle(lowering, cursor, UNKNOWN_CPP, "makes an object");
    }
    CXType result = clang_getResultType(signature);
    *gives_address = is_reference_type(result);
    struct expression *call =
        make(lowering, FORM_CALL,
             *gives_address ? type_of(lowering->program, result) : value_type_of(lowering, cursor),
             function, NULL);
    add_arguments(lowering, call, cursor, callee, signature);
    return call;
}
