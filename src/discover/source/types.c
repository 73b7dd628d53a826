/* libclang's types as data types, and a function's prototype. */
#include "base/text.h"
#include "discover/source/program.h"

#include <string.h>

static size_t unless_negative(long long number) {
    return number > 0 ? (size_t)number : 0;
}

static phasm_type integer_of_size(size_t size, bool is_signed) {
    static const phasm_type types[][2] = {[1] = {PHASM_UINT8, PHASM_INT8},
                                          [2] = {PHASM_UINT16, PHASM_INT16},
                                          [4] = {PHASM_UINT32, PHASM_INT32},
                                          [8] = {PHASM_UINT64, PHASM_INT64}};
    return size < COUNT_OF(types) ? types[size][is_signed] : 0;
}

/* 0 if it is none. The type must be canonical. */
static phasm_type primitive_of(CXType type) {
    size_t size = unless_negative(clang_Type_getSizeOf(type));
    switch (type.kind) {
    case CXType_Bool:
        return PHASM_BOOL;
    case CXType_Float:
        return PHASM_FLOAT;
    case CXType_Double:
        return PHASM_DOUBLE;
    case CXType_LongDouble:
        return PHASM_LONG_DOUBLE;
    case CXType_Enum:
        return primitive_of(
            clang_getCanonicalType(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type))));
    case CXType_Complex: {
        phasm_type part = primitive_of(clang_getElementType(type));
        return part >= PHASM_FLOAT ? (phasm_type)(part - PHASM_FLOAT + PHASM_COMPLEX_FLOAT) : 0;
    }
    default:
        return type.kind >= CXType_Char_U && type.kind <= CXType_Int128
                   ? integer_of_size(size, type.kind >= CXType_Char_S)
                   : 0;
    }
}

bool is_reference_type(CXType type) {
    enum CXTypeKind kind = clang_getCanonicalType(type).kind;
    return kind == CXType_LValueReference || kind == CXType_RValueReference;
}

struct listing {
    struct program *program;
    struct data_member *members;
    size_t count;
};

static enum CXVisitorResult add_member(CXCursor field, CXClientData data) {
    struct listing *listing = data;
    struct program *program = listing->program;
    CXType type = clang_getCursorType(field);
    size_t bits = unless_negative(clang_Cursor_getOffsetOfField(field));
    const char *name = text_of(program, clang_getCursorSpelling(field));
    bool is_anonymous =
        !name[0] || clang_Cursor_isAnonymousRecordDecl(clang_getTypeDeclaration(type));
    bool is_bit_field = clang_Cursor_isBitField(field);
    const struct data_member member = {
        .name = is_anonymous ? NULL : name,
        .type = type_of(program, type),
        .offset = bits / 8,
        .bit_offset = bits % 8,
        .bit_width = is_bit_field ? (unsigned)clang_getFieldDeclBitWidth(field) : 0,
    };
    if (!is_bit_field || !is_anonymous) {
        ARENA_APPEND(program->arena, listing->members, listing->count, member);
    }
    return CXVisit_Continue;
}

/* libclang 19 does not tell where a base class lies. */
static void read_record(struct program *program, CXType record, struct data_type *type) {
    CXCursor declaration = clang_getTypeDeclaration(record);
    struct cursors children = children_of(program, declaration);
    bool has_base = false;
    for (size_t i = 0; i < children.count; i++) {
        CXCursor child = children.items[i];
        has_base |= child.kind == CXCursor_CXXBaseSpecifier;
        type->is_nontrivial |=
            clang_CXXMethod_isVirtual(child) ||
            ((child.kind == CXCursor_Destructor || clang_CXXConstructor_isCopyConstructor(child) ||
              clang_CXXConstructor_isMoveConstructor(child)) &&
             !clang_CXXMethod_isDefaulted(child));
    }
    bool is_library = clang_Location_isInSystemHeader(clang_getCursorLocation(declaration)) &&
                      !clang_isPODType(record);
    type->is_nontrivial |= is_library;
    if (type->size == 0 || has_base || is_library) {
        return;
    }
    type->kind = declaration.kind == CXCursor_UnionDecl ? DATA_UNION : DATA_STRUCT;
    struct listing listing = {.program = program};
    clang_Type_visitFields(record, add_member, &listing);
    type->members = listing.members;
    type->member_count = listing.count;
    for (size_t i = 0; i < listing.count; i++) {
        type->is_nontrivial |= listing.members[i].type->is_nontrivial;
    }
}

/* The type of what is pointed to or held, under the name that the source gives it if possible. */
static const struct data_type *inner_type(struct program *program, CXType type,
                                          CXType (*inner)(CXType)) {
    CXType written = inner(type);
    return type_of(program,
                   written.kind != CXType_Invalid ? written : inner(clang_getCanonicalType(type)));
}

static void read_parts(struct program *program, CXType written, struct data_type *type) {
    CXType canonical = clang_getCanonicalType(written);
    switch (canonical.kind) {
    case CXType_Void:
        type->kind = DATA_VOID;
        break;
    case CXType_Pointer:
    case CXType_LValueReference:
    case CXType_RValueReference:
        type->kind = DATA_POINTER;
        type->size = type->alignment = sizeof(void *);
        type->target = inner_type(program, written, clang_getPointeeType);
        break;
    case CXType_ConstantArray:
    case CXType_IncompleteArray:
    case CXType_VariableArray:
    case CXType_Vector:
    case CXType_ExtVector: {
        bool is_vector = canonical.kind == CXType_Vector || canonical.kind == CXType_ExtVector;
        type->kind = is_vector ? DATA_VECTOR : DATA_ARRAY;
        type->count = unless_negative(clang_getNumElements(canonical));
        type->target = inner_type(program, written, clang_getElementType);
        type->size = type->count * type->target->size;
        type->is_const |= type->target->is_const;
        break;
    }
    case CXType_FunctionProto:
    case CXType_FunctionNoProto:
        type->kind = DATA_FUNCTION;
        break;
    case CXType_Record:
        read_record(program, canonical, type);
        break;
    default:
        type->primitive = primitive_of(canonical);
        type->kind = type->primitive ? DATA_PRIMITIVE : DATA_OPAQUE;
        type->is_enum = canonical.kind == CXType_Enum;
    }
}

const struct data_type *type_of(struct program *program, CXType written) {
    static const struct data_type unknown = {.kind = DATA_OPAQUE};
    if (written.kind == CXType_Invalid) {
        return &unknown;
    }
    const struct data_type *known = memo_find(&program->types, written.data[0]);
    if (known) {
        return known;
    }
    CXType canonical = clang_getCanonicalType(written);
    const char *spelling = text_of(program, clang_getTypeSpelling(written));
    /* libclang crashes if asked for the size of such as <bound member function type>. */
    if (spelling[0] == '<') {
        return &unknown;
    }
    struct data_type *type = ARENA_NEW(program->arena, struct data_type, 1);
    memo_keep(program->arena, &program->types, written.data[0], type);
    *type = (struct data_type){
        .kind = DATA_OPAQUE,
        .spelling =
            strstr(spelling, "(unnamed") || strstr(spelling, "(anonymous") ? NULL : spelling,
        .size = unless_negative(clang_Type_getSizeOf(canonical)),
        .alignment = unless_negative(clang_Type_getAlignOf(canonical)),
        .is_const = clang_isConstQualifiedType(canonical),
    };
    read_parts(program, written, type);
    return type;
}

const struct data_type *pointer_to(struct program *program, const struct data_type *target) {
    const struct data_type pointer = {.kind = DATA_POINTER,
                                      .size = sizeof(void *),
                                      .alignment = sizeof(void *),
                                      .target = target};
    return arena_copy(program->arena, &pointer, 1, sizeof pointer);
}

static const char *pointer_spelling(struct arena *arena, const struct data_type *target) {
    const char *spelling = target->spelling;
    if (!spelling) {
        return NULL;
    }
    size_t head = strcspn(spelling, "[(");
    return spelling[head] ? arena_format(arena, "%.*s (*)%s", (int)head, spelling, spelling + head)
                          : arena_format(arena, "%s *", spelling);
}

/* As a parameter has it: an array or a function is a pointer. */
static const struct data_type *passed_type_of(struct program *program, CXType written) {
    const struct data_type *type = type_of(program, written);
    if (type->kind != DATA_ARRAY && type->kind != DATA_FUNCTION) {
        return type;
    }
    bool is_array = type->kind == DATA_ARRAY;
    struct data_type *target =
        arena_copy(program->arena, is_array ? type->target : type, 1, sizeof *type);
    /* libclang moves the const of an array's elements to the array. */
    if (type->is_const && !target->is_const) {
        target->is_const = true;
        target->spelling =
            target->spelling ? arena_format(program->arena, "const %s", target->spelling) : NULL;
    }
    struct data_type *pointer = (struct data_type *)pointer_to(program, target);
    pointer->spelling = pointer_spelling(program->arena, target);
    pointer->count = type->count;
    pointer->is_open_array = is_array && type->count == 0;
    return pointer;
}

/* A definition such as `f(x) float x; {...}` declares its parameters after their parenthesis. */
static bool is_old_style(CXCursor function) {
    if (clang_Cursor_getNumArguments(function) < 1 || !clang_isCursorDefinition(function)) {
        return false;
    }
    CXTranslationUnit parsed = clang_Cursor_getTranslationUnit(function);
    CXSourceRange range =
        clang_getRange(clang_getCursorLocation(function),
                       clang_getCursorLocation(clang_Cursor_getArgument(function, 0)));
    CXToken *tokens = NULL;
    unsigned count = 0;
    clang_tokenize(parsed, range, &tokens, &count);
    int depth = 0;
    bool is_closed = false;
    for (unsigned i = 0; i < count && !is_closed; i++) {
        CXString spelling = clang_getTokenSpelling(parsed, tokens[i]);
        char first = clang_getCString(spelling)[0];
        depth += first == '(';
        is_closed = first == ')' && --depth == 0;
        clang_disposeString(spelling);
    }
    clang_disposeTokens(parsed, tokens, count);
    return is_closed;
}

struct prototype prototype_of(struct program *program, CXCursor function) {
    struct prototype_parameter *parameters = NULL;
    size_t count = 0;
    if (function.kind != CXCursor_FunctionDecl && !clang_CXXMethod_isStatic(function)) {
        CXType class = clang_getCursorType(clang_getCursorSemanticParent(function));
        struct data_type *object =
            arena_copy(program->arena, type_of(program, class), 1, sizeof *object);
        object->is_const = clang_CXXMethod_isConst(function);
        struct data_type *pointer = (struct data_type *)pointer_to(program, object);
        pointer->spelling = pointer_spelling(program->arena, object);
        ARENA_APPEND(program->arena, parameters, count,
                     (struct prototype_parameter){"this", pointer});
    }
    for (int i = 0; i < clang_Cursor_getNumArguments(function); i++) {
        CXCursor argument = clang_Cursor_getArgument(function, (unsigned)i);
        const char *name = text_of(program, clang_getCursorSpelling(argument));
        const struct prototype_parameter parameter = {
            name[0] ? name : arena_format(program->arena, "arg%d", i + 1),
            passed_type_of(program, clang_getCursorType(argument))};
        ARENA_APPEND(program->arena, parameters, count, parameter);
    }
    const char *symbol = text_of(program, clang_Cursor_getMangling(function));
    return (struct prototype){
        .name = qualified_name_of(program, function),
        .symbol = symbol,
        .language = text_starts_with(symbol, "_Z") ? LANGUAGE_CPP : LANGUAGE_C,
        .result = type_of(program, clang_getCursorResultType(function)),
        .parameters = parameters,
        .parameter_count = count,
        .is_variadic = clang_Cursor_isVariadic(function),
        .is_old_style = is_old_style(function),
    };
}

bool data_is_signed(const struct data_type *type) {
    return type->primitive == integer_of_size(type->size, true);
}

static bool holds(const struct data_type *type, bool integers) {
    for (size_t i = 0; i < type->member_count; i++) {
        if (holds(type->members[i].type, integers)) {
            return true;
        }
    }
    return type->kind == DATA_POINTER || (integers && data_is_integer(type)) ||
           (type->kind == DATA_ARRAY && holds(type->target, integers));
}

bool data_holds_pointer(const struct data_type *type) {
    return holds(type, false);
}

bool data_is_followed(const struct data_type *type) {
    return holds(type, true);
}

bool data_matches(const struct data_type *one, const struct data_type *other) {
    if (one == other) {
        return true;
    }
    if (one->kind == DATA_ARRAY && other->kind == DATA_ARRAY) {
        return (one->count == other->count || one->count == 0 || other->count == 0) &&
               data_matches(one->target, other->target);
    }
    if (one->kind != other->kind || one->size != other->size ||
        one->member_count != other->member_count) {
        return false;
    }
    for (size_t i = 0; i < one->member_count; i++) {
        if (one->members[i].offset != other->members[i].offset ||
            !data_matches(one->members[i].type, other->members[i].type)) {
            return false;
        }
    }
    return one->primitive == other->primitive || (data_is_integer(one) && data_is_integer(other));
}
