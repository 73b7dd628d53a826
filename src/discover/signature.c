/* The System V convention for x86-64: section 3.2.3 of its processor supplement. */
#include "discover/signature.h"

#include "optics/types.h"

enum {
    WORD = 8,
    MOST_WORDS = 8, /* of a value that can go in registers, as one AVX-512 vector does */
    MOST_DEPTH = 64,
    INTEGER_REGISTERS = 6,
    VECTOR_REGISTERS = 8
};

static void join(enum value_class *word, enum value_class other) {
    if (*word == CLASS_NONE || *word == other) {
        *word = other;
    } else if (*word != CLASS_MEMORY && other != CLASS_MEMORY &&
               (*word == CLASS_INTEGER || other == CLASS_INTEGER)) {
        *word = CLASS_INTEGER;
    } else {
        *word = *word >= CLASS_X87 || other >= CLASS_X87 ? CLASS_MEMORY : CLASS_SSE;
    }
}

static void mark(enum value_class *words, size_t offset, size_t size, enum value_class first,
                 enum value_class rest) {
    for (size_t i = offset / WORD; i < MOST_WORDS && i * WORD < offset + size; i++) {
        join(&words[i], i == offset / WORD ? first : rest);
    }
}

static enum value_class class_of(phasm_type type) {
    return type_is_integer(type)                     ? CLASS_INTEGER
           : type_of_part(type) == PHASM_LONG_DOUBLE ? CLASS_X87
                                                     : CLASS_SSE;
}

/* False if some part's type is not known. */
static bool classify(const struct data_type *type, size_t offset, int depth,
                     enum value_class *words) {
    if (depth > MOST_DEPTH) {
        return false;
    }
    if (type->alignment > 0 && offset % type->alignment != 0) {
        words[0] = CLASS_MEMORY;
    }
    bool known = true;
    switch (type->kind) {
    case DATA_PRIMITIVE:
        mark(words, offset, type->size, class_of(type->primitive), class_of(type->primitive));
        return true;
    case DATA_POINTER:
        mark(words, offset, WORD, CLASS_INTEGER, CLASS_INTEGER);
        return true;
    case DATA_VECTOR:
        mark(words, offset, type->size, CLASS_SSE, CLASS_SSE_UP);
        return true;
    case DATA_ARRAY:
        for (size_t i = 0; known && i < type->count && i < (size_t)WORD * MOST_WORDS; i++) {
            known = classify(type->target, offset + i * type->target->size, depth + 1, words);
        }
        return known;
    case DATA_STRUCT:
    case DATA_UNION:
        for (size_t i = 0; known && i < type->member_count; i++) {
            const struct data_member *member = &type->members[i];
            if (member->bit_width > 0) {
                mark(words, offset + member->offset,
                     (member->bit_offset + member->bit_width + 7) / 8, CLASS_INTEGER,
                     CLASS_INTEGER);
            } else {
                known = classify(member->type, offset + member->offset, depth + 1, words);
            }
        }
        return known;
    default:
        return false;
    }
}

static bool needs_memory(const enum value_class *words, size_t count) {
    bool is_vector = words[0] == CLASS_SSE;
    for (size_t i = 0; i < count; i++) {
        if (words[i] == CLASS_MEMORY || (words[i] == CLASS_X87) != (words[0] == CLASS_X87)) {
            return true;
        }
        is_vector = is_vector && (i == 0 || words[i] == CLASS_SSE_UP);
    }
    return count > 2 && !is_vector;
}

static bool find_classes(const struct data_type *type, enum value_class classes[2]) {
    if (type->kind == DATA_PRIMITIVE && type->primitive == PHASM_COMPLEX_LONG_DOUBLE) {
        classes[0] = classes[1] = CLASS_X87;
        return true;
    }
    enum value_class words[MOST_WORDS] = {CLASS_NONE};
    bool is_large = type->size > (size_t)WORD * MOST_WORDS;
    if (!is_large && !classify(type, 0, 0, words)) {
        return false;
    }
    if (is_large || needs_memory(words, (type->size + WORD - 1) / WORD)) {
        classes[0] = CLASS_MEMORY;
        return true;
    }
    classes[0] = words[0];
    classes[1] = words[1] == CLASS_X87                               ? CLASS_NONE
                 : words[1] == CLASS_SSE_UP && words[0] != CLASS_SSE ? CLASS_SSE
                                                                     : words[1];
    return true;
}

static bool describe(struct arena *arena, const char *name, const struct data_type *type,
                     struct value *value) {
    *value = (struct value){
        .name = arena_string(arena, name),
        .spelling = arena_string(arena, type->spelling),
        .primitive = type->kind == DATA_PRIMITIVE ? type->primitive : 0,
        .is_pointer = type->kind == DATA_POINTER,
        .size = type->kind == DATA_VOID ? 0 : type->size,
        .alignment = type->alignment,
    };
    if (type->is_nontrivial) {
        value->classes[0] = CLASS_MEMORY;
        return true;
    }
    return type->kind == DATA_VOID || find_classes(type, value->classes);
}

bool signature_of(struct arena *arena, const struct prototype *prototype,
                  struct signature *signature, struct error *error) {
    struct value *parameters = ARENA_NEW(arena, struct value, prototype->parameter_count);
    *signature = (struct signature){
        .name = arena_string(arena, prototype->name),
        .symbol = arena_string(arena, prototype->symbol),
        .language = prototype->language,
        .parameters = parameters,
        .parameter_count = prototype->parameter_count,
        .is_variadic = prototype->is_variadic,
    };
    const char *unknown =
        describe(arena, RESULT_NAME, prototype->result, &signature->result) ? NULL : "the result";
    for (size_t i = 0; i < prototype->parameter_count; i++) {
        const struct prototype_parameter *parameter = &prototype->parameters[i];
        struct value *value = &parameters[i];
        if (!describe(arena, parameter->name, parameter->type, value)) {
            unknown = parameter->name;
        }
        value->is_promoted = prototype->is_old_style && value->primitive == PHASM_FLOAT;
        if (parameter->type->is_nontrivial) {
            value->is_pointer = true;
            value->size = value->alignment = WORD;
            value->classes[0] = CLASS_INTEGER;
        }
    }
    return !unknown || FAIL(error, PHASM_ERROR_BINDING,
                            "phasm cannot tell from the type of %.100s how it is passed", unknown);
}

struct registers_taken {
    unsigned integers;
    unsigned vectors;
};

/* A value goes in registers whole or not at all. */
static bool take_registers(const struct value *value, struct registers_taken *taken,
                           struct seat *seat) {
    struct registers_taken after = *taken;
    for (size_t i = 0; i < 2; i++) {
        if (value->classes[i] == CLASS_INTEGER) {
            seat->registers[i] = after.integers++;
        } else if (value->classes[i] == CLASS_SSE) {
            seat->registers[i] = after.vectors++;
        } else if (value->classes[i] >= CLASS_X87) {
            return false;
        }
    }
    if (after.integers > INTEGER_REGISTERS || after.vectors > VECTOR_REGISTERS) {
        return false;
    }
    *taken = after;
    return true;
}

static size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

struct seating signature_seat(struct arena *arena, const struct signature *signature) {
    struct seat *seats = ARENA_NEW(arena, struct seat, signature->parameter_count);
    struct seating seating = {.parameters = seats};
    seating.result.in_memory = signature->result.classes[0] == CLASS_MEMORY;
    take_registers(&signature->result, &(struct registers_taken){0}, &seating.result);

    struct registers_taken taken = {.integers = seating.result.in_memory ? 1 : 0};
    for (size_t i = 0; i < signature->parameter_count; i++) {
        const struct value *value = &signature->parameters[i];
        if (!take_registers(value, &taken, &seats[i])) {
            size_t alignment = value->alignment > WORD ? value->alignment : WORD;
            size_t offset = round_up(seating.stack_bytes, alignment);
            seats[i] = (struct seat){.in_memory = true, .offset = offset};
            seating.stack_bytes = offset + round_up(value->size, WORD);
        }
    }
    return seating;
}
