/* Times one call of a small network through phasm and through its rivals, and prints Markdown. */
#include "peers.h"

#include "common/contest.h"

#include <stdio.h>
#include <string.h>

/* As in a loop over time steps: every input waits for the last call's result. */
static void call_in_a_chain(void *context, size_t calls) {
    const struct rival rival = *(struct rival *)context;
    double inputs[INPUTS], feedback = 0;
    for (size_t i = 0; i < calls; i++) {
        size_t row = i % SINGLE_ROWS;
        for (size_t k = 0; k < INPUTS; k++) {
            inputs[k] = rival.inputs[row * INPUTS + k] + feedback;
        }
        double *outputs = rival.outputs + row * OUTPUTS;
        rival.peer->call(rival.context, inputs, outputs);
        feedback = outputs[OUTPUTS - 1] / 64;
    }
}

static void list_peers(const struct peer **next) {
    *next++ = &peer_phasm;
    *next++ = &peer_phasm_guarded;
    *next++ = &peer_engine;
    *next++ = &peer_engine_guarded;
    if (strcmp(best_kernel(), "avx512") == 0) {
        *next++ = &peer_engine_avx2;
    }
#ifdef WITH_EIGEN
    *next++ = &peer_eigen_columns;
    *next++ = &peer_eigen_rows;
    *next++ = &peer_eigen_lazy;
#endif
#ifdef WITH_ONNX_RUNTIME
    *next++ = &peer_onnx_runtime;
#endif
#ifdef WITH_TORCHSCRIPT
    *next++ = &peer_torchscript_addmv;
    *next++ = &peer_torchscript_traced;
#endif
    *next = NULL;
}

static bool report(const char *title, call_pattern *pattern, double seconds) {
    struct contest contest = {.title = title, .pattern = pattern, .task = {.rows = 1}};
    list_peers(contest.peers);
    return contest_report(&contest, seconds);
}

static bool report_rounded(double seconds) {
    struct contest contest = {
        .title = "Independent calls; for all, the weights of 4×128 are rounded to 16 bits",
        .peers = {&peer_phasm, &peer_phasm_guarded,
#ifdef WITH_EIGEN
                  &peer_eigen_columns, &peer_eigen_rows, &peer_eigen_lazy
#endif
        },
        .pattern = call_independently,
        .task = {.rows = 1},
        .rounds_weights = true};
    return contest_report(&contest, seconds);
}

int main(int argc, char **argv) {
    double seconds = seconds_argument(argc, argv, 20);
    printf("Nanoseconds per call, and the ratio to the first row. %d doubles in, %d out, tanh, one "
           "thread, kernel %s.\n",
           INPUTS, OUTPUTS, best_kernel());
    bool good = report("Independent calls", call_independently, 0.4 * seconds) &&
                report("Each call waits for the last", call_in_a_chain, 0.4 * seconds) &&
                report_rounded(0.2 * seconds);
    return good ? 0 : 1;
}
