/* The thread that serves a console, and what becomes of it when the program forks or ends. */
#include "agent/console/session.h"

#include "base/environment.h"
#include "runtime/host.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    TICK_MILLISECONDS = 200,
    FOLDER_LINKS = 2 /* beside one for each folder in it */
};

static const struct control *control;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* of starting and stopping */
static pthread_t thread;
static struct session session;
static char **environment;    /* the thread's copy */
static _Atomic pid_t serving; /* the process that has the thread; 0 for none */

/* A program whose main thread has called pthread_exit ends with its last other thread. The main one
 * is still listed then, but has no executable. Opening a file here would take a descriptor that the
 * program may be counting on. */
static bool is_last_thread(void) {
    struct stat status;
    return stat("/proc/self/task", &status) == 0 && status.st_nlink <= FOLDER_LINKS + 2 &&
           readlink("/proc/self/exe", (char[1]){0}, 1) < 0 && errno == ENOENT;
}

static char *greet(bool is_busy) {
    bool has_surrogates = control->lock() != NULL;
    control->unlock();
    struct json_writer writer = {0};
    cJSON *root = json_add_object(&writer, NULL, NULL);
    json_add_string(&writer, root, "version", PHASM_VERSION);
    json_add_string(&writer, root, "program", program_invocation_short_name);
    json_add_bool(&writer, root, "has_surrogates", has_surrogates);
    json_add_bool(&writer, root, "busy", is_busy);
    return json_finish(&writer, false);
}

static void *serve(void *unused) {
    pthread_setname_np(pthread_self(), "phasm-console");
    gate_exempt_thread();
    environment_use(environment);
    control->use_environment(environment);
    locale_t locale = c_locale_enter();
    for (enum news news = NEWS_NONE; news != NEWS_SHUT;) {
        news = line_listen(TICK_MILLISECONDS, &session.packet);
        if (news == NEWS_PACKET) {
            session_serve(&session);
        } else if (news == NEWS_HANG_UP) {
            session_end(&session);
        } else if (news == NEWS_NONE && is_last_thread()) {
            line_shut();
        }
    }
    gate_release();
    line_close();
    c_locale_leave(locale);
    control->use_environment(NULL);
    environment_use(NULL);
    return unused;
}

static void after_fork_in_child(void) {
    int saved_errno = errno;
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    serving = 0;
    line_close();
    gate_start(control);
    errno = saved_errno;
}

/* The caller blocks signals, and the thread inherits that. */
static bool start_thread(struct error *error) {
    free((void *)environment);
    session = (struct session){.control = control};
    return ((environment = environment_copy()) || FAIL_MEMORY(error)) &&
           ((errno = pthread_create(&thread, NULL, serve, NULL)) == 0 ||
            FAIL_ERRNO(error, "cannot start the console's thread"));
}

static bool start(const struct settings *settings, struct error *error) {
    if (!line_open(settings, greet, error)) {
        return false;
    }
    if (settings->console == CONSOLE_PAUSED) {
        gate_order(&(struct order){.sampled = 1, .pauses = true, .unattended = true});
    }
    if (!start_thread(error)) {
        line_shut();
        line_close();
        gate_open();
        return false;
    }
    serving = getpid();
    return true;
}

/* True for the one caller that is to end the thread. A child of vfork or _Fork is none. */
static bool claim_thread(void) {
    return atomic_compare_exchange_strong(&serving, &(pid_t){getpid()}, 0);
}

static bool follow(const struct control *given, const struct settings *settings,
                   const struct watcher *_Atomic *watcher, struct error *error) {
    AWAY_FROM_HOST;
    WITHOUT_SIGNALS;
    pthread_mutex_lock(&lock);
    if (!control) {
        control = given;
        gate_start(control);
        pthread_atfork(NULL, NULL, after_fork_in_child);
        *watcher = &gate_watcher;
    }
    bool is_wanted = settings->console != CONSOLE_OFF;
    if (!is_wanted && claim_thread()) {
        line_shut();
        pthread_join(thread, NULL);
        gate_open();
    }
    bool followed = serving || !is_wanted || start(settings, error);
    pthread_mutex_unlock(&lock);
    return followed;
}

/* Before libphasm ends the run. It does not wait for the thread, which may be in any state. */
__attribute__((destructor)) static void end_serving(void) {
    if (claim_thread()) {
        AWAY_FROM_HOST;
        WITHOUT_SIGNALS;
        line_shut();
        gate_release();
        pthread_detach(thread);
    }
}

__attribute__((visibility("default")))
const struct agent_plugin phasm_agent_plugin = {PHASM_VERSION, follow};
