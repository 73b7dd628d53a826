/* What a call costs under `phasm run --replace`, beside the same call wrapped in the source, and
 * beside a call of an empty function. The program starts itself under that command. */
#include "base/installation.h"
#include "common/timing.h"
#include "functions.h"
#include "support/models.h"
#include "support/sandbox.h"

#include <phasm/phasm.h>

#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    INPUTS = 6,
    OUTPUTS = 3,
    CAPTURED_CALLS = 1000,
    TARGET = 40
};

#define SECONDS_PER_MODE 2

static phasm_surrogate *twin; /* has the binding and the model of the replaced function */

static inline void wrapped(PARAMETERS) {
    PHASM_CALL(twin, untouched(a, b, c, d, e, f, u, v, w), &a, &b, &c, &d, &e, &f, u, v, w);
}

#define LOOP(function)                                                                             \
    static void loop_##function(void *context, size_t calls) {                                     \
        double *x = context;                                                                       \
        for (size_t i = 0; i < calls; i++) {                                                       \
            function(x[0], x[1], x[2], x[3], x[4], x[5], x + 6, x + 7, x + 8);                     \
        }                                                                                          \
    }
LOOP(replaced)
LOOP(wrapped)
LOOP(untouched)

static void loop_empty(void *context, size_t calls) {
    (void)context;
    for (size_t i = 0; i < calls; i++) {
        empty_function();
    }
}

static void measure(const char *mode, const char *peer_name, void (*peer)(void *, size_t)) {
    double values[INPUTS + OUTPUTS] = {0.3, 0.4, 0.5, 0.6, 0.5, 0.4};
    struct timing_entry entries[] = {{.run = loop_replaced, .context = values},
                                     {.run = peer, .context = values},
                                     {.run = loop_empty}};
    phasm_configure("PHASM_CALL_MODE", mode);
    timing_compare(entries, 3, SECONDS_PER_MODE);
    double added = entries[0].nanoseconds - entries[1].nanoseconds;
    printf("| `%s` | %.1f ns | %s | %.1f ns | %.1f ns | %.2f ns | %.1f | at most %d |\n", mode,
           entries[0].nanoseconds, peer_name, entries[1].nanoseconds, added, entries[2].nanoseconds,
           added / entries[2].nanoseconds, TARGET);
}

/* A fallback would be cheaper than an answer. The model's floats differ from the exact sum. */
static bool is_answered(void) {
    double answered[INPUTS + OUTPUTS] = {0.3, 0.4, 0.5, 0.6, 0.5, 0.4};
    double expected[INPUTS + OUTPUTS] = {0.3, 0.4, 0.5, 0.6, 0.5, 0.4};
    phasm_configure("PHASM_CALL_MODE", "infer");
    loop_replaced(answered, 1);
    loop_wrapped(expected, 1);
    return answered[INPUTS] == expected[INPUTS] && answered[INPUTS] != answered[0] + answered[1];
}

static bool measure_all(const char *binding) {
    phasm_configure("PHASM_LOG", "error");
    phasm_configure("PHASM_AUDIT", "0");
    phasm_configure("PHASM_CALL_MODE", "capture");
    if (!(twin = phasm_finish(phasm_builder_load(binding)))) {
        return false;
    }
    for (size_t call = 0; call < CAPTURED_CALLS; call++) {
        double values[INPUTS + OUTPUTS];
        for (size_t i = 0; i < INPUTS; i++) {
            values[i] = drand48();
        }
        loop_wrapped(values, 1);
    }
    store_linear_model(twin);
    if (!is_answered()) {
        fprintf(stderr, "the model does not answer for the replaced function\n");
        return false;
    }
    printf("| Mode | Replaced | Peer | | Added | Empty call | Ratio | Target |\n"
           "|---|--:|---|--:|--:|--:|--:|---|\n");
    measure("original", "the plain call", loop_untouched);
    measure("infer", "`PHASM_CALL`", loop_wrapped);
    measure("summary", "`PHASM_CALL`", loop_wrapped);
    return true;
}

static bool run_under_phasm(void) {
    char self[PATH_MAX];
    char *command = installation_path(INSTALLED_COMMANDS, "phasm");
    const char *words[] = {command,
                           "run",
                           "--dir",
                           sandbox_folder(),
                           "--replace",
                           "replaced",
                           "--",
                           realpath("/proc/self/exe", self),
                           sandbox_path("replaced/assumed.json"),
                           NULL};
    pid_t child = 0;
    int status = 1;
    if (command && posix_spawn(&child, command, NULL, NULL, (char **)words, environ) == 0) {
        waitpid(child, &status, 0);
    }
    free(command);
    return status == 0;
}

int main(int argc, char **argv) {
    if (argc == 2) {
        return !measure_all(argv[1]);
    }
    bool done = sandbox_enter(NULL) == 0 && run_under_phasm();
    sandbox_leave(NULL);
    return !done;
}
