/* The function as it was before phasm. */
#include "wrapper.h"

void wrapper_call(struct call *call) {
    call->original(call);
}

void wrapper_call_batch(struct call *calls, size_t count) {
    for (size_t i = 0; i < count; i++) {
        wrapper_call(&calls[i]);
    }
}
