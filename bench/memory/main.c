/* Usage: bench_memory [CALLS]
 *
 * The peak resident memory of a process after a hundredth of its calls and after all of them, in
 * each mode. There are 100 million unless CALLS says otherwise. */
#include "base/random.h"
#include "base/text.h"
#include "support/models.h"
#include "support/sandbox.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROWS = 1000,
    EARLY_SHARE = 100,
};

/* Train mode is capture mode until the program ends. */
static const struct run {
    const char *mode;
    const char *engine;
    bool in_batches;
    size_t fewer; /* by this factor, where a call takes microseconds */
} runs[] = {
    {"original", "native", false, 1}, {"capture", "native", false, 1},
    {"summary", "native", false, 1},  {"validate", "native", false, 1},
    {"explore", "native", false, 1},  {"infer", "native", false, 1},
    {"infer", "native", true, 1},     {"adapt", "native", false, 1},
    {"infer", "torch", true, 1},      {"infer", "torch", false, 100},
};

static phasm_surrogate *plane_with_model(void) {
    phasm_builder *b = phasm_builder_new("plane");
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_IN), 0, 2);
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "y", PHASM_IN), 0, 1);
    phasm_tolerance(PHASM_LOCAL_PRIMITIVE(b, double, "z", PHASM_OUT), 0.05, 0);
    phasm_surrogate *plane = phasm_finish(b);
    phasm_layer layers[] = {{2, 2, PHASM_RELU, (float[]){1, 0, 0, 1}, (float[]){0, 0}},
                            {2, 1, PHASM_LINEAR, (float[]){3, -2}, (float[]){1}}};
    store_test_model(plane, &(phasm_network){2, layers}, 0, 1);
    return plane;
}

/* Some are outside the model's range, so that calls fall back and adapt mode has work to do. */
static void make_calls(phasm_surrogate *plane, bool in_batches, size_t calls) {
    static uint64_t random;
    double x[ROWS];
    double y[ROWS];
    double z[ROWS];
    for (size_t done = 0; done < calls; done += ROWS) {
        for (size_t i = 0; i < ROWS; i++) {
            x[i] = random_uniform(&random, 0, 1.1);
            y[i] = random_uniform(&random, 0, 1);
        }
        if (in_batches) {
            PHASM_CALL_BATCH(plane, i, ROWS, z[i] = 3 * x[i] - 2 * y[i] + 1, &x[i], &y[i], &z[i]);
        }
        for (size_t i = 0; !in_batches && i < ROWS; i++) {
            PHASM_CALL(plane, z[i] = 3 * x[i] - 2 * y[i] + 1, &x[i], &y[i], &z[i]);
        }
    }
}

static double peak_kibibytes(void) {
    static const char key[] = "VmHWM:";
    char line[256] = "";
    FILE *status = fopen("/proc/self/status", "re");
    while (status && fgets(line, sizeof line, status) && !text_starts_with(line, key)) {
    }
    if (status) {
        fclose(status);
    }
    return strtod(line + strlen(key), NULL);
}

static int measure(const struct run *run, size_t calls) {
    if (sandbox_enter(NULL) != 0) {
        return EXIT_FAILURE;
    }
    phasm_configure("PHASM_CALL_MODE", run->mode);
    phasm_configure("PHASM_ENGINE", run->engine);
    phasm_configure("PHASM_AUDIT", NULL);
    phasm_configure("PHASM_CAPTURE_LIMIT", "64M");
    phasm_configure("PHASM_ROUNDS", "0");
    phasm_configure("PHASM_TRAIN_STEPS", "500");
    phasm_configure("PHASM_ADAPT_NICE", "0");
    phasm_configure("PHASM_STRICT", "1");
    phasm_surrogate *plane = plane_with_model();
    peak_kibibytes(); /* so that its own pages are in */
    make_calls(plane, run->in_batches, calls / EARLY_SHARE);
    double early = peak_kibibytes();
    make_calls(plane, run->in_batches, calls - calls / EARLY_SHARE);
    double late = peak_kibibytes();
    printf("%-9s %-7s %-8s %11zu %11zu %6zu %10.0f %10.0f %6.3f\n", run->mode, run->engine,
           run->in_batches ? "batches" : "single", calls, phasm_count(plane, PHASM_COUNT_ANSWERED),
           sandbox_log_count("answers from here on"), early, late, late / early);
    phasm_free(plane);
    return sandbox_leave(NULL) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* A new program and not only a fork, whose child would write each captured row at once. */
static bool measure_apart(size_t index, const char *calls) {
    char number[24];
    snprintf(number, sizeof number, "%zu", index);
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        execl("/proc/self/exe", "bench_memory", calls, number, (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    int status = 1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int main(int argc, char **argv) {
    const char *calls = argc > 1 ? argv[1] : "100000000";
    if (argc > 2) {
        const struct run *run = &runs[strtoul(argv[2], NULL, 10) % COUNT_OF(runs)];
        return measure(run, strtoul(calls, NULL, 10) / run->fewer);
    }
    printf("%-9s %-7s %-8s %11s %11s %6s %10s %10s %6s\n", "mode", "engine", "", "calls",
           "answered", "swaps", "KiB at 1%", "at the end", "ratio");
    bool done = true;
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        if (!measure_apart(i, calls)) {
            fprintf(stderr, "bench_memory: the run in %s mode failed\n", runs[i].mode);
            done = false;
        }
    }
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
