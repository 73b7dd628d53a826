/* The only part of a host that knows of phasm: a surrogate for each mode, all of one function. Each
 * host is also built with unwrapped.c in its place, and without libphasm. */
#ifndef PHASM_TESTS_HOST_WRAPPER_H
#define PHASM_TESTS_HOST_WRAPPER_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define EACH_MODE(DO)                                                                              \
    DO(original) DO(capture) DO(train) DO(infer) DO(validate) DO(summary) DO(explore) DO(adapt)

struct call {
    double x, y, z;
    void (*original)(struct call *call);
    void (*within)(struct call *call); /* if set, the original runs this first */
    size_t mode;                       /* counted as in EACH_MODE */
    unsigned id;
    bool by_original;
    double found_in_z; /* by the original */
};

void wrapper_call(struct call *call);
void wrapper_call_batch(struct call *calls, size_t count);

#ifdef __cplusplus
}
#endif

#endif
