/* Lowers expressions to their values. */
#include "discover/source/lower.h"

#include <string.h>

enum {
    MOST_DEPTH = 4000 /* of operators within operators, for the sake of the stack */
};

struct expression *lower_puzzle(struct lowering *lowering, CXCursor cursor, enum remark_kind kind,
                                const char *text) {
    struct expression *puzzle = make_remark(lowering, value_type_of(lowering, cursor), kind, text);
    struct cursors operands = operands_of(lowering, cursor);
    for (size_t i = 0; i < operands.count; i++) {
        add_operand(lowering, puzzle, lower_value(lowering, operands.items[i]));
    }
    return puzzle;
}

static struct expression *lower_constant(struct lowering *lowering, CXCursor cursor) {
    int64_t value = 0;
    const struct data_type *type = value_type_of(lowering, cursor);
    return data_is_integer(type) && constant_of(cursor, &value)
               ? make_constant(lowering, type, value)
               : make(lowering, FORM_OPAQUE, type, NULL, NULL);
}

static enum operation operation_of(enum CXBinaryOperatorKind kind) {
    static const enum operation operations[CXBinaryOperator_Comma + 1] = {
        [CXBinaryOperator_Mul] = OPERATION_MULTIPLY,
        [CXBinaryOperator_Div] = OPERATION_DIVIDE,
        [CXBinaryOperator_Rem] = OPERATION_REMAINDER,
        [CXBinaryOperator_Add] = OPERATION_ADD,
        [CXBinaryOperator_Sub] = OPERATION_SUBTRACT,
        [CXBinaryOperator_Shl] = OPERATION_SHIFT_LEFT,
        [CXBinaryOperator_Shr] = OPERATION_SHIFT_RIGHT,
        [CXBinaryOperator_LT] = OPERATION_LESS,
        [CXBinaryOperator_GT] = OPERATION_GREATER,
        [CXBinaryOperator_LE] = OPERATION_AT_MOST,
        [CXBinaryOperator_GE] = OPERATION_AT_LEAST,
        [CXBinaryOperator_EQ] = OPERATION_EQUAL,
        [CXBinaryOperator_NE] = OPERATION_UNEQUAL,
        [CXBinaryOperator_And] = OPERATION_BIT_AND,
        [CXBinaryOperator_Or] = OPERATION_BIT_OR,
        [CXBinaryOperator_MulAssign] = OPERATION_MULTIPLY,
        [CXBinaryOperator_DivAssign] = OPERATION_DIVIDE,
        [CXBinaryOperator_RemAssign] = OPERATION_REMAINDER,
        [CXBinaryOperator_AddAssign] = OPERATION_ADD,
        [CXBinaryOperator_SubAssign] = OPERATION_SUBTRACT,
        [CXBinaryOperator_ShlAssign] = OPERATION_SHIFT_LEFT,
        [CXBinaryOperator_ShrAssign] = OPERATION_SHIFT_RIGHT,
        [CXBinaryOperator_AndAssign] = OPERATION_BIT_AND,
        [CXBinaryOperator_OrAssign] = OPERATION_BIT_OR,
    };
    return kind <= CXBinaryOperator_Comma ? operations[kind] : OPERATION_OTHER;
}

static struct expression *make_binary(struct lowering *lowering, const struct data_type *type,
                                      enum operation operation, struct expression *left,
                                      struct expression *right) {
    if (!data_is_integer_or_pointer(left->type) || !data_is_integer_or_pointer(right->type)) {
        return make(lowering, FORM_OPAQUE, type, left, right);
    }
    bool left_points = left->type->kind == DATA_POINTER;
    if (operation <= OPERATION_SUBTRACT && left_points != (right->type->kind == DATA_POINTER)) {
        struct expression *pointer = left_points ? left : right;
        struct expression *count = left_points ? right : left;
        struct expression *offset = make(lowering, FORM_OFFSET, pointer->type, pointer, count);
        offset->operation = operation;
        return offset;
    }
    struct expression *made = make(lowering, FORM_BINARY, type, left, right);
    made->operation = operation;
    return made;
}

static struct expression *make_update(struct lowering *lowering, CXCursor target,
                                      enum operation operation, struct expression *value) {
    struct expression *address = lower_target(lowering, target);
    note_use(address, USE_WRITE);
    struct expression *update = make(lowering, FORM_UPDATE, address->type->target, address, value);
    update->operation = operation;
    return update;
}

static struct expression *lower_binary(struct lowering *lowering, CXCursor cursor,
                                       struct cursors operands) {
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(cursor);
    const struct data_type *type = value_type_of(lowering, cursor);
    if (kind == CXBinaryOperator_PtrMemD || kind == CXBinaryOperator_PtrMemI) {
        return lower_puzzle(lowering, cursor, UNKNOWN_CPP, "uses a pointer to a member");
    }
    struct expression *right = lower_value(lowering, operands.items[1]);
    if (kind == CXBinaryOperator_Assign) {
        return make_assignment(lowering, lower_target(lowering, operands.items[0]), right);
    }
    if (cursor.kind == CXCursor_CompoundAssignOperator) {
        return make_update(lowering, operands.items[0], operation_of(kind), right);
    }
    struct expression *left = lower_value(lowering, operands.items[0]);
    switch (kind) {
    case CXBinaryOperator_Comma:
        return make(lowering, FORM_SEQUENCE, right->type, left, right);
    case CXBinaryOperator_LAnd:
        return make(lowering, FORM_AND, type, left, right);
    case CXBinaryOperator_LOr:
        return make(lowering, FORM_OR, type, left, right);
    default:
        return make_binary(lowering, type, operation_of(kind), left, right);
    }
}

static struct expression *lower_unary(struct lowering *lowering, CXCursor cursor,
                                      CXCursor operand) {
    enum CXUnaryOperatorKind kind = clang_getCursorUnaryOperatorKind(cursor);
    const struct data_type *type = value_type_of(lowering, cursor);
    static const struct data_type step_type = {
        .kind = DATA_PRIMITIVE, .size = sizeof(int32_t), .primitive = PHASM_INT32};
    struct expression *made = NULL;
    switch (kind) {
    case CXUnaryOperator_PostInc:
    case CXUnaryOperator_PostDec:
    case CXUnaryOperator_PreInc:
    case CXUnaryOperator_PreDec:
        made = make_update(lowering, operand,
                           kind == CXUnaryOperator_PostInc || kind == CXUnaryOperator_PreInc
                               ? OPERATION_ADD
                               : OPERATION_SUBTRACT,
                           make_constant(lowering, &step_type, 1));
        made->is_postfix = kind == CXUnaryOperator_PostInc || kind == CXUnaryOperator_PostDec;
        return made;
    case CXUnaryOperator_AddrOf:
        made = lower_address(lowering, operand);
        return made->form == FORM_OFFSET ? make(lowering, FORM_FLAT, made->type, made, NULL) : made;
    case CXUnaryOperator_Deref:
        return make_load(lowering, lower_address(lowering, cursor));
    case CXUnaryOperator_Plus:
    case CXUnaryOperator_Extension:
        return lower_value(lowering, operand);
    case CXUnaryOperator_Minus:
        return make_binary(lowering, type, OPERATION_SUBTRACT, make_constant(lowering, type, 0),
                           lower_value(lowering, operand));
    case CXUnaryOperator_LNot:
        return make(lowering, FORM_NOT, type, lower_value(lowering, operand), NULL);
    default:
        return make(lowering, FORM_OPAQUE, type, lower_value(lowering, operand), NULL);
    }
}

/* A named integer that cannot change is worth no more than its value. */
static bool is_named_constant(CXCursor cursor) {
    CXCursor declaration = clang_getCursorReferenced(cursor);
    CXType type = clang_getCanonicalType(clang_getCursorType(declaration));
    int64_t value = 0;
    return declaration.kind == CXCursor_EnumConstantDecl ||
           (declaration.kind == CXCursor_VarDecl && clang_isConstQualifiedType(type) &&
            !clang_isVolatileQualifiedType(type) && constant_of(cursor, &value));
}

static bool is_argument_list(const struct data_type *type) {
    const char *spelling = type->kind == DATA_POINTER ? type->target->spelling : NULL;
    return spelling && strstr(spelling, "__va_list_tag");
}

/* Implicit conversions, and whatever else libclang has no name for. */
static struct expression *lower_unexposed(struct lowering *lowering, CXCursor cursor,
                                          struct cursors operands) {
    const struct data_type *type = value_type_of(lowering, cursor);
    if (operands.count == 1) {
        struct expression *value = lower_value(lowering, operands.items[0]);
        if (is_argument_list(value->type) && !is_argument_list(type)) {
            return make(lowering, FORM_OPAQUE, type, value, NULL);
        }
        return make_cast(lowering, type, value);
    }
    struct expression *constant = lower_constant(lowering, cursor);
    if (constant->form == FORM_CONSTANT || (operands.count == 0 && type->kind == DATA_PRIMITIVE)) {
        return constant;
    }
    return lower_puzzle(lowering, cursor, UNKNOWN_MEMORY,
                        "has an expression that phasm does not model, such as an atomic operation");
}

/* libclang does not say which branch of a _Generic is taken, but it has the type of the whole. */
static struct expression *lower_generic(struct lowering *lowering, CXCursor cursor,
                                        struct cursors operands) {
    const struct data_type *type = value_type_of(lowering, cursor);
    struct expression *chosen = NULL;
    for (size_t i = 1; i < operands.count; i++) {
        if (clang_equalTypes(clang_getCursorType(cursor), clang_getCursorType(operands.items[i]))) {
            struct expression *value = lower_value(lowering, operands.items[i]);
            struct expression *choice = make(lowering, FORM_CHOICE, type,
                                             make(lowering, FORM_OPAQUE, type, NULL, NULL), value);
            add_operand(lowering, choice, chosen);
            chosen = chosen ? choice : value;
        }
    }
    return chosen ? chosen : lower_puzzle(lowering, cursor, UNKNOWN_MEMORY, "has a _Generic");
}

static struct expression *lower_cpp(struct lowering *lowering, CXCursor cursor) {
    switch (cursor.kind) {
    case CXCursor_CXXThisExpr:
        return lower_this(lowering);
    case CXCursor_CXXThrowExpr:
        return lower_puzzle(lowering, cursor, IMPURE_EXIT, "throws an exception");
    case CXCursor_CXXNewExpr:
    case CXCursor_CXXDeleteExpr:
        return lower_puzzle(lowering, cursor, UNKNOWN_CPP, "uses new or delete");
    case CXCursor_LambdaExpr:
        return make_remark(lowering, value_type_of(lowering, cursor), UNKNOWN_CPP,
                           "makes a lambda");
    default:
        return lower_puzzle(
            lowering, cursor, UNKNOWN_CPP,
            arena_format(lowering->arena, "has a %s",
                         text_of(lowering->program, clang_getCursorKindSpelling(cursor.kind))));
    }
}

static struct expression *lower_by_kind(struct lowering *lowering, CXCursor cursor) {
    struct cursors operands = operands_of(lowering, cursor);
    const struct data_type *type = value_type_of(lowering, cursor);
    struct expression *made = NULL;
    bool gives_address = false;
    if (lacks_parts(cursor, operands.count)) {
        return lower_puzzle(lowering, cursor, UNKNOWN_PARSE_ERROR,
                            "has an expression that lacks a part");
    }
    switch (cursor.kind) {
    case CXCursor_IntegerLiteral:
    case CXCursor_FloatingLiteral:
    case CXCursor_ImaginaryLiteral:
    case CXCursor_CharacterLiteral:
    case CXCursor_CXXBoolLiteralExpr:
    case CXCursor_UnaryExpr:
        return lower_constant(lowering, cursor);
    case CXCursor_CXXNullPtrLiteralExpr:
    case CXCursor_GNUNullExpr:
        return make_constant(lowering, pointer_to(lowering->program, &void_type), 0);
    case CXCursor_DeclRefExpr:
    case CXCursor_MemberRefExpr:
        if (is_named_constant(cursor)) {
            return lower_constant(lowering, cursor);
        }
        /* fall through */
    case CXCursor_ArraySubscriptExpr:
    case CXCursor_StringLiteral:
    case CXCursor_CompoundLiteralExpr:
        return make_load(lowering, lower_address(lowering, cursor));
    case CXCursor_ParenExpr:
    case CXCursor_UnexposedExpr:
        return lower_unexposed(lowering, cursor, operands);
    case CXCursor_CStyleCastExpr:
    case CXCursor_CXXStaticCastExpr:
    case CXCursor_CXXConstCastExpr:
    case CXCursor_CXXReinterpretCastExpr:
    case CXCursor_CXXFunctionalCastExpr:
        return operands.count > 0
                   ? make_cast(lowering, type,
                               lower_value(lowering, operands.items[operands.count - 1]))
                   : make_constant(lowering, type, 0);
    case CXCursor_UnaryOperator:
        return lower_unary(lowering, cursor, operands.items[0]);
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        return lower_binary(lowering, cursor, operands);
    case CXCursor_ConditionalOperator:
        made = make(lowering, FORM_CHOICE, type, lower_value(lowering, operands.items[0]),
                    lower_value(lowering, operands.items[1]));
        add_operand(lowering, made, lower_value(lowering, operands.items[2]));
        return made;
    case CXCursor_CallExpr:
        made = lower_call(lowering, cursor, &gives_address);
        return gives_address ? make_load(lowering, made) : made;
    case CXCursor_InitListExpr:
        made =
            lower_list(lowering, cursor, type_of(lowering->program, clang_getCursorType(cursor)));
        return made->form == FORM_LIST ? make_load(lowering, make_temporary(lowering, made)) : made;
    case CXCursor_StmtExpr:
        return lower_block_value(lowering, children_of(lowering->program, cursor).items[0], type);
    case CXCursor_GenericSelectionExpr:
        return lower_generic(lowering, cursor, operands);
    default:
        return lower_cpp(lowering, cursor);
    }
}

struct expression *lower_value(struct lowering *lowering, CXCursor cursor) {
    if (lowering->depth >= MOST_DEPTH) {
        return make_remark(lowering, value_type_of(lowering, cursor), UNKNOWN_LIMIT,
                           "has an expression that is nested too deeply");
    }
    /* Finding where an operator starts takes as long as its left operand is deep. */
    const struct location outer = lowering->at;
    if (cursor.kind != CXCursor_BinaryOperator) {
        lowering->at = location_of(lowering->program, cursor);
    }
    lowering->depth++;
    struct expression *value = lower_by_kind(lowering, cursor);
    lowering->depth--;
    lowering->at = outer;
    return value;
}

struct expression *lower_initial(struct lowering *lowering, CXCursor cursor,
                                 const struct data_type *type, bool is_reference) {
    if (is_reference) {
        struct expression *address = lower_address(lowering, cursor);
        return make_cast(lowering, type, address);
    }
    if (cursor.kind == CXCursor_InitListExpr) {
        return lower_list(lowering, cursor, type);
    }
    if (type->kind == DATA_ARRAY) {
        /* A string, or the constructors of the elements. */
        return make(lowering, FORM_OPAQUE, type, lower_value(lowering, cursor), NULL);
    }
    return make_cast(lowering, type, lower_value(lowering, cursor));
}
