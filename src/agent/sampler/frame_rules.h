/* What .eh_frame says of one instruction: where its frame starts, and where the caller's registers
 * are. The format is that of DWARF 5, section 6.4, as the Linux Standard Base amends it. */
#ifndef PHASM_AGENT_SAMPLER_FRAME_RULES_H
#define PHASM_AGENT_SAMPLER_FRAME_RULES_H

#include "agent/sampler/bytes.h"

#include <dlfcn.h>

/* DWARF's numbers for x86-64. */
enum {
    STACK_POINTER = 7,
    RETURN_ADDRESS = 16,
    REGISTER_COUNT = 17
};

enum rule_kind {
    RULE_SAME,
    RULE_UNDEFINED,
    RULE_AT_OFFSET, /* from the start of the frame */
    RULE_IS_OFFSET,
    RULE_IN_REGISTER,
    RULE_AT_EXPRESSION,
    RULE_IS_EXPRESSION
};

struct rule {
    enum rule_kind kind;
    uint64_t number;
    struct bytes expression;
};

struct frame_rules {
    /* The frame starts at the expression, if there is one, or else at a register plus an offset. */
    struct bytes base_expression;
    uint64_t base_register;
    uint64_t base_offset;
    struct rule registers[REGISTER_COUNT];
};

struct frame_entry {
    uintptr_t function;
    bool is_signal_return; /* so that its caller was interrupted, and made no call */
    struct frame_rules rules;
};

/* False if the object has no entry for the instruction that can be understood. */
bool frame_rules_find(const struct dl_find_object *object, uintptr_t instruction,
                      struct frame_entry *entry);

#endif
