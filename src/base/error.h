/* The one way to report a failure inside phasm: return false or null, and fill in an error. */
#ifndef PHASM_BASE_ERROR_H
#define PHASM_BASE_ERROR_H

#include <phasm/phasm.h>

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

struct error {
    phasm_result result;
    char text[768]; /* cause, then cure; no capital and no full stop, so that it can be framed */
};

PRINTF_LIKE(3) void error_set(struct error *error, phasm_result result, const char *format, ...);

/* As error_set, with ": " and the text of errno added. */
PRINTF_LIKE(2) void error_set_errno(struct error *error, const char *format, ...);

/* Puts context in front of the text. */
PRINTF_LIKE(2) void error_prefix(struct error *error, const char *format, ...);

/* These are false, so that a function can `return FAIL(...)`. */
#define FAIL(...) (error_set(__VA_ARGS__), false)
#define FAIL_ERRNO(...) (error_set_errno(__VA_ARGS__), false)
#define FAIL_WITHIN(...) (error_prefix(__VA_ARGS__), false)
#define FAIL_MEMORY(error) FAIL(error, PHASM_ERROR_MEMORY, "out of memory")

#endif
