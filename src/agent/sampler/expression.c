/* A stack machine without jumps, so that every expression ends. */
#include "agent/sampler/expression.h"

#include <string.h>

enum operation {
    DEREFERENCE = 0x06,
    FIRST_CONSTANT = 0x08, /* unsigned and signed in turn, of 1, 2, 4 and 8 bytes */
    LAST_CONSTANT = 0x0f,
    CONSTANT_UNSIGNED = 0x10,
    CONSTANT_SIGNED = 0x11,
    DROP = 0x13,
    AND = 0x1a,
    MINUS = 0x1c,
    TIMES = 0x1e,
    PLUS = 0x22,
    PLUS_CONSTANT = 0x23,
    SHIFT_LEFT = 0x24,
    AT_LEAST = 0x2a,
    FIRST_LITERAL = 0x30,
    LAST_LITERAL = 0x4f,
    FIRST_REGISTER = 0x70 /* plus an offset */
};

enum {
    MOST_OPERANDS = 8
};

bool view_read(const struct frame_view *view, uint64_t address, uint64_t *word) {
    const struct address_range *range = &view->readable;
    if (address == 0 || address < range->low || address >= range->high ||
        range->high - address < sizeof *word) {
        return false;
    }
    memcpy(word, (const void *)address, sizeof *word);
    return true;
}

/* False if the operation is not one that only adds an operand. */
static bool fetch(unsigned operation, struct bytes *program, const struct frame_view *view,
                  uint64_t *value) {
    if (operation >= FIRST_LITERAL && operation <= LAST_LITERAL) {
        *value = operation - FIRST_LITERAL;
    } else if (operation >= FIRST_REGISTER && operation < FIRST_REGISTER + REGISTER_COUNT) {
        *value = view->registers[operation - FIRST_REGISTER] + bytes_signed(program);
    } else if (operation >= FIRST_CONSTANT && operation <= LAST_CONSTANT) {
        unsigned size = 1U << (operation - FIRST_CONSTANT) / 2;
        *value = operation % 2 ? bytes_fixed_signed(program, size) : bytes_fixed(program, size);
    } else if (operation == CONSTANT_UNSIGNED || operation == CONSTANT_SIGNED) {
        *value = bytes_leb128(program, operation == CONSTANT_SIGNED);
    } else {
        return false;
    }
    return true;
}

static bool combine(unsigned operation, uint64_t *left, uint64_t right) {
    switch (operation) {
    case AND:
        *left &= right;
        return true;
    case MINUS:
        *left -= right;
        return true;
    case TIMES:
        *left *= right;
        return true;
    case PLUS:
        *left += right;
        return true;
    case SHIFT_LEFT:
        *left = right < 64 ? *left << right : 0;
        return true;
    case AT_LEAST:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return operation == DROP;
    }
}

bool expression_evaluate(struct bytes program, const struct frame_view *view, uint64_t *value) {
    uint64_t operands[MOST_OPERANDS] = {*value};
    size_t top = 0;
    bool is_sound = true;
    while (is_sound && bytes_remain(&program)) {
        unsigned operation = (unsigned)bytes_fixed(&program, 1);
        if (operation == DEREFERENCE) {
            is_sound = view_read(view, operands[top], &operands[top]);
        } else if (operation == PLUS_CONSTANT) {
            operands[top] += bytes_unsigned(&program);
        } else if (top + 1 < MOST_OPERANDS &&
                   fetch(operation, &program, view, &operands[top + 1])) {
            top++;
        } else {
            is_sound = top > 0 && combine(operation, &operands[top - 1], operands[top]);
            top -= is_sound;
        }
    }
    *value = operands[top];
    return is_sound;
}
