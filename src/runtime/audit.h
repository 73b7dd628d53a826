/* Compares the model's answer with the original's, for an audit in infer mode and for every call in
 * validate mode. Audits switch a model off once they show that it breaks its promise. */
#ifndef PHASM_RUNTIME_AUDIT_H
#define PHASM_RUNTIME_AUDIT_H

#include "runtime/worker.h"

enum {
    AUDIT_TESTS = 3
};

/* The evidence against one model. Guarded by the surrogate's lock. */
struct audit {
    double evidence[AUDIT_TESTS];
    size_t calls;
    size_t failures;
};

/* Draws the wait until the next audit, and returns whether this call has one. */
bool audit_draw(struct worker *worker);

/* For each call that the model would answer. The waits are random, so that they cannot fall in step
 * with a mesh, and are seeded by the thread's first inputs, so that a run repeats. */
static inline bool audit_is_due(struct worker *worker) {
    return __builtin_expect(worker->audit_wait-- == 0, 0) && audit_draw(worker);
}

/* `row` holds a call's inputs and the original's outputs. Returns the counter that
 * the call ends in. */
int audit_call(struct worker *worker, phasm_mode mode, const char *row);

#endif
