/* Watches calls of the original: reads the inputs before it runs and the outputs after, and hands
 * the row on to be captured, summarised or compared with the model's answer. */
#ifndef PHASM_RUNTIME_OBSERVE_H
#define PHASM_RUNTIME_OBSERVE_H

#include "runtime/worker.h"

/* What the words of a phasm_call hold. */
enum {
    CALL_SURROGATE,
    CALL_FRAME,
    CALL_POINTERS,
    CALL_WORKER,
    CALL_DEPTH,
};

/* Comes before observe_begin. A call is taken for abandoned when another begins higher on the
 * stack, so one that begins deep inside phasm gives the `frame` at which the program came in. Else
 * 0. */
static inline void observe_from(phasm_call *call, uintptr_t frame) {
    call->opaque[CALL_SURROGATE] = NULL;
    call->opaque[CALL_FRAME] = (void *)frame;
}

/* Both return a phasm_step. `mode` says what becomes of the row; infer means an audit, and
 * adapt a fallback to be recorded. A call that
 * needs observe_end has call->opaque[0] set. */
int observe_begin(phasm_call *call, phasm_surrogate *surrogate, const void *const *pointers,
                  size_t count, const unsigned char *types, phasm_mode mode);
int observe_end(phasm_call *call);

/* Completes a row after the original has run. False if it did what no model can. `targets` is what
 * site_check_outputs gave before. */
bool observe_outputs(struct worker *worker, const void *const *pointers, uint64_t targets,
                     char *row);

/* Ends the calls under way beyond the first `depth`, which never returned. */
void observe_abandon(struct worker *worker, size_t depth);

#endif
