/* Decodes instructions with Zydis. */
#include "agent/inspect/instruction.h"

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
