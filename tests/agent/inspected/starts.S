/* Functions of one long that start in every way that matters to the jump which replaces them. The
 * first group can be moved, and each of those returns 3 x + 1 for a positive x. */
#define FUNCTION(name) .globl name; .type name, @function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name
#define ANSWER lea 1(%rdi,%rdi,2), %rax; ret

    .text
FUNCTION(marked)
    endbr64
    ANSWER
END(marked)

FUNCTION(loads)
    mov one(%rip), %rax
    add %rdi, %rax
    lea (%rax,%rdi,2), %rax
    ret
END(loads)

/* The distance is not the last part of this instruction. */
FUNCTION(compares)
    cmpq $1, one(%rip)
    jne 1f
    ANSWER
1:  ud2
END(compares)

FUNCTION(takes_short_branch)
    test %edi, %edi
    jg 1f
    ud2
1:  ANSWER
END(takes_short_branch)

FUNCTION(passes_long_branch)
    test %edi, %edi
    jle 1f
    ANSWER
    .skip 200, 0x90
1:  ud2
END(passes_long_branch)

FUNCTION(jumps_short)
    jmp 1f
    .skip 8, 0xcc
1:  ANSWER
END(jumps_short)

FUNCTION(jumps_away)
    jmp through_c
END(jumps_away)

FUNCTION(calls)
    push %rbx
    .cfi_adjust_cfa_offset 8
    call through_c
    pop %rbx
    .cfi_adjust_cfa_offset -8
    ret
END(calls)

FUNCTION(calls_pointer)
    push %rbx
    .cfi_adjust_cfa_offset 8
    call *pointer(%rip)
    pop %rbx
    .cfi_adjust_cfa_offset -8
    ret
END(calls_pointer)

/* The constant's bytes spell a jump into the start. */
FUNCTION(seems_to_loop)
    mov $0xfdeb, %ecx
    ANSWER
END(seems_to_loop)

/* ---- Those that must be refused ---- */

FUNCTION(tiny)
    mov %rdi, %rax
    ret
END(tiny)

FUNCTION(tiny_marked)
    endbr64
    mov %rdi, %rax
    ret
END(tiny_marked)

FUNCTION(loops_into_start)
    xor %eax, %eax
1:  add %rdi, %rax
    dec %rdi
    jg 1b
    ret
END(loops_into_start)

FUNCTION(loops_to_start)
1:  sub $3, %rdi
    jg 1b
    ANSWER
END(loops_to_start)

FUNCTION(switches_into_start)
    xor %eax, %eax
2:  inc %rax
    lea table(%rip), %rdx
    and $1, %edi
    movslq (%rdx,%rdi,4), %rcx
    xor %edi, %edi
    add %rdx, %rcx
    jmp *%rcx
3:  ret
END(switches_into_start)
    .section .rodata
table:
    .long 3b - table, 2b - table
    .text

FUNCTION(entered_by_neighbour)
    inc %rdi
4:  ANSWER
END(entered_by_neighbour)

FUNCTION(neighbour)
    dec %rdi
    jmp 4b
END(neighbour)

FUNCTION(entered_from_afar)
    inc %rdi
5:  ANSWER
END(entered_from_afar)
    .skip 200, 0xcc

FUNCTION(stranger)
    jmp 5b
END(stranger)

FUNCTION(has_second_entry)
    inc %rdi
    .globl second_entry
    .type second_entry, @function
second_entry:
    ANSWER
END(has_second_entry)

FUNCTION(returns_into_start)
    push %rbx
    call *%rdi
    pop %rbx
    ret
END(returns_into_start)

FUNCTION(counts)
    mov %edi, %ecx
    jrcxz 1f
    inc %rdi
1:  ANSWER
END(counts)

FUNCTION(garbled)
    .byte 0x06, 0x06, 0x06, 0x06, 0x06, 0x06
END(garbled)

FUNCTION(sizeless)
    ANSWER
    .cfi_endproc

    .data
one:
    .quad 1
pointer:
    .quad through_c
    .section .note.GNU-stack, "", @progbits
