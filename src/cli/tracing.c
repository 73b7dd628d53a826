/* Starts Valgrind with phasm's tool, and serves the tool while the program runs. */
#include "cli/tracing.h"

#include "agent/supervisor/program.h"
#include "base/installation.h"
#include "base/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define TOOL_FILE "phasm-amd64-linux"

enum {
    /* Between looks at the program's signals. */
    MOST_SERVINGS = 64
};

/* Valgrind puts its folder into LD_PRELOAD, which has no quoting, so it gets a plain link. */
static bool lend_tool(struct program *program, struct arena *arena, struct error *error) {
    char *roundabout = installation_path(INSTALLED_PLUGINS, "tracer");
    char *folder = roundabout ? realpath(roundabout, NULL) : NULL;
    const char *link = arena_format(arena, "%s/tracer", program->folder);
    bool is_lent =
        ((folder && access(arena_format(arena, "%s/" TOOL_FILE, folder), X_OK) == 0) ||
         FAIL(error, PHASM_ERROR_FILE, "the tracer is missing from %s; install phasm again",
              roundabout ? roundabout : "its folder")) &&
        (symlink(folder, link) == 0 || FAIL_ERRNO(error, "cannot make the link %s", link)) &&
        program_set(program, "VALGRIND_LIB", link, error) &&
        /* Or the loader would do its work inside the first call. */
        program_set(program, "LD_BIND_NOW", "1", error);
    free(folder);
    free(roundabout);
    return is_lent;
}

static bool put_under_valgrind(const struct tracing *tracing, struct program *program,
                               struct arena *arena, struct error *error) {
    const char *options[] = {"valgrind",
                             "--tool=phasm",
                             "--quiet",
                             "--command-line-only=yes",
                             "--vgdb=no",
                             "--default-suppressions=no",
                             "--trace-children=yes",
                             "--fair-sched=try",
                             "--sigill-diagnostics=no",
                             arena_format(arena, "--socket=%s", tracing->request.socket),
                             arena_format(arena, "--calls=%" PRIu64, tracing->request.most_calls),
                             "--"};
    char **words = NULL;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        ARENA_APPEND(arena, words, count, arena_copy(arena, options[i], strlen(options[i]) + 1, 1));
    }
    for (char **word = tracing->words; *word; word++) {
        ARENA_APPEND(arena, words, count, *word);
    }
    ARENA_APPEND(arena, words, count, NULL);
    program->words = words;
    free(program->path);
    return (program->path = strdup(options[0])) || FAIL_MEMORY(error);
}

static bool start(const struct tracing *tracing, struct program *program, struct error *error) {
    program->diverts_output = tracing->keeps_output_clear;
    return program_start(program, error) ||
           FAIL_WITHIN(error, "install valgrind, and put it on PATH: ");
}

/* Whether the trace ended the program. */
static bool follow(struct tracing *tracing, struct program *program, int descriptor) {
    struct pollfd watched = {.fd = descriptor, .events = POLLIN};
    enum trace_state state = TRACE_IS_IDLE;
    while (program_poll(program, &watched, state == TRACE_IS_OVER ? 0 : 1, -1)) {
        for (int i = 0; i < MOST_SERVINGS && state != TRACE_IS_OVER; i++) {
            state = tracing->plugin->serve(tracing->session);
            if (state == TRACE_IS_OVER) {
                kill(program->process, SIGKILL);
            } else if (state == TRACE_IS_IDLE) {
                break;
            }
        }
    }
    bool was_ended = state == TRACE_IS_OVER;
    while (!was_ended && tracing->plugin->serve(tracing->session) == TRACE_IS_BUSY) {
    }
    return was_ended;
}

static char *mishap_of(int wait_status) {
    if (WIFSIGNALED(wait_status)) {
        return text_format("the program was ended by a signal (%s)",
                           strsignal(WTERMSIG(wait_status)));
    }
    return WEXITSTATUS(wait_status)
               ? text_format("the program exited with status %d", WEXITSTATUS(wait_status))
               : NULL;
}

bool tracing_run(struct tracing *tracing, struct error *error) {
    if (!(tracing->plugin = trace_load(error))) {
        return false;
    }
    struct arena arena = {0};
    struct program program;
    int descriptor = -1;
    bool done = program_open(&program, tracing->words, error);
    tracing->request.socket = done ? arena_format(&arena, "%s/trace", program.folder) : NULL;
    done = done && lend_tool(&program, &arena, error) &&
           put_under_valgrind(tracing, &program, &arena, error) &&
           (tracing->session = tracing->plugin->open(&tracing->request, &descriptor, error)) &&
           start(tracing, &program, error);
    if (done && !follow(tracing, &program, descriptor)) {
        tracing->mishap = mishap_of(program.wait_status);
    }
    done = done && (tracing->plugin->has_started(tracing->session) ||
                    FAIL(error, PHASM_ERROR_BACKEND,
                         "Valgrind could not start %s; it must be a program for x86-64 that runs "
                         "under `valgrind --tool=none`",
                         tracing->words[0]));
    program_close(&program);
    arena_free(&arena);
    tracing->request.socket = NULL;
    return done;
}

void tracing_free(struct tracing *tracing) {
    if (tracing->plugin) {
        tracing->plugin->close(tracing->session);
    }
    free(tracing->mishap);
}
