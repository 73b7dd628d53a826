/* The stubs that stub.h declares. Plain moves keep the vector registers in a fraction of the time
 * that xsave takes, and lay them out where C can read the arguments. */
#include "agent/stub.h"

#define LOW 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define HIGH 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
#define MASKS 0, 1, 2, 3, 4, 5, 6, 7
#define VECTOR(n) (REGISTERS_VECTORS + VECTOR_BYTES * n)(%rbx)
#define UPPER_HALF(n) (REGISTERS_VECTORS + VECTOR_BYTES * n + 16)(%rbx)
#define MASK(n) (REGISTERS_MASKS + 8 * n)(%rbx)
#define INTEGER(n) (REGISTERS_INTEGERS + 8 * n)(%rbx)

/* These work on the registers at rbx. No argument or result is ever in AVX-512's further vectors and
 * masks, so the caller gets back its own, and the original needs none of them. */
.macro save_further_registers move_mask
    .irp n, HIGH
    vmovaps %zmm\n, VECTOR(\n)
    .endr
    .irp n, MASKS
    \move_mask %k\n, MASK(\n)
    .endr
.endm

.macro load_further_registers move_mask
    .irp n, HIGH
    vmovaps VECTOR(\n), %zmm\n
    .endr
    .irp n, MASKS
    \move_mask MASK(\n), %k\n
    .endr
.endm

.macro save_registers bits
    mov %rdi, INTEGER(0)
    mov %rsi, INTEGER(1)
    mov %rdx, INTEGER(2)
    mov %rcx, INTEGER(3)
    mov %r8, INTEGER(4)
    mov %r9, INTEGER(5)
    mov %rax, INTEGER(6)
    mov %r10, INTEGER(7)
    mov %r11, INTEGER(8)
.if \bits == 128
    .irp n, LOW
    movaps %xmm\n, VECTOR(\n)
    .endr
.elseif \bits == 256
    .irp n, LOW
    vmovaps %ymm\n, VECTOR(\n)
    .endr
    vzeroupper
.else
    .irp n, LOW
    vmovaps %zmm\n, VECTOR(\n)
    .endr
    vzeroupper
.endif
.endm

/* Loading a wide register, even with zeros, slows down a program's SSE code from then on. So the
 * first 16 are loaded wide only if one of them has more than 128 bits to hold. This spoils zmm16 and
 * k1. */
.macro load_registers bits
.if \bits == 128
    .irp n, LOW
    movaps VECTOR(\n), %xmm\n
    .endr
.else
  .if \bits == 256
    vxorps %xmm0, %xmm0, %xmm0
    .irp n, LOW
    vorps UPPER_HALF(\n), %xmm0, %xmm0
    .endr
    vptest %xmm0, %xmm0
  .else
    vpxorq %zmm16, %zmm16, %zmm16
    .irp n, LOW
    vporq VECTOR(\n), %zmm16, %zmm16
    .endr
    vptestmq %zmm16, %zmm16, %k1
    kmovw %k1, %eax
    test $0xfc, %al
  .endif
    jnz 8f
    vzeroupper
    .irp n, LOW
    vmovaps VECTOR(\n), %xmm\n
    .endr
    jmp 9f
8:
    .irp n, LOW
  .if \bits == 256
    vmovaps VECTOR(\n), %ymm\n
  .else
    vmovaps VECTOR(\n), %zmm\n
  .endif
    .endr
9:
.endif
    mov INTEGER(0), %rdi
    mov INTEGER(1), %rsi
    mov INTEGER(2), %rdx
    mov INTEGER(3), %rcx
    mov INTEGER(4), %r8
    mov INTEGER(5), %r9
    mov INTEGER(6), %rax
    mov INTEGER(7), %r10
    mov INTEGER(8), %r11
.endm

/* `above` is the bytes between the saved rbp and the frame's start. */
.macro open_frame above
    push %rbp
    .cfi_def_cfa_offset \above + 8
    .cfi_offset %rbp, -\above - 8
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    push %rbx
    .cfi_offset %rbx, -\above - 16
    push %r12
    .cfi_offset %r12, -\above - 24
.endm

.macro close_frame above
    mov -8(%rbp), %rbx
    mov -16(%rbp), %r12
    leave
    .cfi_def_cfa %rsp, \above
    .cfi_restore %rbx
    .cfi_restore %r12
    .cfi_restore %rbp
.endm

.macro define_enter name, bits, move_mask
    .p2align 6
    .type \name, @function
\name:
    .cfi_startproc
    .cfi_def_cfa_offset 16
    /* Count the call, with two registers that wait in the red zone. */
    mov %rax, -8(%rsp)
    mov %rcx, -16(%rsp)
    mov (%rsp), %rcx
    mov %fs:0, %rax
    add stub_salt(%rip), %rax
    imul golden_ratio(%rip), %rax
    shr $(64 - STRIPE_BITS), %rax
    shl $STRIPE_BYTES_BITS, %rax
    add DETOUR_CALLS(%rcx), %rax
    lock incq (%rax)
    mov DETOUR_GATE(%rcx), %rax
    cmpl $0, (%rax)
    mov -8(%rsp), %rax
    jne 1f
    mov DETOUR_RESUME(%rcx), %rcx
    mov %rcx, (%rsp)
    mov -16(%rsp), %rcx
    add $8, %rsp
    .cfi_def_cfa_offset 8
    jmp *-8(%rsp)

1:  .cfi_def_cfa_offset 16
    mov -16(%rsp), %rcx
    open_frame 16
    mov 8(%rbp), %r12
    and $-VECTOR_BYTES, %rsp
    sub $REGISTERS_BYTES, %rsp
    mov %rsp, %rbx
    save_registers \bits
.if \bits == 512
    save_further_registers \move_mask
.endif
    sub $REGISTERS_BYTES, %rsp
    mov %r12, %rdi
    mov %rbx, %rsi
    mov %rsp, %rdx
    lea 24(%rbp), %rcx
    call *DETOUR_HANDLE(%r12)

    /* The detour's slot comes to hold where to go: to the original, or zero for back. */
    mov DETOUR_RESUME(%r12), %rcx
    test %rax, %rax
    jz 3f
    mov %rax, %rbx
    xor %ecx, %ecx
    cmpq $1, DETOUR_X87_RESULTS(%r12)
    jb 3f
    je 2f
    fldt (REGISTERS_X87 + X87_BYTES)(%rbx)
2:  fldt REGISTERS_X87(%rbx)
3:  mov %rcx, 8(%rbp)
    load_registers \bits
.if \bits == 512
    lea REGISTERS_BYTES(%rsp), %rbx
    load_further_registers \move_mask
.endif
    close_frame 16
    add $8, %rsp
    .cfi_def_cfa_offset 8
    cmpq $0, -8(%rsp)
    jne 4f
    ret
4:  jmp *-8(%rsp)
    .cfi_endproc
    .size \name, . - \name
.endm

.macro define_run name, bits
    .p2align 6
    .type \name, @function
\name:
    .cfi_startproc
    .cfi_personality 0x1b, stub_personality /* as 32 bits relative to the place */
    open_frame 8
    push %rdx
    mov %rdi, %r12
    mov %rsi, %rbx
    /* The copy ends on the widest boundary that an argument can need. */
    mov DETOUR_STACK_BYTES(%r12), %rax
    sub %rax, %rsp
    and $-VECTOR_BYTES, %rsp
    add %rax, %rsp
    jmp 2f
1:  push (%rcx, %rax)
2:  sub $8, %rax
    jae 1b
    load_registers \bits
    call *DETOUR_RESUME(%r12)
    mov -24(%rbp), %rbx
    save_registers \bits
    cmpq $1, DETOUR_X87_RESULTS(%r12)
    jb 3f
    fstpt REGISTERS_X87(%rbx)
    je 3f
    fstpt (REGISTERS_X87 + X87_BYTES)(%rbx)
3:  close_frame 8
    ret
    .cfi_endproc
    .size \name, . - \name
.endm

.macro define_stub name, bits, move_mask=none
    .text
    define_enter \name\()_enter, \bits, \move_mask
    define_run \name\()_run, \bits
    .section .data.rel.ro, "aw"
    .p2align 3
    .globl \name
    .hidden \name
\name:
    .quad \name\()_enter, \name\()_run
.endm

    .hidden stub_personality
    define_stub stub_sse, 128
    define_stub stub_avx, 256
    define_stub stub_avx512f, 512, kmovw
    define_stub stub_avx512bw, 512, kmovq

    .section .rodata
    .p2align 3
golden_ratio:
    .quad 0x9e3779b97f4a7c15

    .bss
    .p2align 3
    .globl stub_salt
    .hidden stub_salt
stub_salt:
    .zero 8

    .section .note.GNU-stack, "", @progbits
