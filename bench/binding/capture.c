/* Capture beside fwrite of the same rows, all the way to the file; and its peak memory. */
#include "common/timing.h"
#include "parts.h"
#include "support/sandbox.h"

#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROWS = 1000000,
    ROUNDS = 7
};

bool capture_rows(size_t rows) {
    phasm_builder *b = phasm_builder_new("capture");
    PHASM_LOCAL_ARRAY(b, double, "inputs", INPUTS, PHASM_IN);
    PHASM_LOCAL_ARRAY(b, double, "outputs", OUTPUTS, PHASM_OUT);
    phasm_surrogate *surrogate = phasm_finish(b);
    phasm_set_mode(surrogate, PHASM_MODE_CAPTURE);
    double row[INPUTS + OUTPUTS] = {0};
    for (size_t i = 0; i < rows; i++) {
        row[0] = (double)i;
        PHASM_CALL(surrogate, cheap_function(row, row + INPUTS), row, row + INPUTS);
    }
    bool complete =
        phasm_flush(surrogate) == PHASM_OK && phasm_count(surrogate, PHASM_COUNT_CAPTURED) == rows;
    phasm_free(surrogate);
    return complete;
}

static bool write_rows(size_t rows) {
    FILE *file = fopen(sandbox_path("rows"), "wb");
    size_t written = 0;
    double row[INPUTS + OUTPUTS] = {0};
    for (size_t i = 0; file && i < rows; i++) {
        row[0] = (double)i;
        cheap_function(row, row + INPUTS);
        written += fwrite(row, sizeof row, 1, file);
    }
    return file && fclose(file) == 0 && written == rows;
}

bool measure_capture(void) {
    double best[2] = {HUGE_VAL, HUGE_VAL};
    bool complete = true;
    for (int round = 0; complete && round < 2 * ROUNDS; round++) {
        double start = timing_now();
        complete = (round % 2 ? write_rows : capture_rows)(ROWS);
        best[round % 2] = fmin(best[round % 2], 1e9 * (timing_now() - start) / ROWS);
        complete = complete && sandbox_leave(NULL) == 0 && sandbox_enter(NULL) == 0;
    }
    print_row("capture, per row of 72 bytes", best[0], "`fwrite`", best[1], "ns", 2);
    return complete;
}

/* In MiB, of a new process that captures so many rows; 0 on failure. */
static double peak_memory(size_t rows) {
    char count[32];
    snprintf(count, sizeof count, "%zu", rows);
    pid_t child = fork();
    if (child == 0) {
        execl("/proc/self/exe", "bench_binding", count, (char *)NULL);
        _exit(1);
    }
    int status = 1;
    struct rusage usage;
    return wait4(child, &status, 0, &usage) == child && status == 0 ? (double)usage.ru_maxrss / 1024
                                                                    : 0;
}

/* The target is the same memory; address randomisation moves the peak by a few pages. */
bool measure_capture_memory(void) {
    double few = peak_memory(ROWS);
    sandbox_leave(NULL);
    sandbox_enter(NULL);
    double many = peak_memory(10 * ROWS);
    print_row("capture, peak memory at 10 million rows", many, "at 1 million", few, "MiB", 1.1);
    return few > 0 && many > 0;
}
