/* One x86-64 instruction of a file. */
#ifndef PHASM_AGENT_INSPECT_INSTRUCTION_H
#define PHASM_AGENT_INSPECT_INSTRUCTION_H

#include "discover/binary/binary.h"

#include <Zydis/Zydis.h>

enum {
    OPCODE_CALL = 0xe8,
    OPCODE_JUMP = 0xe9,
    OPCODE_SHORT_JUMP = 0xeb,
    OPCODE_ESCAPE = 0x0f,
    OPCODE_SHORT_IF = 0x70, /* plus a condition */
    OPCODE_NEAR_IF = 0x80,  /* likewise, after OPCODE_ESCAPE */
    CONDITION_MASK = 0x0f
};

struct instruction {
    uint64_t address;
    uint64_t end;
    const unsigned char *bytes;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    bool is_direct_branch; /* a jump or call to `target` */
    bool is_rip_relative;  /* an operand is the memory at `target` */
    uint64_t target;
};

/* False if there is none at that address. */
bool instruction_at(struct binary *binary, uint64_t address, struct instruction *instruction);

/* A switch's table holds addresses, or in position-independent code distances from the table. */
struct jump_table {
    uint64_t address;
    bool is_relative;
};

/* The table that an instruction may be naming. Its address is 0 if there can be none. */
struct jump_table instruction_table(const struct instruction *instruction);

/* Where an entry leads, or 0 past the end of the file's bytes. */
uint64_t table_target(struct binary *binary, struct jump_table table, size_t index);

static inline bool instruction_is_call(const struct instruction *instruction) {
    return instruction->decoded.mnemonic == ZYDIS_MNEMONIC_CALL;
}

#endif
