/* Compares the model's answer with the original's, for an audit in infer mode and for every call in
 * validate mode. Audits switch a model off once they show that it breaks its promise. */
#ifndef PHASM_RUNTIME_AUDIT_H
#define PHASM_RUNTIME_AUDIT_H

#include "runtime/worker.h"

#include <string.h>

enum {
    AUDIT_TESTS = 3,
    AUDIT_REMEMBERED = 16
};

/* The evidence against one model. Guarded by the surrogate's lock. */
struct audit {
    double evidence[AUDIT_TESTS];
    size_t calls;
    size_t failures;
    uint64_t failed_inputs[AUDIT_REMEMBERED]; /* hashes of the latest */
};

/* A call is audited if this is below its predictor's threshold. It depends on the inputs alone, so
 * a run's results do not depend on threads or on the order of its calls. */
static inline uint64_t audit_hash(const float *features, size_t count) {
    uint64_t hash = UINT64_C(0x2545f4914f6cdd1d);
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &features[i], sizeof bits);
        hash = (hash ^ bits) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return hash >> 1;
}

static inline uint64_t audit_threshold(double share) {
    return (uint64_t)(share * 0x1p63);
}

/* `row` holds a call's inputs and, if `complete`, the original's outputs. Returns the counter that
 * the call ends in. */
int audit_call(struct worker *worker, phasm_mode mode, const char *row, bool complete);

#endif
