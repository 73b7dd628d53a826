/* Finds a function's entry in .eh_frame, and runs its program as far as an instruction. */
#include "agent/sampler/frame_rules.h"

#include <string.h>

enum pointer_encoding {
    ENCODING_SIZE = 0x07,
    ENCODING_LEB128 = 0x01,
    ENCODING_SIGNED = 0x08,
    ENCODING_RELATIVE = 0x10,
    ENCODING_OF_INDEX = 0x3b /* 4 signed bytes from the index's start: all that linkers write */
};

enum operation {
    NOTHING = 0x00,
    SET_LOCATION,
    ADVANCE_1,
    ADVANCE_2,
    ADVANCE_4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    IN_REGISTER,
    REMEMBER_STATE,
    RESTORE_STATE,
    BASE,
    BASE_REGISTER,
    BASE_OFFSET,
    BASE_EXPRESSION,
    EXPRESSION,
    OFFSET_SIGNED,
    BASE_SIGNED,
    BASE_OFFSET_SIGNED,
    VALUE_OFFSET,
    VALUE_OFFSET_SIGNED,
    VALUE_EXPRESSION,
    ARGUMENTS_SIZE = 0x2e,
    /* These three have an operand in their low bits. */
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
    SHORT_OPERAND = 0x3f
};

enum {
    MOST_REMEMBERED = 2 /* compilers nest none, and the handler's stack may be small */
};

/* What the entries of many functions share. */
struct common_entry {
    uint64_t code_unit;
    uint64_t data_unit;
    unsigned encoding;
    bool has_augmentation;
    bool is_signal_return;
    struct bytes program;
};

struct interpreter {
    struct common_entry common;
    uintptr_t location;
    struct frame_rules *rules;
    struct frame_rules first;
    struct frame_rules remembered[MOST_REMEMBERED];
    size_t remembered_count;
};

static uintptr_t read_pointer(struct bytes *bytes, unsigned encoding) {
    uintptr_t origin = encoding & ENCODING_RELATIVE ? (uintptr_t)bytes->at : 0;
    unsigned form = encoding & ENCODING_SIZE;
    bool is_signed = (encoding & ENCODING_SIGNED) != 0;
    if (form == ENCODING_LEB128) {
        return origin + bytes_leb128(bytes, is_signed);
    }
    unsigned size = form == 2 ? 2 : form == 3 ? 4 : 8;
    return origin + (is_signed ? bytes_fixed_signed(bytes, size) : bytes_fixed(bytes, size));
}

/* The rest of the object from an address on. Empty if the address is outside it. */
static struct bytes object_from(const struct dl_find_object *object, uintptr_t address) {
    uintptr_t end = (uintptr_t)object->dlfo_map_end;
    bool is_inside = address >= (uintptr_t)object->dlfo_map_start && address < end;
    return (struct bytes){(const uint8_t *)(is_inside ? address : end), (const uint8_t *)end};
}

static struct bytes record_at(const struct dl_find_object *object, uintptr_t address) {
    struct bytes rest = object_from(object, address);
    return bytes_take(&rest, bytes_fixed(&rest, 4));
}

/* The address of the last entry that starts at the instruction or before, or 0. */
static uintptr_t search_index(const struct dl_find_object *object, uintptr_t instruction) {
    uintptr_t start = (uintptr_t)object->dlfo_eh_frame;
    struct bytes index = object_from(object, start);
    struct bytes header = bytes_take(&index, 4);
    if (header.end - header.at != 4 || header.at[0] != 1 || header.at[3] != ENCODING_OF_INDEX) {
        return 0;
    }
    read_pointer(&index, header.at[1]);
    size_t high = read_pointer(&index, header.at[2]);
    uintptr_t found = 0;
    for (size_t low = 0; low < high;) {
        size_t middle = low + (high - low) / 2;
        struct bytes pair = index;
        bytes_take(&pair, 8 * middle);
        if (start + bytes_fixed_signed(&pair, 4) <= instruction) {
            found = start + bytes_fixed_signed(&pair, 4);
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

static bool read_common_entry(struct bytes record, struct common_entry *common) {
    bool is_common = bytes_fixed(&record, 4) == 0;
    uint64_t version = bytes_fixed(&record, 1);
    if (!is_common || !bytes_remain(&record)) {
        return false;
    }
    size_t length = strnlen((const char *)record.at, (size_t)(record.end - record.at));
    struct bytes letters = bytes_take(&record, length + 1);
    *common = (struct common_entry){.has_augmentation = bytes_fixed(&letters, 1) == 'z'};
    common->code_unit = bytes_unsigned(&record);
    common->data_unit = bytes_signed(&record);
    if ((version != 1 && version != 3) || bytes_unsigned(&record) != RETURN_ADDRESS) {
        return false;
    }
    struct bytes data = bytes_take(&record, common->has_augmentation ? bytes_unsigned(&record) : 0);
    while (bytes_remain(&letters)) {
        uint64_t letter = bytes_fixed(&letters, 1);
        unsigned encoding = letter == 'S' ? 0 : (unsigned)bytes_fixed(&data, 1);
        if (letter == 'R') {
            common->encoding = encoding;
        } else if (letter == 'P') {
            read_pointer(&data, encoding);
        }
        common->is_signal_return |= letter == 'S';
    }
    common->program = record;
    return true;
}

static bool change_register(struct interpreter *interpreter, unsigned operation, uint64_t target,
                            struct bytes *program) {
    uint64_t unit = interpreter->common.data_unit;
    struct rule rule = {.kind = RULE_SAME};
    switch (operation) {
    case OFFSET_EXTENDED:
    case OFFSET_SIGNED:
        rule.kind = RULE_AT_OFFSET;
        rule.number = unit * bytes_leb128(program, operation == OFFSET_SIGNED);
        break;
    case VALUE_OFFSET:
    case VALUE_OFFSET_SIGNED:
        rule.kind = RULE_IS_OFFSET;
        rule.number = unit * bytes_leb128(program, operation == VALUE_OFFSET_SIGNED);
        break;
    case EXPRESSION:
    case VALUE_EXPRESSION:
        rule.kind = operation == EXPRESSION ? RULE_AT_EXPRESSION : RULE_IS_EXPRESSION;
        rule.expression = bytes_block(program);
        break;
    case IN_REGISTER:
        rule.kind = RULE_IN_REGISTER;
        rule.number = bytes_unsigned(program);
        break;
    case RESTORE_EXTENDED:
        rule = interpreter->first.registers[target % REGISTER_COUNT];
        break;
    case UNDEFINED:
        rule.kind = RULE_UNDEFINED;
        break;
    case SAME_VALUE:
        break;
    default:
        return false;
    }
    if (target < REGISTER_COUNT) {
        interpreter->rules->registers[target] = rule;
    }
    return true;
}

static void change_base(struct interpreter *interpreter, unsigned operation,
                        struct bytes *program) {
    struct frame_rules *rules = interpreter->rules;
    if (operation == BASE || operation == BASE_SIGNED || operation == BASE_REGISTER) {
        rules->base_register = bytes_unsigned(program);
        rules->base_expression = (struct bytes){0};
    }
    if (operation == BASE || operation == BASE_OFFSET) {
        rules->base_offset = bytes_unsigned(program);
    } else if (operation == BASE_SIGNED || operation == BASE_OFFSET_SIGNED) {
        rules->base_offset = interpreter->common.data_unit * bytes_signed(program);
    } else if (operation == BASE_EXPRESSION) {
        rules->base_expression = bytes_block(program);
    }
}

static bool change_memory(struct interpreter *interpreter, unsigned operation) {
    size_t *count = &interpreter->remembered_count;
    if (operation == REMEMBER_STATE && *count < MOST_REMEMBERED) {
        interpreter->remembered[(*count)++] = *interpreter->rules;
        return true;
    }
    if (operation == RESTORE_STATE && *count > 0) {
        *interpreter->rules = interpreter->remembered[--*count];
        return true;
    }
    return false;
}

static bool step(struct interpreter *interpreter, struct bytes *program) {
    unsigned byte = (unsigned)bytes_fixed(program, 1);
    unsigned operand = byte & SHORT_OPERAND;
    uint64_t unit = interpreter->common.code_unit;
    switch (byte == operand ? byte : byte - operand) {
    case NOTHING:
        return true;
    case ARGUMENTS_SIZE:
        bytes_unsigned(program);
        return true;
    case ADVANCE:
        interpreter->location += unit * operand;
        return true;
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
        interpreter->location += unit * bytes_fixed(program, 1U << (byte - ADVANCE_1));
        return true;
    case SET_LOCATION:
        interpreter->location = read_pointer(program, interpreter->common.encoding);
        return true;
    case REMEMBER_STATE:
    case RESTORE_STATE:
        return change_memory(interpreter, byte);
    case BASE:
    case BASE_SIGNED:
    case BASE_REGISTER:
    case BASE_OFFSET:
    case BASE_OFFSET_SIGNED:
    case BASE_EXPRESSION:
        change_base(interpreter, byte, program);
        return true;
    case OFFSET:
        return change_register(interpreter, OFFSET_EXTENDED, operand, program);
    case RESTORE:
        return change_register(interpreter, RESTORE_EXTENDED, operand, program);
    default:
        return change_register(interpreter, byte, bytes_unsigned(program), program);
    }
}

static bool run(struct interpreter *interpreter, struct bytes program, uintptr_t instruction) {
    while (bytes_remain(&program) && interpreter->location <= instruction) {
        if (!step(interpreter, &program)) {
            return false;
        }
    }
    return true;
}

bool frame_rules_find(const struct dl_find_object *object, uintptr_t instruction,
                      struct frame_entry *entry) {
    struct bytes record = record_at(object, search_index(object, instruction));
    uintptr_t here = (uintptr_t)record.at;
    struct interpreter interpreter = {.rules = &entry->rules};
    struct common_entry *common = &interpreter.common;
    if (!read_common_entry(record_at(object, here - bytes_fixed(&record, 4)), common)) {
        return false;
    }
    *entry = (struct frame_entry){.function = read_pointer(&record, common->encoding),
                                  .is_signal_return = common->is_signal_return};
    uintptr_t size = read_pointer(&record, common->encoding & ENCODING_SIZE);
    if (common->has_augmentation) {
        bytes_block(&record);
    }
    interpreter.location = entry->function;
    if (instruction - entry->function >= size || !run(&interpreter, common->program, instruction)) {
        return false;
    }
    interpreter.first = entry->rules;
    return run(&interpreter, record, instruction);
}
