/* Makes the expressions and variables that lowered code consists of. */
#include "discover/source/lower.h"

const struct data_type void_type = {.kind = DATA_VOID, .spelling = "void"};

static bool is_inert(const struct expression *expression) {
    return expression->form == FORM_CONSTANT ||
           (expression->form == FORM_OPAQUE && expression->operand_count == 0);
}

/* Most of a numerical code is arithmetic on locals, which so vanishes. */
void add_operand(struct lowering *lowering, struct expression *whole, struct expression *operand) {
    if (operand && !(whole->form == FORM_OPAQUE && is_inert(operand))) {
        ARENA_APPEND(lowering->arena, whole->operands, whole->operand_count, operand);
    }
    /* What looks like a read there may be a reference, as in `stream >> setting`. */
    if (operand && whole->form == FORM_PUZZLE && operand->form == FORM_LOAD) {
        note_use(operand->operands[0], USE_ESCAPE);
    }
}

struct expression *make(struct lowering *lowering, enum form form, const struct data_type *type,
                        struct expression *first, struct expression *second) {
    struct expression *made = ARENA_NEW(lowering->arena, struct expression, 1);
    *made = (struct expression){.form = form, .type = type, .at = lowering->at};
    add_operand(lowering, made, first);
    add_operand(lowering, made, second);
    return made;
}

struct expression *make_constant(struct lowering *lowering, const struct data_type *type,
                                 int64_t value) {
    struct expression *made = make(lowering, FORM_CONSTANT, type, NULL, NULL);
    made->constant = value;
    return made;
}

struct expression *make_remark(struct lowering *lowering, const struct data_type *type,
                               enum remark_kind kind, const char *text) {
    struct expression *made = make(lowering, FORM_PUZZLE, type, NULL, NULL);
    made->remark = kind;
    made->text = text;
    return made;
}

static void add_mention(struct lowering *lowering, const struct mention **mentions,
                        struct expression *expression) {
    const struct mention mention = {lowering->function, expression, .next = *mentions};
    *mentions = expression->mention = arena_copy(lowering->arena, &mention, 1, sizeof mention);
}

struct expression *make_variable(struct lowering *lowering, struct variable *variable) {
    struct expression *made =
        make(lowering, FORM_VARIABLE, pointer_to(lowering->program, variable->type), NULL, NULL);
    made->variable = variable;
    add_mention(lowering, &variable->mentions, made);
    return made;
}

struct expression *make_function(struct lowering *lowering, CXCursor declaration) {
    const struct data_type *type = type_of(lowering->program, clang_getCursorType(declaration));
    struct expression *made =
        make(lowering, FORM_FUNCTION, pointer_to(lowering->program, type), NULL, NULL);
    made->function = program_function(lowering->program, lowering->unit, declaration);
    add_mention(lowering, &made->function->mentions, made);
    return made;
}

void note_use(struct expression *address, enum use use) {
    while (address->form == FORM_MEMBER || address->form == FORM_DECAY ||
           address->form == FORM_OFFSET || address->form == FORM_FLAT ||
           (address->form == FORM_CAST && address->operands[0]->type->kind == DATA_POINTER)) {
        address = address->operands[0];
    }
    if (address->form == FORM_VARIABLE) {
        address->use = use;
    }
}

static bool is_plain_local(const struct expression *address) {
    return address->form == FORM_VARIABLE && !address->variable->is_static &&
           address->variable->kind == ROOT_KIND_COUNT &&
           !data_is_followed(address->variable->type) &&
           address->variable->type->kind == DATA_PRIMITIVE;
}

struct expression *make_load(struct lowering *lowering, struct expression *address) {
    const struct data_type *type = address->type->target;
    if (type->kind == DATA_FUNCTION) {
        return address;
    }
    if (type->kind == DATA_ARRAY) {
        return make(lowering, FORM_DECAY, pointer_to(lowering->program, type->target), address,
                    NULL);
    }
    note_use(address, USE_READ);
    return make(lowering, is_plain_local(address) ? FORM_OPAQUE : FORM_LOAD, type,
                is_plain_local(address) ? NULL : address, NULL);
}

struct expression *make_assignment(struct lowering *lowering, struct expression *address,
                                   struct expression *value) {
    note_use(address, USE_WRITE);
    const struct data_type *type = address->type->target;
    return is_plain_local(address) ? make(lowering, FORM_OPAQUE, type, value, NULL)
                                   : make(lowering, FORM_ASSIGN, type, address, value);
}

struct expression *make_cast(struct lowering *lowering, const struct data_type *type,
                             struct expression *value) {
    const struct data_type *from = value->type;
    if (type->kind == DATA_POINTER && type->target->is_const) {
        note_use(value, USE_READ);
    }
    if (type == from || (type->kind == from->kind && type->kind != DATA_POINTER &&
                         type->primitive == from->primitive && data_matches(type, from))) {
        return value;
    }
    bool is_followed = (data_is_integer(type) || type->kind == DATA_POINTER) &&
                       (data_is_integer(from) || from->kind == DATA_POINTER);
    return make(lowering, is_followed ? FORM_CAST : FORM_OPAQUE, type, value, NULL);
}

struct variable *add_local(struct lowering *lowering, CXCursor declaration, const char *name,
                           const struct data_type *type) {
    struct variable *variable = ARENA_NEW(lowering->arena, struct variable, 1);
    struct body *body = lowering->body;
    *variable = (struct variable){.name = name,
                                  .type = type,
                                  .kind = ROOT_KIND_COUNT,
                                  .slot = body->local_count,
                                  .declared = lowering->at};
    ARENA_APPEND(lowering->arena, body->locals, body->local_count, variable);
    if (!clang_Cursor_isNull(declaration)) {
        variable->is_reference = is_reference_type(clang_getCursorType(declaration));
        variable->declared = location_of(lowering->program, declaration);
        memo_keep(lowering->arena, &lowering->locals, declaration.data[0], variable);
    }
    return variable;
}

struct variable *variable_of(struct lowering *lowering, CXCursor declaration) {
    struct variable *variable =
        (struct variable *)memo_find(&lowering->locals, declaration.data[0]);
    if (!variable && clang_Cursor_hasVarDeclGlobalStorage(declaration) == 1) {
        variable = program_static(lowering->program, lowering->unit, declaration);
        memo_keep(lowering->arena, &lowering->locals, declaration.data[0], variable);
    }
    return variable;
}

struct expression *make_temporary(struct lowering *lowering, struct expression *value) {
    if (!lowering->function) {
        return make(lowering, FORM_OPAQUE, pointer_to(lowering->program, value->type), value, NULL);
    }
    struct variable *local = add_local(lowering, clang_getNullCursor(), "a temporary", value->type);
    struct expression *address = make_variable(lowering, local);
    return make(lowering, FORM_SEQUENCE, address->type,
                make_assignment(lowering, make_variable(lowering, local), value), address);
}

struct cursors operands_of(struct lowering *lowering, CXCursor cursor) {
    struct cursors children = children_of(lowering->program, cursor);
    size_t kept = 0;
    for (size_t i = 0; i < children.count; i++) {
        if (clang_isExpression(children.items[i].kind)) {
            children.items[kept++] = children.items[i];
        }
    }
    return (struct cursors){children.items, kept};
}

const struct data_type *value_type_of(struct lowering *lowering, CXCursor cursor) {
    const struct data_type *type = type_of(lowering->program, clang_getCursorType(cursor));
    return type->kind == DATA_ARRAY      ? pointer_to(lowering->program, type->target)
           : type->kind == DATA_FUNCTION ? pointer_to(lowering->program, type)
                                         : type;
}

bool constant_of(CXCursor cursor, int64_t *value) {
    CXEvalResult result = clang_Cursor_Evaluate(cursor);
    bool is_integer = result && clang_EvalResult_getKind(result) == CXEval_Int;
    if (is_integer) {
        *value = clang_EvalResult_isUnsignedInt(result)
                     ? (int64_t)clang_EvalResult_getAsUnsigned(result)
                     : clang_EvalResult_getAsLongLong(result);
    }
    if (result) {
        clang_EvalResult_dispose(result);
    }
    return is_integer;
}
