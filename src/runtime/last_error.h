/* How a failure inside phasm reaches the caller of its API. */
#ifndef PHASM_RUNTIME_LAST_ERROR_H
#define PHASM_RUNTIME_LAST_ERROR_H

#include "base/error.h"

/* Makes this the thread's phasm_last_error, and returns its result. */
phasm_result error_publish(const struct error *error);

#endif
