/* Decodes instructions with Zydis. */
#include "agent/inspect/instruction.h"

#include <string.h>

bool instruction_at(struct binary *binary, uint64_t address, struct instruction *instruction) {
    size_t size = 0;
    ZydisDecoder decoder;
    ZydisDecodedInstruction *decoded = &instruction->decoded;
    instruction->bytes = binary_bytes(binary, address, &size);
    if (!instruction->bytes ||
        ZYAN_FAILED(ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64)) ||
        ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, instruction->bytes, size, decoded,
                                           instruction->operands))) {
        return false;
    }
    instruction->address = address;
    instruction->end = address + decoded->length;
    instruction->is_direct_branch = decoded->raw.imm[0].is_relative;
    instruction->is_rip_relative =
        (decoded->attributes & ZYDIS_ATTRIB_IS_RELATIVE) && !instruction->is_direct_branch;
    instruction->target =
        instruction->end + (uint64_t)(instruction->is_direct_branch ? decoded->raw.imm[0].value.s
                                                                    : decoded->raw.disp.value);
    return true;
}

struct jump_table instruction_table(const struct instruction *instruction) {
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    const ZydisDecodedOperand *last = &instruction->operands[mnemonic == ZYDIS_MNEMONIC_MOV];
    if (mnemonic == ZYDIS_MNEMONIC_LEA && instruction->is_rip_relative) {
        return (struct jump_table){instruction->target, true};
    }
    bool indexes = (mnemonic == ZYDIS_MNEMONIC_JMP || mnemonic == ZYDIS_MNEMONIC_MOV) &&
                   last->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                   last->mem.base == ZYDIS_REGISTER_NONE && last->mem.scale == sizeof(uint64_t);
    return (struct jump_table){indexes ? (uint64_t)last->mem.disp.value : 0, false};
}

uint64_t table_target(struct binary *binary, struct jump_table table, size_t index) {
    size_t width = table.is_relative ? sizeof(int32_t) : sizeof(uint64_t);
    size_t size = 0;
    const unsigned char *bytes = binary_bytes(binary, table.address + index * width, &size);
    if (table.address == 0 || size < width) {
        return 0;
    }
    int32_t distance = 0;
    uint64_t target = 0;
    memcpy(table.is_relative ? (void *)&distance : &target, bytes, width);
    return table.is_relative ? table.address + (uint64_t)(int64_t)distance : target;
}
