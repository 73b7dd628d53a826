/* Formats messages and delivers them. Takes no lock, so that it works after a fork. */
#include "base/log.h"

#include "base/settings.h"
#include "base/text.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define IS_SINGLE_THREADED __libc_single_threaded
#else
#define IS_SINGLE_THREADED false
#endif

#define PREFIX "phasm: "

/* Earlier sinks are kept, since another thread may be using one. */
struct sink {
    phasm_logger *logger;
    void *context;
    const struct sink *earlier;
};

static const struct sink *_Atomic current_sink;

void log_redirect(phasm_logger *logger, void *context) {
    struct sink *sink = malloc(sizeof *sink);
    if (sink) {
        *sink = (struct sink){logger, context, current_sink};
        while (!atomic_compare_exchange_weak(&current_sink, &sink->earlier, sink)) {
        }
    }
}

bool log_is_redirected(void) {
    const struct sink *sink = current_sink;
    return sink && sink->logger;
}

/* One write, so that lines do not mix. A closed pipe or a full log file must not kill the host. */
static void write_line(const char *line, size_t length) {
    sigset_t deadly;
    sigset_t previous;
    sigemptyset(&deadly);
    sigaddset(&deadly, SIGPIPE);
    sigaddset(&deadly, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &deadly, &previous);
    if (TEMP_FAILURE_RETRY(write(STDERR_FILENO, line, length)) < 0 &&
        (errno == EPIPE || errno == EFBIG)) {
        sigdelset(&deadly, errno == EPIPE ? SIGXFSZ : SIGPIPE);
        sigtimedwait(&deadly, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

static struct settings current_settings(void) {
    struct settings settings;
    struct error reported_elsewhere;
    settings_read(&settings, &reported_elsewhere);
    return settings;
}

static void deliver(phasm_log_level level, char *line) {
    size_t length = 0;
    for (; line[length]; length++) {
        if ((unsigned char)line[length] < ' ' || line[length] == '\x7f') {
            line[length] = '?';
        }
    }
    const struct sink *sink = current_sink;
    if (sink && sink->logger) {
        sink->logger(sink->context, level, line + strlen(PREFIX));
    } else {
        line[length] = '\n';
        write_line(line, length + 1);
    }
}

enum {
    LINE_BYTES = 1200
};

void log_message(phasm_log_level level, const char *format, ...) {
    int saved_errno = errno;
    if ((int)level <= current_settings().log_level) {
        char line[LINE_BYTES] = PREFIX;
        va_list arguments;
        va_start(arguments, format);
        locale_t previous = c_locale_enter();
        vsnprintf(line + strlen(PREFIX), sizeof line - strlen(PREFIX), format, arguments);
        c_locale_leave(previous);
        va_end(arguments);
        deliver(level, line);
    }
    errno = saved_errno;
}

/* Another thread may hold a stream for ever, as one that reads stdin does. */
void log_flush_host(void) {
    if (IS_SINGLE_THREADED) {
        fflush(NULL);
    } else if (ftrylockfile(stdout) == 0) {
        fflush(stdout);
        funlockfile(stdout);
    }
}

void log_fault(const char *subject, const struct error *error, const char *consequence) {
    int saved_errno = errno;
    struct settings settings = current_settings();
    if (settings.strict || settings.log_level >= PHASM_LOG_ERROR) {
        char line[LINE_BYTES];
        snprintf(line, sizeof line, PREFIX "%s%s%s. %s.", subject ? subject : "",
                 subject ? ": " : "", error->text,
                 settings.strict ? "Stopping, since PHASM_STRICT is set" : consequence);
        deliver(PHASM_LOG_ERROR, line);
    }
    if (settings.strict) {
        /* Not exit: the caller may hold locks, or be an exit handler itself. */
        log_flush_host();
        _exit(EXIT_FAILURE);
    }
    errno = saved_errno;
}
