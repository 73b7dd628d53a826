/* Messages: one line each, to stderr or the host's logger. They leave errno alone. */
#ifndef PHASM_BASE_LOG_H
#define PHASM_BASE_LOG_H

#include "base/error.h"

/* stderr gets "phasm: " in front. PHASM_LOG filters by level. */
PRINTF_LIKE(2) void log_message(phasm_log_level level, const char *format, ...);

/* Reports a set-up fault as "subject: cause. Consequence." Under PHASM_STRICT it ends the program
 * instead of the consequence. `subject` may be null. */
void log_fault(const char *subject, const struct error *error, const char *consequence);

/* Writes out the host's buffered output, as far as that cannot block. */
void log_flush_host(void);

/* What phasm_set_logger does. */
void log_redirect(phasm_logger *logger, void *context);

/* Whether the host has set a logger, so that a child process must not write to stderr itself. */
bool log_is_redirected(void);

#endif
