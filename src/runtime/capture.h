/* Records calls: the inputs before the original runs, and the outputs after. */
#ifndef PHASM_RUNTIME_CAPTURE_H
#define PHASM_RUNTIME_CAPTURE_H

#include "runtime/recorder.h"

/* Both return a phasm_step. A call that needs capture_end has call->opaque[0] set. */
int capture_begin(phasm_call *call, phasm_surrogate *surrogate, const void *const *pointers,
                  size_t count, const unsigned char *types);
int capture_end(phasm_call *call);

#endif
