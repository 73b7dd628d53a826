/* The code between a patched function and C. A caller that the compiler saw together with the
 * function may keep values in any register that the function leaves alone, and may not align the
 * stack. So a stub keeps every register, and assumes no alignment. For C and assembly. */
#ifndef PHASM_AGENT_STUB_H
#define PHASM_AGENT_STUB_H

#include "agent/registers.h"

#define DETOUR_RESUME 0
#define DETOUR_GATE 8
#define DETOUR_CALLS 16
#define DETOUR_HANDLE 24
#define DETOUR_STACK_BYTES 32
#define DETOUR_X87_RESULTS 40

#define STRIPE_BITS 8
#define STRIPE_BYTES_BITS 9

#ifndef __ASSEMBLER__

#include <stddef.h>
#include <stdint.h>
#include <unwind.h>

struct registers {
    _Alignas(VECTOR_BYTES) unsigned char bytes[REGISTERS_BYTES];
};

struct detour {
    const void *resume; /* runs the original */
    const void *gate;   /* 32 bits; while they are zero, calls go straight to the original */
    void *calls;        /* its count in the first stripe */
    /* Returns the registers to go back to the caller with, which may be the spare ones, or null to
     * go on to the original. `stack` is the first byte above the return address. */
    const struct registers *(*handle)(struct detour *detour, struct registers *registers,
                                      struct registers *spare, unsigned char *stack);
    size_t stack_bytes; /* of arguments */
    size_t x87_results;
};

struct stub {
    /* To be jumped to from a function's start, with a detour pushed. */
    void (*enter)(void);
    /* Calls the original with the registers `from` and a copy of the arguments on the stack, and
     * keeps what it leaves in `to`, which may be the same. Masks and the last 16 vectors, which
     * hold no argument or result, are left out. */
    void (*run)(const struct detour *detour, const struct registers *from, struct registers *to,
                const unsigned char *stack);
};

/* For each set of registers. Masks have 16 bits without AVX512BW. */
extern const struct stub stub_sse, stub_avx, stub_avx512f, stub_avx512bw;

static inline const struct stub *stub_for_processor(void) {
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx512bw")  ? &stub_avx512bw
           : __builtin_cpu_supports("avx512f") ? &stub_avx512f
           : __builtin_cpu_supports("avx")     ? &stub_avx
                                               : &stub_sse;
}

/* Mixed with a thread's address to choose its stripe, since forked processes have the same. */
extern uint64_t stub_salt;

/* The unwinder calls this when an exception passes a stub's `run`. A cleanup in C would bring
 * libgcc_s into the program, ahead of a newer one that the program may need. */
_Unwind_Reason_Code stub_personality(int version, _Unwind_Action actions);

#endif
#endif
