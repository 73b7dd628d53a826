/* Keeps phasm's work from showing in the host's errno and floating-point environment, and the
 * host's traps and rounding from showing in phasm's work. */
#ifndef PHASM_RUNTIME_HOST_H
#define PHASM_RUNTIME_HOST_H

#include "base/away.h"

#include <signal.h>
#include <stdint.h>

enum {
    CACHE_LINE = 64
}; /* what two threads write must not share one */

static inline void host_hold_signals(sigset_t *previous) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT};
    sigset_t held;
    sigfillset(&held);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        sigdelset(&held, faults[i]);
    }
    pthread_sigmask(SIG_BLOCK, &held, previous);
}

static inline void host_release_signals(const sigset_t *previous) {
    pthread_sigmask(SIG_SETMASK, previous, NULL);
}

/* From here to the end of the block, for code that takes a lock or allocates. A batch job's SIGTERM
 * handler often calls exit, and an interpreter's jumps away, with the lock held for ever. */
#define WITHOUT_SIGNALS                                                                            \
    sigset_t host_signals __attribute__((cleanup(host_release_signals)));                          \
    host_hold_signals(&host_signals)

/* For a call: only the state of float and double arithmetic, which takes a few cycles. */
#if defined(__x86_64__)

typedef uint32_t float_state;

enum {
    FLOAT_TRAP_MASKS = 0x1f80,
    FLOAT_ROUNDING = 0x6000
};

static inline float_state float_enter(void) {
    float_state saved;
    __asm__ volatile("stmxcsr %0" : "=m"(saved) : : "memory");
    if (__builtin_expect((saved & (FLOAT_TRAP_MASKS | FLOAT_ROUNDING)) != FLOAT_TRAP_MASKS, 0)) {
        float_state plain = FLOAT_TRAP_MASKS;
        __asm__ volatile("ldmxcsr %0" : : "m"(plain) : "memory");
    }
    return saved;
}

static inline void float_restore(float_state saved) {
    __asm__ volatile("ldmxcsr %0" : : "m"(saved) : "memory");
}

#elif defined(__aarch64__)

typedef struct {
    uint64_t control;
    uint64_t flags;
} float_state;

static inline float_state float_enter(void) {
    float_state saved;
    __asm__ volatile("mrs %0, fpcr\nmrs %1, fpsr"
                     : "=r"(saved.control), "=r"(saved.flags)
                     :
                     : "memory");
    if (saved.control) {
        __asm__ volatile("msr fpcr, xzr" : : : "memory");
    }
    return saved;
}

static inline void float_restore(float_state saved) {
    if (saved.control) {
        __asm__ volatile("msr fpcr, %0" : : "r"(saved.control) : "memory");
    }
    __asm__ volatile("msr fpsr, %0" : : "r"(saved.flags) : "memory");
}

#else

typedef fenv_t float_state;

static inline float_state float_enter(void) {
    float_state saved;
    fegetenv(&saved);
    fesetenv(FE_DFL_ENV);
    return saved;
}

static inline void float_restore(float_state saved) {
    fesetenv(&saved);
}

#endif

/* As float_enter, which on x86 lets a host's flushing of denormals stand. This does not. */
static inline float_state float_enter_default(void) {
    float_state saved = float_enter();
#if defined(__x86_64__)
    float_restore(FLOAT_TRAP_MASKS);
#endif
    return saved;
}

#endif
