/* Checks the pointers that a call passes against the binding's locals. */
#ifndef PHASM_RUNTIME_CALLSITE_H
#define PHASM_RUNTIME_CALLSITE_H

#include "runtime/worker.h"

/* Reports the first mismatch. A match is remembered in the worker. */
bool callsite_check(struct worker *worker, const void *const *pointers, size_t count,
                    const unsigned char *types);

static inline bool callsite_is_known(const struct worker *worker, const void *const *pointers,
                                     size_t count, const unsigned char *types) {
    return count == worker->site.local_count && (pointers || count == 0) &&
           (!types || memcmp(types, worker->accepted_types, PHASM_CHECKED_POINTERS) == 0);
}

/* Aims the worker's site at the call. */
static inline enum fault callsite_enter(struct worker *worker, const void *const *pointers,
                                        size_t count, const unsigned char *types) {
    if (__builtin_expect(!callsite_is_known(worker, pointers, count, types), 0) &&
        !callsite_check(worker, pointers, count, types)) {
        return FAULT_BAD_CALL;
    }
    return site_aim(&worker->site, pointers);
}

#endif
