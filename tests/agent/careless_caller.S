/* It has its own loads and stores, so that a fault in the stub's cannot hide itself. */
#include "agent/registers.h"

#define LOW 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define HIGH 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31

.text
.macro move_one is_load, move, place, register
    .if \is_load
        \move \place(%rbx), %\register
    .else
        \move %\register, \place(%rbx)
    .endif
.endm

.macro move_each is_load, move, start, step, registers:vararg
    .set at, \start
    .irp register, \registers
        move_one \is_load, \move, at, \register
        .set at, at + \step
    .endr
.endm

.macro move_vectors is_load, move, kind, numbers:vararg
    .irp n, \numbers
        .set at, REGISTERS_VECTORS + 64 * \n
        move_one \is_load, \move, at, \kind\n
    .endr
.endm

.macro move_all is_load
    move_each \is_load, mov, 0, 8, rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11
    cmp $256, %r12d
    ja 2f
    je 1f
    move_vectors \is_load, movups, xmm, LOW
    jmp 3f
1:
    move_vectors \is_load, vmovups, ymm, LOW
    jmp 3f
2:
    move_vectors \is_load, vmovups, zmm, LOW
    move_vectors \is_load, vmovups, zmm, HIGH
    cmp $512, %r12d
    ja 5f
    move_each \is_load, kmovw, REGISTERS_MASKS, 8, k0,k1,k2,k3,k4,k5,k6,k7
    jmp 3f
5:
    move_each \is_load, kmovq, REGISTERS_MASKS, 8, k0,k1,k2,k3,k4,k5,k6,k7
3:
.endm

.globl call_carelessly, clobber_registers, add_one_to_rdi
call_carelessly:
    push %rbx
    push %r12
    push %r13
    push %r14
    mov (%rdi), %r13
    mov %rsi, %r14
    mov %rdx, %rbx
    mov %ecx, %r12d
    move_all 1
    call 4f
    move_all 0
    pop %r14
    pop %r13
    pop %r12
    pop %rbx
    ret
4:
    push %r14
    jmp *%r13

clobber_registers:
    push %rbx
    push %r12
    lea rubbish(%rip), %rbx
    mov %edi, %r12d
    move_all 1
    pop %r12
    pop %rbx
    ret

add_one_to_rdi:
    inc %rdi
    ret

rubbish:
    .fill REGISTERS_BYTES, 1, 0xee

.section .note.GNU-stack, "", @progbits
