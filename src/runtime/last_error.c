/* Keeps the text of each thread's latest failure. */
#include "runtime/last_error.h"

#include <pthread.h>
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
