/* Adapt mode is infer mode, but for what happens here when a call is refused or audited. */
#ifndef PHASM_RUNTIME_ADAPT_H
#define PHASM_RUNTIME_ADAPT_H

#include "runtime/worker.h"

static inline bool mode_answers(phasm_mode mode) {
    return mode == PHASM_MODE_INFER || mode == PHASM_MODE_ADAPT;
}

static inline bool adapt_is_on(const phasm_surrogate *surrogate) {
    return atomic_load_explicit(&surrogate->mode, memory_order_relaxed) == PHASM_MODE_ADAPT;
}

/* False when out of memory. The second accepts a surrogate that has no adaptation. */
bool adapt_init(phasm_surrogate *surrogate);
void adapt_free(phasm_surrogate *surrogate);

/* Null, or why the surrogate stays as it is even in adapt mode. */
const char *adapt_obstacle(const phasm_surrogate *surrogate);

/* Whether a call that ended in this counter is to be watched, and its row given to adapt_record. */
bool adapt_wants_row(struct worker *worker, int counter);
void adapt_record(struct worker *worker, const char *row);

/* Records an audited call, if it is wanted. */
void adapt_note_audit(struct worker *worker, const char *row, bool failed);

/* The share of calls to audit, given that of the settings. */
double adapt_audit_share(const phasm_surrogate *surrogate, double share);

/* Stops any trainer, and all adapting for good. */
void adapt_end(phasm_surrogate *surrogate);

/* Before the surrogate's lock is taken, and after it is released. */
void adapt_before_fork(phasm_surrogate *surrogate);
void adapt_after_fork(phasm_surrogate *surrogate, bool in_child);

#endif
