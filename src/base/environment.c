/* Takes no lock, so that it works after a fork. */
#include "base/environment.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static _Thread_local char **own_environment __attribute__((tls_model("initial-exec")));

char **environment_all(void) {
    return own_environment ? own_environment : environ;
}

void environment_use(char **environment) {
    own_environment = environment;
}

char **environment_copy(void) {
    size_t count = 0;
    size_t bytes = 0;
    while (environ && environ[count]) {
        bytes += strlen(environ[count++]) + 1;
    }
    char **copy = calloc((count + 1) * sizeof *copy + bytes, 1);
    char *next = copy ? (char *)(copy + count + 1) : NULL;
    for (size_t i = 0; copy && i < count; i++) {
        copy[i] = next;
        next = mempcpy(next, environ[i], strlen(environ[i]) + 1);
    }
    return copy;
}

const char *environment_value(const char *name) {
    if (!own_environment || getauxval(AT_SECURE)) {
        return text_unless_blank(secure_getenv(name));
    }
    size_t length = strlen(name);
    for (char **entry = own_environment; *entry; entry++) {
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=') {
            return text_unless_blank(*entry + length + 1);
        }
    }
    return NULL;
}
