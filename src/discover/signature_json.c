/* The keys of a signature. */
#include "discover/signature_json.h"

#include "discover/record_json.h"
#include "optics/types.h"

enum {
    /* A reader copies values onto a stack, so their sizes must be sane. */
    MOST_VALUE_BYTES = 1 << 24,
    MOST_REGISTER_BYTES = 64
};

static const char *const language_names[] = {"c", "c++", "fortran"};
static const char *const class_names[CLASS_COUNT] = {"none",   "integer", "sse",
                                                     "sse_up", "x87",     "memory"};

static const struct slot value_slots[] = {
    {SLOT(struct value, name, "name", SLOT_TEXT), .is_required = true},
    {SLOT(struct value, spelling, "c_type", SLOT_TEXT)},
    {SLOT(struct value, primitive, "type", SLOT_CHOICE), SLOT_WORDS(type_names)},
    {SLOT(struct value, is_pointer, "pointer", SLOT_FLAG)},
    {SLOT(struct value, is_promoted, "promoted", SLOT_FLAG)},
    {SLOT(struct value, size, "size", SLOT_SIZE), .is_required = true},
    {SLOT(struct value, alignment, "alignment", SLOT_SIZE)},
    {SLOT(struct value, classes, "classes", SLOT_PAIR), SLOT_WORDS(class_names),
     .is_required = true},
    {0},
};

static const struct slot signature_slots[] = {
    {SLOT(struct signature, name, "name", SLOT_TEXT), .is_required = true},
    {SLOT(struct signature, symbol, "symbol", SLOT_TEXT)},
    {SLOT(struct signature, language, "language", SLOT_CHOICE), SLOT_WORDS(language_names),
     .is_required = true},
    {SLOT(struct signature, result, "result", SLOT_RECORD), .slots = value_slots,
     .is_required = true},
    {SLOT(struct signature, parameters, "parameters", SLOT_LIST), .slots = value_slots,
     SLOT_ITEMS(struct signature, parameter_count, struct value), .is_required = true},
    {SLOT(struct signature, is_variadic, "variadic", SLOT_FLAG)},
    {0},
};

void signature_to_json(struct json_writer *writer, const struct signature *signature) {
    struct signature named = *signature;
    named.result.name = RESULT_NAME;
    record_to_json(writer, json_add_object(writer, writer->root, SIGNATURE_KEY), signature_slots,
                   &named);
}

static bool check_value(const struct json *at, const struct value *value, struct error *error) {
    size_t most = value->classes[0] == CLASS_MEMORY ? MOST_VALUE_BYTES : MOST_REGISTER_BYTES;
    if (value->size > most) {
        return FAIL_JSON(at, error, "a value of these classes has at most %zu bytes", most);
    }
    return (value->alignment <= MOST_VALUE_BYTES &&
            (value->alignment & (value->alignment - 1)) == 0) ||
           FAIL_JSON(at, error, "the alignment must be a power of two, up to %d", MOST_VALUE_BYTES);
}

bool signature_from_json(struct arena *arena, const struct json *at, struct signature *signature,
                         struct error *error) {
    *signature = (struct signature){0};
    struct json result = json_member(at, "result");
    struct json parameters = json_member(at, "parameters");
    bool valid = record_from_json(arena, at, signature_slots, signature, error) &&
                 check_value(&result, &signature->result, error);
    for (struct json item = json_first(&parameters); valid && item.value; json_advance(&item)) {
        valid = check_value(&item, &signature->parameters[item.index], error);
    }
    return valid;
}
