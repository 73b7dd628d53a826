/* Formats errors, and keeps each thread's latest. */
#include "base/error.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A key rather than a thread-local array: libphasm's thread-local block must stay a few bytes, so
 * that the library can be loaded with dlopen. */
static pthread_key_t last_error_key;
static pthread_once_t last_error_once = PTHREAD_ONCE_INIT;
static bool last_error_usable;

static void create_key(void) {
    last_error_usable = pthread_key_create(&last_error_key, free) == 0;
}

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

void error_set_errno(struct error *error, const char *format, ...) {
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    append(error, ": ");
    append(error, strerror(cause));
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

phasm_result error_publish(const struct error *error) {
    pthread_once(&last_error_once, create_key);
    if (!last_error_usable) {
        return error->result;
    }
    char *previous = pthread_getspecific(last_error_key);
    char *copy = strdup(error->text);
    free(pthread_setspecific(last_error_key, copy) == 0 ? previous : copy);
    return error->result;
}

const char *phasm_last_error(void) {
    pthread_once(&last_error_once, create_key);
    const char *text = last_error_usable ? pthread_getspecific(last_error_key) : NULL;
    return text ? text : "";
}
