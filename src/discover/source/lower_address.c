/* Lowers the expressions that name an object, to its address. */
#include "discover/source/lower.h"

#include <string.h>

static struct expression *lost_address(struct lowering *lowering, CXCursor cursor,
                                       enum remark_kind kind, const char *text) {
    struct expression *puzzle = lower_puzzle(lowering, cursor, kind, text);
    puzzle->type = pointer_to(lowering->program, puzzle->type);
    return puzzle;
}

struct expression *lower_this(struct lowering *lowering) {
    const struct prototype *prototype = &lowering->body->prototype;
    if (prototype->parameter_count == 0 || strcmp(prototype->parameters[0].name, "this") != 0) {
        return make_remark(lowering, pointer_to(lowering->program, &void_type), UNKNOWN_CPP,
                           "uses an object that it was not given");
    }
    return make_load(lowering, make_variable(lowering, lowering->body->locals[0]));
}

static struct expression *address_of_name(struct lowering *lowering, CXCursor cursor,
                                          CXCursor declaration) {
    if (is_function_cursor(declaration)) {
        return make_function(lowering, declaration);
    }
    if (declaration.kind == CXCursor_EnumConstantDecl) {
        return make_temporary(lowering, lower_value(lowering, cursor));
    }
    struct variable *variable = variable_of(lowering, declaration);
    if (!variable) {
        return lost_address(lowering, cursor, UNKNOWN_CPP, "uses a name that is no plain variable");
    }
    struct expression *address = make_variable(lowering, variable);
    if (variable->is_static) {
        memo_keep(lowering->arena, &lowering->program->lowered, cursor.data[1], variable);
        /* Each file may see a global as a type of its own, as those from f2c do a COMMON block. */
        const struct data_type *seen = type_of(lowering->program, clang_getCursorType(declaration));
        address->type = seen->size > 0 ? pointer_to(lowering->program, seen) : address->type;
    }
    return variable->is_reference ? make_load(lowering, address) : address;
}

/* The address of a member, by name, through any anonymous records. */
static struct expression *lower_member(struct lowering *lowering, struct expression *record,
                                       const char *name) {
    const struct data_type *type = record->type->target;
    for (size_t i = 0; i < type->member_count; i++) {
        const struct data_member *member = &type->members[i];
        if (member->name && strcmp(member->name, name) != 0) {
            continue;
        }
        struct expression *address =
            make(lowering, FORM_MEMBER, pointer_to(lowering->program, member->type), record, NULL);
        address->part = i;
        address = member->name ? address : lower_member(lowering, address, name);
        if (address) {
            return address;
        }
    }
    return NULL;
}

static struct expression *address_of_member(struct lowering *lowering, CXCursor cursor) {
    CXCursor field = clang_getCursorReferenced(cursor);
    if (field.kind != CXCursor_FieldDecl) {
        return address_of_name(lowering, cursor, field);
    }
    struct cursors operands = operands_of(lowering, cursor);
    struct expression *record = NULL;
    if (operands.count == 0) {
        record = lower_this(lowering);
    } else if (value_type_of(lowering, operands.items[0])->kind == DATA_POINTER) {
        record = lower_value(lowering, operands.items[0]);
    } else {
        record = lower_address(lowering, operands.items[0]);
    }
    /* libclang shows the step into an anonymous record only sometimes, and the next finds it. */
    if (clang_Cursor_isAnonymousRecordDecl(clang_getTypeDeclaration(clang_getCursorType(field)))) {
        return record;
    }
    const char *name = text_of(lowering->program, clang_getCursorSpelling(field));
    struct expression *address =
        record->type->kind == DATA_POINTER ? lower_member(lowering, record, name) : NULL;
    if (!address) {
        address = make_remark(
            lowering,
            pointer_to(lowering->program, type_of(lowering->program, clang_getCursorType(cursor))),
            UNKNOWN_CPP,
            arena_format(lowering->arena, "uses %s, a member of a derived or library class", name));
        add_operand(lowering, address, record);
    }
    return is_reference_type(clang_getCursorType(field)) && address->form == FORM_MEMBER
               ? make_load(lowering, address)
               : address;
}

static struct expression *address_of_element(struct lowering *lowering, CXCursor cursor,
                                             struct cursors operands) {
    struct expression *first = lower_value(lowering, operands.items[0]);
    struct expression *second = lower_value(lowering, operands.items[1]);
    if (first->type->kind == DATA_POINTER) {
        return make(lowering, FORM_OFFSET, first->type, first, second);
    }
    if (second->type->kind == DATA_POINTER) {
        return make(lowering, FORM_OFFSET, second->type, second, first);
    }
    return lost_address(lowering, cursor, UNKNOWN_CAST, "picks a lane of a vector");
}

/* An implicit conversion that adds const to an object, or takes its base class, is still it. */
static bool keeps_object(struct lowering *lowering, CXCursor outer, CXCursor inner) {
    const struct data_type *to = type_of(lowering->program, clang_getCursorType(outer));
    const struct data_type *from = type_of(lowering->program, clang_getCursorType(inner));
    return data_matches(to, from) || (to->kind != DATA_PRIMITIVE && to->kind != DATA_POINTER);
}

static struct expression *address_of_operation(struct lowering *lowering, CXCursor cursor,
                                               struct cursors operands) {
    if (cursor.kind == CXCursor_UnaryOperator) {
        enum CXUnaryOperatorKind kind = clang_getCursorUnaryOperatorKind(cursor);
        if (kind == CXUnaryOperator_Deref) {
            struct expression *pointer = lower_value(lowering, operands.items[0]);
            return pointer->type->kind == DATA_POINTER ? pointer : NULL;
        }
        if (kind == CXUnaryOperator_Extension) {
            return lower_address(lowering, operands.items[0]);
        }
        if (kind != CXUnaryOperator_PreInc && kind != CXUnaryOperator_PreDec) {
            return NULL;
        }
    } else if (clang_getCursorBinaryOperatorKind(cursor) == CXBinaryOperator_Comma) {
        struct expression *first = lower_value(lowering, operands.items[0]);
        struct expression *second = lower_address(lowering, operands.items[1]);
        return make(lowering, FORM_SEQUENCE, second->type, first, second);
    } else if (cursor.kind == CXCursor_BinaryOperator &&
               clang_getCursorBinaryOperatorKind(cursor) != CXBinaryOperator_Assign) {
        return NULL;
    }
    /* In C++ an assignment is the object assigned to. */
    struct expression *change = lower_value(lowering, cursor);
    struct expression *address = lower_address(lowering, operands.items[0]);
    return make(lowering, FORM_SEQUENCE, address->type, change, address);
}

/* Null if the expression names no object. */
static struct expression *address_if_any(struct lowering *lowering, CXCursor cursor) {
    struct cursors operands = operands_of(lowering, cursor);
    bool gives_address = false;
    struct expression *made = NULL;
    if (lacks_parts(cursor, operands.count)) {
        return lost_address(lowering, cursor, UNKNOWN_PARSE_ERROR,
                            "has an expression that lacks a part");
    }
    switch (cursor.kind) {
    case CXCursor_DeclRefExpr:
        return address_of_name(lowering, cursor, clang_getCursorReferenced(cursor));
    case CXCursor_MemberRefExpr:
        return address_of_member(lowering, cursor);
    case CXCursor_ArraySubscriptExpr:
        return address_of_element(lowering, cursor, operands);
    case CXCursor_StringLiteral:
        return make(
            lowering, FORM_LITERAL,
            pointer_to(lowering->program, type_of(lowering->program, clang_getCursorType(cursor))),
            NULL, NULL);
    case CXCursor_ParenExpr:
    case CXCursor_UnexposedExpr:
    case CXCursor_CStyleCastExpr:
    case CXCursor_CXXConstCastExpr:
    case CXCursor_CXXStaticCastExpr:
        return operands.count == 1 && keeps_object(lowering, cursor, operands.items[0])
                   ? lower_address(lowering, operands.items[0])
                   : NULL;
    case CXCursor_UnaryOperator:
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        return address_of_operation(lowering, cursor, operands);
    case CXCursor_ConditionalOperator:
        made = lower_address(lowering, operands.items[1]);
        made =
            make(lowering, FORM_CHOICE, made->type, lower_value(lowering, operands.items[0]), made);
        add_operand(lowering, made, lower_address(lowering, operands.items[2]));
        return made;
    case CXCursor_CompoundLiteralExpr:
        return make_temporary(lowering,
                              lower_initial(lowering, operands.items[operands.count - 1],
                                            type_of(lowering->program, clang_getCursorType(cursor)),
                                            false));
    case CXCursor_CallExpr:
        made = lower_call(lowering, cursor, &gives_address);
        return gives_address ? made : make_temporary(lowering, made);
    case CXCursor_CXXReinterpretCastExpr:
        return lost_address(lowering, cursor, UNKNOWN_CAST, "casts a reference");
    default:
        return NULL;
    }
}

static bool is_half_of_complex(CXCursor cursor) {
    enum CXUnaryOperatorKind kind = clang_getCursorUnaryOperatorKind(cursor);
    return kind == CXUnaryOperator_Real || kind == CXUnaryOperator_Imag;
}

struct expression *lower_target(struct lowering *lowering, CXCursor cursor) {
    struct cursors operands = operands_of(lowering, cursor);
    if (cursor.kind == CXCursor_ParenExpr && operands.count == 1) {
        return lower_target(lowering, operands.items[0]);
    }
    struct expression *address = is_half_of_complex(cursor) ? lower_address(lowering, cursor)
                                                            : address_if_any(lowering, cursor);
    return address ? address
                   : lost_address(lowering, cursor, UNKNOWN_MEMORY,
                                  "assigns to an expression that phasm does not model");
}

struct expression *lower_address(struct lowering *lowering, CXCursor cursor) {
    struct expression *address = address_if_any(lowering, cursor);
    if (address) {
        return address;
    }
    if (clang_getCursorUnaryOperatorKind(cursor) == CXUnaryOperator_Deref) {
        return lost_address(lowering, cursor, UNKNOWN_MEMORY, "follows what is no plain pointer");
    }
    if (!is_half_of_complex(cursor)) {
        return make_temporary(lowering, lower_value(lowering, cursor));
    }
    /* Half of a complex number is changed by reading and writing all of it. */
    address = lower_address(lowering, operands_of(lowering, cursor).items[0]);
    return make(lowering, FORM_SEQUENCE, address->type, make_load(lowering, address), address);
}
