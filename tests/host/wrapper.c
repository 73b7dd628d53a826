/* The function as a C program wraps it. */
#include "wrapper.h"

#include "binding.h"

#define DEFINE(mode)                                                                               \
    static PHASM_SURROGATE(in_##mode, b) {                                                         \
        bind_function(b, "z");                                                                     \
    }
EACH_MODE(DEFINE)

#define LIST(mode) in_##mode,
static phasm_surrogate *(*const surrogates[])(void) = {EACH_MODE(LIST)};

void wrapper_call(struct call *call) {
    PHASM_CALL(surrogates[call->mode](), call->original(call), &call->x, &call->y, &call->z);
}

void wrapper_call_batch(struct call *calls, size_t count) {
    PHASM_CALL_BATCH(surrogates[calls->mode](), i, count, calls[i].original(&calls[i]), &calls[i].x,
                     &calls[i].y, &calls[i].z);
}
