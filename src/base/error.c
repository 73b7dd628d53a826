/* Formats errors. */
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(struct error *error, const char *text) {
    size_t used = strlen(error->text);
    size_t length = strnlen(text, sizeof error->text - used - 1);
    memcpy(error->text + used, text, length);
    error->text[used + length] = '\0';
}

void error_set(struct error *error, phasm_result result, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    error->result = result;
}

/* Of the causes that have one cure wherever they arise. */
static const char *cure_of(int cause) {
    return cause == ENOSPC || cause == EDQUOT ? "; free some space, or use another disk"
           : cause == EMFILE                  ? "; raise ulimit -n"
           : cause == EFBIG                   ? "; raise ulimit -f"
                                              : "";
}

void error_set_errno(struct error *error, const char *format, ...) {
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    append(error, ": ");
    append(error, strerror(cause));
    append(error, cure_of(cause));
    error->result = cause == ENOMEM ? PHASM_ERROR_MEMORY : PHASM_ERROR_FILE;
    errno = cause;
}

void error_prefix(struct error *error, const char *format, ...) {
    struct error inner = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    append(error, inner.text);
}
