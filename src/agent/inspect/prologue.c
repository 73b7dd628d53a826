/* Rewrites the instructions that the jump overlaps, so that they can run at another address. */
#include "agent/inspect/instruction.h"
#include "agent/inspect/parts.h"

#include <string.h>

enum {
    DISPLACEMENT_BYTES = 4,
    MODRM_OPERATION_MASK = 0x38,
    MODRM_JUMP = 0x20 /* in those bits, turns an indirect call into a jump */
};

/* There is always room: at most five instructions move, four of which lie within four bytes, and
 * only the last can be a call. */
static void emit(struct patch_site *site, const unsigned char *bytes, size_t count) {
    memcpy(site->resume + site->resume_bytes, bytes, count);
    site->resume_bytes += count;
}

/* An instruction that ends with the distance to `target`. */
static void emit_relative(struct patch_site *site, const unsigned char *opcode, size_t count,
                          uint64_t target) {
    emit(site, opcode, count);
    size_t at = site->resume_bytes;
    site->resume_bytes += DISPLACEMENT_BYTES;
    site->fixups[site->fixup_count++] = (struct fixup){at, site->resume_bytes, target};
}

static void emit_jump(struct patch_site *site, uint64_t target) {
    emit_relative(site, (const unsigned char[]){OPCODE_JUMP}, 1, target);
}

static void emit_copy(struct patch_site *site, const struct instruction *instruction) {
    size_t start = site->resume_bytes;
    emit(site, instruction->bytes, instruction->decoded.length);
    if (instruction->is_rip_relative) {
        site->fixups[site->fixup_count++] = (struct fixup){
            start + instruction->decoded.raw.disp.offset, site->resume_bytes, instruction->target};
    }
}

/* The callee must return into the function itself, since an exception or a debugger could not
 * unwind through the moved code. So this pushes that address, keeping registers and flags. */
static void emit_call(struct patch_site *site, const struct instruction *call) {
    /* push %rax; push %rax; lea end(%rip), %rax */
    static const unsigned char load[] = {0x50, 0x50, 0x48, 0x8d, 0x05};
    /* mov %rax, 8(%rsp); pop %rax */
    static const unsigned char store[] = {0x48, 0x89, 0x44, 0x24, 0x08, 0x58};
    emit_relative(site, load, sizeof load, call->end);
    emit(site, store, sizeof store);
    if (call->is_direct_branch) {
        emit_jump(site, call->target);
        return;
    }
    unsigned char *modrm = site->resume + site->resume_bytes + call->decoded.raw.modrm.offset;
    emit_copy(site, call);
    *modrm = (unsigned char)((*modrm & ~MODRM_OPERATION_MASK) | MODRM_JUMP);
}

static bool is_conditional_jump(const ZydisDecodedInstruction *decoded) {
    return (decoded->opcode & ~CONDITION_MASK) ==
           (decoded->opcode_map == ZYDIS_OPCODE_MAP_0F ? OPCODE_NEAR_IF : OPCODE_SHORT_IF);
}

static bool emit_moved(struct patch_site *site, const struct instruction *instruction) {
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    const ZydisDecodedOperand *first = &instruction->operands[0];
    if (instruction->is_rip_relative && decoded->address_width != 64) {
        return false;
    }
    if (instruction_is_call(instruction)) {
        if (decoded->meta.branch_type != ZYDIS_BRANCH_TYPE_NEAR ||
            (first->type == ZYDIS_OPERAND_TYPE_MEMORY && first->mem.base == ZYDIS_REGISTER_RSP)) {
            return false;
        }
        emit_call(site, instruction);
    } else if (!instruction->is_direct_branch) {
        emit_copy(site, instruction);
    } else if (decoded->mnemonic == ZYDIS_MNEMONIC_JMP) {
        emit_jump(site, instruction->target);
    } else if (is_conditional_jump(decoded)) {
        unsigned char opcode[] = {
            OPCODE_ESCAPE, (unsigned char)(OPCODE_NEAR_IF | (decoded->opcode & CONDITION_MASK))};
        emit_relative(site, opcode, sizeof opcode, instruction->target);
    } else {
        return false;
    }
    return true;
}

static bool move_next(const struct subject *subject, struct patch_site *site, struct error *error) {
    struct instruction instruction;
    uint64_t address = site->address + site->moved_bytes;
    if (!instruction_at(subject->binary, address, &instruction) ||
        instruction.end > subject->symbol->address + subject->symbol->size) {
        return REFUSE(error, "%s does not start with instructions that phasm knows; " ROOM_CURE,
                      subject->name);
    }
    if (instruction_is_call(&instruction) && instruction.end < site->address + JUMP_BYTES) {
        return REFUSE(error,
                      "a call in %s returns into its first %d bytes, which the jump to phasm "
                      "takes; " ROOM_CURE,
                      subject->name, JUMP_BYTES);
    }
    if (!emit_moved(site, &instruction)) {
        return REFUSE(error, "%s starts with a %s instruction that cannot be moved; " ROOM_CURE,
                      subject->name, ZydisMnemonicGetString(instruction.decoded.mnemonic));
    }
    memcpy(site->original + site->moved_bytes, instruction.bytes, instruction.decoded.length);
    site->moved_bytes += instruction.decoded.length;
    return true;
}

bool move_prologue(const struct subject *subject, struct patch_site *site, struct error *error) {
    const struct binary_symbol *symbol = subject->symbol;
    if (symbol->size == 0) {
        return REFUSE(error,
                      "the symbol %s has no size, so phasm cannot tell where the function ends; "
                      "give it a .size directive, or replace its caller",
                      symbol->name);
    }
    struct instruction first;
    bool is_marked = instruction_at(subject->binary, symbol->address, &first) &&
                     first.decoded.mnemonic == ZYDIS_MNEMONIC_ENDBR64;
    *site = (struct patch_site){.address = is_marked ? first.end : symbol->address};
    if (site->address + JUMP_BYTES > symbol->address + symbol->size) {
        return REFUSE(error, "%s is too short to hold a jump of %d bytes; " ROOM_CURE,
                      subject->name, JUMP_BYTES);
    }
    while (site->moved_bytes < JUMP_BYTES) {
        if (!move_next(subject, site, error)) {
            return false;
        }
    }
    emit_jump(site, site->address + site->moved_bytes);
    return true;
}
