/* Follows pointers through single instructions. Wherever that could go wrong, a pointer is lost. */
#include "agent/inspect/pointers.h"

enum {
    WORD = 8,
    MOST_ACCESSES = 4096
};

static bool is_same(struct pointer one, struct pointer other) {
    return one.origins == other.origins && one.offset == other.offset &&
           one.varies == other.varies && one.variable == other.variable;
}

static struct pointer mixed(struct pointer one, struct pointer other) {
    struct pointer both = blurred(one.origins | other.origins);
    both.variable = one.variable ? one.variable : other.variable;
    return both;
}

static struct pointer either(struct pointer one, struct pointer other) {
    struct pointer both = mixed(one, other);
    one.variable = other.variable = both.variable;
    return !one.origins ? other : !other.origins || is_same(one, other) ? one : both;
}

static struct pointer advanced(struct pointer pointer, int64_t by) {
    pointer.offset += pointer.origins && !pointer.varies ? by : 0;
    return pointer;
}

static bool is_slot(struct pointer address) {
    return address.origins == FROM_STACK && !address.varies;
}

static struct slot *find_slot(struct pointers *state, int64_t at) {
    for (size_t i = 0; i < state->slot_count; i++) {
        if (state->slots[i].at == at) {
            return &state->slots[i];
        }
    }
    return NULL;
}

static void lose_slots(struct follower *follower, int64_t from, int64_t to) {
    for (size_t i = 0; i < follower->now.slot_count; i++) {
        const struct slot *slot = &follower->now.slots[i];
        follower->usage.lost |= slot->at >= from && slot->at < to ? slot->held.origins : 0;
    }
}

void pointers_lose(struct follower *follower, struct pointer pointer) {
    follower->usage.lost |= pointer.origins;
    if (pointer.origins & FROM_STACK) {
        bool is_local = is_slot(pointer) && pointer.offset < 0;
        lose_slots(follower, is_local ? pointer.offset : INT64_MIN, is_local ? 0 : INT64_MAX);
    }
}

void pointers_store(struct follower *follower, struct pointers *state, struct slot slot) {
    struct slot *known = find_slot(state, slot.at);
    if (known) {
        *known = slot;
    } else if ((slot.held.origins && state->slot_count < MOST_SLOTS) ||
               (slot.held.variable && state->slot_count < MOST_SLOTS / 2)) {
        state->slots[state->slot_count++] = slot;
    } else {
        pointers_lose(follower, slot.held);
    }
}

/* Two paths may reach the same bytes by different instructions, as with and without vectors. */
static bool join_made(const struct usage *usage, uint64_t *into, uint64_t now) {
    const uint64_t before = *into;
    *into &= now;
    for (uint64_t rest = before ^ now; rest != 0; rest &= rest - 1) {
        int i = __builtin_ctzll(rest);
        bool is_made = usage_covers(usage, before >> i & 1U ? now : before, usage->accesses[i]);
        *into |= (uint64_t)is_made << i;
    }
    return (before & ~*into) != 0;
}

bool pointers_join(struct follower *follower, struct pointers *into) {
    const struct pointers *now = &follower->now;
    bool changed = join_made(&follower->usage, &into->made.written, now->made.written);
    changed |= join_made(&follower->usage, &into->made.touched, now->made.touched);
    for (size_t i = 0; i < REGISTER_COUNT; i++) {
        struct pointer joined = either(into->registers[i], now->registers[i]);
        changed = changed || !is_same(joined, into->registers[i]);
        into->registers[i] = joined;
    }
    for (size_t i = 0; i < now->slot_count; i++) {
        struct slot slot = now->slots[i];
        const struct slot *known = find_slot(into, slot.at);
        struct pointer before = known ? known->held : (struct pointer){0};
        slot.held = either(before, slot.held);
        slot.may_be_argument = slot.may_be_argument || (known && known->may_be_argument);
        pointers_store(follower, into, slot);
        changed = changed || (find_slot(into, slot.at) && !is_same(before, slot.held));
    }
    return changed;
}

/* ---- Operands -------------------------------------------------------------------------------- */

/* Of the general register that it is all or a part of, or else at least REGISTER_COUNT. */
static unsigned register_index(ZydisRegister name) {
    return (unsigned)ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) -
           ZYDIS_REGISTER_RAX;
}

static struct pointer value_in(const struct follower *follower, ZydisRegister name) {
    unsigned index = register_index(name);
    return index < REGISTER_COUNT && ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_GPR64
               ? follower->now.registers[index]
               : (struct pointer){0};
}

static struct pointer address_of(struct follower *follower, const struct instruction *instruction,
                                 const ZydisDecodedOperand *operand) {
    struct pointer base = value_in(follower, operand->mem.base);
    bool repeats = instruction->decoded.meta.category == ZYDIS_CATEGORY_STRINGOP;
    if (operand->mem.segment == ZYDIS_REGISTER_FS && !base.variable) {
        base.variable = THREAD_VARIABLE;
    } else if (follower->named && operand->mem.disp.has_displacement) {
        base.variable = follower->named;
    }
    struct pointer index = value_in(follower, operand->mem.index);
    index.variable = operand->mem.scale > 1 ? NULL : index.variable;
    return operand->mem.index == ZYDIS_REGISTER_NONE && !repeats
               ? advanced(base, operand->mem.disp.value)
               : mixed(base, index);
}

static void note_access(struct follower *follower, struct pointer address, size_t size,
                        bool is_write) {
    struct usage *usage = &follower->usage;
    uint64_t origins = address.origins;
    if (address.variable && is_write) {
        names_add(follower->arena, &usage->written_globals, address.variable);
    }
    if (origins == 0 || origins == FROM_STACK) {
        return;
    }
    if ((origins & (origins - 1)) != 0 || usage->count == MOST_ACCESSES) {
        usage->lost |= origins;
        return;
    }
    struct access wanted = {.parameter = (size_t)__builtin_ctzll(origins),
                            .offset = address.offset,
                            .size = address.varies ? 0 : size};
    size_t index = usage->count;
    for (size_t i = 0; i < usage->count; i++) {
        const struct access *known = &usage->accesses[i];
        if (known->parameter == wanted.parameter && known->offset == wanted.offset &&
            known->size == wanted.size) {
            index = i;
        }
    }
    if (index == usage->count) {
        ARENA_APPEND(follower->arena, usage->accesses, usage->count, wanted);
    }
    struct certainty *made = &follower->now.made;
    usage->accesses[index].is_written |= is_write;
    usage->accesses[index].is_read |= !is_write && !usage_covers(usage, made->written, wanted);
    uint64_t bit = index < MOST_CERTAIN ? UINT64_C(1) << index : 0;
    made->touched |= bit;
    made->written |= is_write ? bit : 0;
}

static struct pointer read_operand(struct follower *follower, const struct instruction *instruction,
                                   const ZydisDecodedOperand *operand) {
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        return value_in(follower, operand->reg.value);
    }
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY) {
        return (struct pointer){.variable = follower->named_outright};
    }
    if (follower->looked_up) {
        return (struct pointer){.variable = follower->looked_up};
    }
    struct pointer address = address_of(follower, instruction, operand);
    size_t size = operand->size / WORD;
    note_access(follower, address, size, false);
    if (is_slot(address) && size == WORD) {
        const struct slot *slot = find_slot(&follower->now, address.offset);
        return slot ? slot->held : (struct pointer){0};
    }
    if (is_slot(address) && size > WORD) {
        lose_slots(follower, address.offset, address.offset + (int64_t)size);
    } else if ((address.origins & FROM_STACK) && size >= WORD &&
               follower->now.registers[RSP].varies) {
        lose_slots(follower, INT64_MIN, INT64_MAX);
    }
    /* What a global points to counts as a part of it, as with an allocatable array. */
    return (struct pointer){.variable = size == WORD ? address.variable : NULL};
}

static void write_operand(struct follower *follower, const struct instruction *instruction,
                          const ZydisDecodedOperand *operand, struct pointer value) {
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        unsigned index = register_index(operand->reg.value);
        if (index < REGISTER_COUNT) {
            follower->now.registers[index] =
                operand->size == WORD * WORD ? value : (struct pointer){.variable = value.variable};
        } else if (ZydisRegisterGetClass(operand->reg.value) != ZYDIS_REGCLASS_FLAGS) {
            pointers_lose(follower, value);
        }
        return;
    }
    struct pointer address = address_of(follower, instruction, operand);
    note_access(follower, address, operand->size / WORD, true);
    if (is_slot(address)) {
        pointers_store(
            follower, &follower->now,
            (struct slot){address.offset, value, operand->mem.base == ZYDIS_REGISTER_RSP});
    } else {
        pointers_lose(follower, value);
    }
}

/* ---- Instructions ---------------------------------------------------------------------------- */

static bool may_give_address(const struct instruction *instruction) {
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    return mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB ||
           mnemonic == ZYDIS_MNEMONIC_AND || mnemonic == ZYDIS_MNEMONIC_XCHG ||
           instruction->decoded.meta.category == ZYDIS_CATEGORY_CMOV;
}

/* Whatever it writes may be made of any pointer that it reads. */
static void step_generally(struct follower *follower, const struct instruction *instruction) {
    struct pointer made_of = {0};
    for (size_t i = 0; i < instruction->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        bool stays = operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                     (operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE);
        if ((operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) || stays) {
            made_of = mixed(made_of, read_operand(follower, instruction, operand));
        }
    }
    made_of.variable = may_give_address(instruction) ? made_of.variable : NULL;
    for (size_t i = 0; i < instruction->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
            write_operand(follower, instruction, operand, made_of);
        }
    }
}

static void push(struct follower *follower, struct pointer value) {
    struct pointer *stack = &follower->now.registers[RSP];
    *stack = advanced(*stack, -WORD);
    if (is_slot(*stack)) {
        pointers_store(follower, &follower->now, (struct slot){stack->offset, value, true});
    } else {
        pointers_lose(follower, value);
    }
}

static struct pointer pop(struct follower *follower) {
    struct pointer *stack = &follower->now.registers[RSP];
    struct slot *slot = is_slot(*stack) ? find_slot(&follower->now, stack->offset) : NULL;
    *stack = advanced(*stack, WORD);
    return slot ? slot->held : (struct pointer){0};
}

/* False unless it adds a constant, or clears a register. */
static bool step_arithmetic(struct follower *follower, const struct instruction *instruction) {
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    const ZydisDecodedOperand *target = &instruction->operands[0];
    const ZydisDecodedOperand *source = &instruction->operands[1];
    struct pointer result = {0};
    if (source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && mnemonic != ZYDIS_MNEMONIC_XOR &&
        !follower->named_outright) {
        result =
            advanced(read_operand(follower, instruction, target),
                     mnemonic == ZYDIS_MNEMONIC_ADD ? source->imm.value.s : -source->imm.value.s);
    } else if (mnemonic == ZYDIS_MNEMONIC_ADD || source->type != ZYDIS_OPERAND_TYPE_REGISTER ||
               target->type != ZYDIS_OPERAND_TYPE_REGISTER ||
               source->reg.value != target->reg.value) {
        return false;
    }
    write_operand(follower, instruction, target, result);
    return true;
}

void pointers_step(struct follower *follower, const struct instruction *instruction) {
    const ZydisDecodedOperand *first = &instruction->operands[0];
    const ZydisDecodedOperand *second = &instruction->operands[1];
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        break;
    case ZYDIS_MNEMONIC_MOV:
        write_operand(follower, instruction, first, read_operand(follower, instruction, second));
        break;
    case ZYDIS_MNEMONIC_LEA:
        write_operand(follower, instruction, first, address_of(follower, instruction, second));
        break;
    case ZYDIS_MNEMONIC_PUSH:
        push(follower, read_operand(follower, instruction, first));
        break;
    case ZYDIS_MNEMONIC_POP:
        write_operand(follower, instruction, first, pop(follower));
        break;
    case ZYDIS_MNEMONIC_LEAVE:
        follower->now.registers[RSP] = follower->now.registers[RBP];
        follower->now.registers[RBP] = pop(follower);
        break;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_XOR:
        if (!step_arithmetic(follower, instruction)) {
            step_generally(follower, instruction);
        }
        break;
    default:
        step_generally(follower, instruction);
    }
}
