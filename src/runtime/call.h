/* The entry of a single call, for the rest of the runtime. */
#ifndef PHASM_RUNTIME_CALL_H
#define PHASM_RUNTIME_CALL_H

#include <phasm/phasm.h>

/* As phasm_call_begin, for a call that observe_from has readied. */
int call_begin(phasm_call *call, phasm_surrogate *surrogate, const void *const *pointers,
               size_t count, const unsigned char *types);

#endif
