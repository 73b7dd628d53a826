/* The registers that a call may clobber, as the stub lays them out. For C and assembly. */
#ifndef PHASM_AGENT_REGISTERS_H
#define PHASM_AGENT_REGISTERS_H

#define REGISTERS_INTEGERS 0 /* rdi, rsi, rdx, rcx, r8 and r9, as arguments take them */
#define REGISTERS_RDX 16
#define REGISTERS_RAX 48 /* then r10 and r11 */
#define REGISTERS_X87 96 /* st0 and st1, for a result alone */
#define REGISTERS_MASKS 128
#define REGISTERS_VECTORS 192
#define REGISTERS_BYTES 2240

#define X87_BYTES 16
#define VECTOR_BYTES 64

#endif
