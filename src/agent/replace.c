/* Looks for the wanted functions among the loaded files, and follows them as files come and go.
 * Of several files that define a function, the first that was loaded has it replaced. */
#include "agent/replace.h"

#include "agent/contact.h"
#include "agent/hook.h"
#include "agent/loader.h"
#include "base/clock.h"
#include "base/environment.h"
#include "base/log.h"
#include "base/settings.h"
#include "runtime/host.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOADER_WAIT_SECONDS 1e-3

struct function {
    bool is_wanted;    /* in libraries that are loaded later */
    bool is_underway;  /* in replace_further */
    struct hook *hook; /* or null */
    struct kept_surrogate kept;
};

static struct board *board;
static bool is_watching;

/* The loader's lock comes before this one, so that nothing here may call the loader. While the
 * loader is watched and consistent, holding it keeps every file loaded. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct function functions[MOST_FUNCTIONS];
static struct objects searched;

/* Asks about each file that is not among `known`. The reply is that about the last. */
static enum inspection search(struct exchange *exchange, const struct objects *loaded,
                              const struct objects *known, struct hook **hook) {
    struct request *request = &exchange->request;
    size_t number = request->function;
    request->kind = REQUEST_INSPECT;
    for (const struct object *object = loaded->items; object < loaded->items + loaded->count;
         object++) {
        request->is_program = !object->name[0];
        if (objects_have(known, object) || !object_path(object, request->object) ||
            contact_ask(exchange) == INSPECTION_ABSENT) {
            continue;
        }
        *hook = exchange->reply.outcome == INSPECTION_READY
                    ? hook_new(object, exchange->reply.number, &board->calls[0][number],
                               &functions[number].kept, &exchange->reply.error)
                    : NULL;
        return *hook ? INSPECTION_READY : INSPECTION_REFUSED;
    }
    return INSPECTION_ABSENT;
}

static bool has_other_threads(void) {
    const nlink_t links_with_one = 3;
    struct stat status;
    return stat("/proc/self/task", &status) == 0 && status.st_nlink > links_with_one;
}

/* The libraries' constructors run before the agent's, and a thread of theirs may be in the
 * function. Most are idle pools, so that it is not worth a refusal if they cannot be held still. */
static bool write_at_start(struct hook *hook, struct error *error) {
    return hook_prepare(hook, error) &&
           ((has_other_threads() && patch_write_while_running(&hook->patch, error)) ||
            hook_write(hook, error));
}

/* In the files that have come since the last search. No code is running yet in one from dlopen. */
static enum inspection replace_in_new(size_t number, const struct objects *loaded, bool at_start,
                                      struct error *error) {
    struct exchange *exchange = calloc(1, sizeof *exchange);
    if (!exchange) {
        (void)FAIL_MEMORY(error);
        return INSPECTION_REFUSED;
    }
    exchange->request.function = number;
    struct hook *hook = NULL;
    enum inspection outcome = search(exchange, loaded, &searched, &hook);
    *error = exchange->reply.error;
    free(exchange);
    if (hook && !(at_start ? write_at_start(hook, error) : hook_write(hook, error))) {
        hook_free(hook);
        return INSPECTION_REFUSED;
    }
    if (hook) {
        functions[number].hook = hook;
        board->replaced[number] = true;
    }
    return outcome;
}

static void refuse_later(size_t number, const struct error *error) {
    struct settings settings;
    struct error reported_already;
    settings_read(&settings, &reported_already);
    contact_refuse(number, error, settings.strict);
    if (settings.strict) {
        log_flush_host();
        _exit(EXIT_FAILURE);
    }
}

static void follow_objects(struct objects loaded) {
    for (size_t number = 0; number < MOST_FUNCTIONS; number++) {
        struct function *function = &functions[number];
        struct hook *hook = function->hook;
        if (hook && !objects_have(&loaded, &hook->object)) {
            function->hook = NULL;
            hook_free(hook);
        }
        struct error error;
        if (function->is_wanted && !function->hook &&
            replace_in_new(number, &loaded, false, &error) == INSPECTION_REFUSED) {
            refuse_later(number, &error);
        }
    }
    struct object *earlier = searched.items;
    searched = loaded;
    free(earlier);
}

static void on_loader_change(void) {
    WITHOUT_SIGNALS;
    pthread_mutex_lock(&lock);
    struct objects loaded = {0};
    struct error error;
    if (loader_is_consistent() && objects_list(&loaded, &error)) {
        follow_objects(loaded);
    } else {
        free(loaded.items);
    }
    pthread_mutex_unlock(&lock);
}

/* A step of a script need not have the function, even the last, which a shell becomes. The program
 * itself must, unless it can load a library or start another. */
static bool is_last_chance(size_t number, const struct objects *loaded) {
    bool is_last = !board->has_begun && !board->replaced[number];
    for (size_t i = 0; is_last && i < loaded->count; i++) {
        is_last = !object_may_bring_code(&loaded->items[i]);
    }
    return is_last;
}

/* Returns whether any is yet to be found. A refusal ends the process, before the program begins;
 * but not once the function is replaced elsewhere, since this may be a tool that the run needs. */
static bool replace_named(void) {
    struct objects loaded;
    struct error error;
    bool is_listed = objects_list(&loaded, &error);
    bool is_missing[MOST_FUNCTIONS] = {0};
    bool is_refused = false;
    for (size_t number = 0; number < board->function_count; number++) {
        functions[number].is_wanted = true;
        enum inspection outcome =
            is_listed ? replace_in_new(number, &loaded, true, &error) : INSPECTION_REFUSED;
        is_missing[number] = outcome == INSPECTION_ABSENT;
        if (outcome == INSPECTION_REFUSED && board->replaced[number]) {
            refuse_later(number, &error);
        } else if (outcome == INSPECTION_REFUSED ||
                   (is_missing[number] && is_last_chance(number, &loaded))) {
            contact_refuse(number, &error, true);
            is_refused = true;
        }
    }
    if (is_refused) {
        _exit(EXIT_FAILURE);
    }
    searched = loaded;
    bool misses_any = false;
    for (size_t number = 0; number < board->function_count; number++) {
        misses_any |= is_missing[number];
        if (is_missing[number] && !board->has_begun && !board->replaced[number]) {
            contact_await(number);
        }
    }
    return misses_any;
}

static void season_counts(void) {
    stub_salt = (uint64_t)getpid();
}

/* A fork cannot wait for the lock: it goes on to take the runtime's, whose holder may be loading
 * libtorch, and so need this one. Nothing is freed until it is out of reach, so the child is safe.
 */
static void after_fork_in_child(void) {
    season_counts();
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

void replace_start(void) {
    if (!(board = contact_open())) {
        return;
    }
    if (getppid() != board->supervisor) {
        board->has_begun = true;
    }
    season_counts();
    pthread_atfork(NULL, NULL, after_fork_in_child);
    bool is_missing = replace_named();
    struct error error;
    is_watching = (is_missing || environment_value(CONSOLE_VARIABLE)) &&
                  loader_watch(on_loader_change, &error);
    if (is_missing && !is_watching) {
        log_fault(NULL, &error, "Replacing nothing in libraries that are loaded later");
    }
}

static bool copy_word(char *to, size_t size, const char *word, struct error *error) {
    return (size_t)snprintf(to, size, "%s", word ? word : "") < size ||
           FAIL(error, PHASM_ERROR_ARGUMENT, "\"%.100s...\" is too long", word);
}

static bool get_number(const struct replace_wish *wish, struct exchange *exchange,
                       struct error *error) {
    struct request *request = &exchange->request;
    request->kind = REQUEST_ADD;
    request->is_further = true;
    if (!copy_word(request->text, sizeof request->text, wish->function, error) ||
        !copy_word(request->binding, sizeof request->binding, wish->binding, error) ||
        !copy_word(request->header, sizeof request->header, wish->header, error)) {
        return false;
    }
    bool added = contact_ask(exchange) == INSPECTION_READY;
    request->function = exchange->reply.number;
    *error = exchange->reply.error;
    return added;
}

/* Marks the function as under way, and gives the name of its file for the caller to free. */
static struct hook *find_further(struct exchange *exchange, char **library, struct error *error) {
    pthread_mutex_lock(&lock);
    while (!loader_is_consistent()) {
        pthread_mutex_unlock(&lock);
        clock_sleep(LOADER_WAIT_SECONDS);
        pthread_mutex_lock(&lock);
    }
    struct function *function = &functions[exchange->request.function];
    struct objects loaded = {0};
    struct hook *hook = NULL;
    if (function->hook || function->is_underway) {
        error_set(error, PHASM_ERROR_ARGUMENT, "it is replaced already");
    } else if (objects_list(&loaded, error) &&
               search(exchange, &loaded, &(struct objects){0}, &hook) != INSPECTION_READY) {
        *error = exchange->reply.error;
    }
    *library = hook ? strdup(hook->object.name) : NULL;
    function->is_underway |= hook != NULL;
    pthread_mutex_unlock(&lock);
    free(loaded.items);
    return hook;
}

static bool is_loaded(const struct object *object, struct error *error) {
    struct objects loaded;
    bool is_there = objects_list(&loaded, error) &&
                    (objects_have(&loaded, object) ||
                     FAIL(error, PHASM_ERROR_FILE, "the program has just unloaded its library"));
    free(loaded.items);
    return is_there;
}

static bool write_further(struct function *function, struct hook *hook, const char *library,
                          struct error *error) {
    void *pin = library ? object_pin(library) : NULL;
    const phasm_surrogate *earlier = function->kept.surrogate;
    bool prepared = (pin || FAIL(error, PHASM_ERROR_FILE, "cannot hold on to its library")) &&
                    is_loaded(&hook->object, error) && hook_prepare(hook, error);
    bool written = prepared && patch_write_while_running(&hook->patch, error);
    if (prepared && !written && function->kept.surrogate != earlier) {
        phasm_free(function->kept.surrogate);
        function->kept.surrogate = NULL;
    }
    pthread_mutex_lock(&lock);
    function->is_underway = false;
    if (written) {
        function->hook = hook;
        function->is_wanted = true;
    }
    pthread_mutex_unlock(&lock);
    /* If nothing would tell of its unloading, it stays. */
    if (pin && (is_watching || !written)) {
        dlclose(pin);
    }
    return written;
}

bool replace_further(const struct replace_wish *wish, char **notes, struct error *error) {
    *notes = NULL;
    if (!board) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "to replace %s, start the program with `phasm run --console`", wish->function);
    }
    AWAY_FROM_HOST;
    WITHOUT_SIGNALS;
    struct exchange *exchange = calloc(1, sizeof *exchange);
    char *library = NULL;
    struct hook *hook = (exchange || FAIL_MEMORY(error)) && get_number(wish, exchange, error)
                            ? find_further(exchange, &library, error)
                            : NULL;
    bool written =
        hook && write_further(&functions[exchange->request.function], hook, library, error);
    if (written) {
        board->replaced[exchange->request.function] = true;
        *notes = exchange->reply.notes[0] ? strdup(exchange->reply.notes) : NULL;
    } else {
        hook_free(hook);
        error_prefix(error, "cannot replace %.200s: ", wish->function);
    }
    free(library);
    free(exchange);
    return written;
}
