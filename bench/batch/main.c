/* Times batches of rows through phasm and through its rivals, and prints Markdown. */
#include "peers.h"

#include "common/contest.h"

#include <math.h>
#include <stdio.h>

enum {
    ROWS = 1024
};

static const struct peer *const own[] = {&peer_blocks};

enum {
    OWN = sizeof own / sizeof(const struct peer *),
    PEAK = OWN, /* its place among the peers; the other libraries follow */
};

static void list_peers(const struct peer **next) {
    for (size_t i = 0; i < OWN; i++) {
        *next++ = own[i];
    }
    *next++ = &peer_peak;
#ifdef WITH_ONNX_RUNTIME
    *next++ = &peer_onnx_runtime;
    *next++ = &peer_onnx_runtime_arena;
#endif
#ifdef WITH_TORCHSCRIPT
    *next++ = &peer_torchscript_traced;
    *next++ = &peer_torchscript_addmm;
#endif
    *next = NULL;
}

static void print_summary(const struct contest *contest) {
    print_heading("Speed against the fastest other library, and share of the peak");
    for (size_t i = 0; i < OWN; i++) {
        printf("| %s |", own[i]->name);
        for (size_t size = 0; size < SIZES; size++) {
            const double *times = contest->nanoseconds[size];
            double other = (double)NAN;
            for (size_t k = PEAK + 1; contest->peers[k]; k++) {
                other = fmin(other, times[k]);
            }
            printf(" %.2f×, %.0f%% |", other / times[i], 100 * times[PEAK] / times[i]);
        }
        printf("\n");
    }
}

int main(int argc, char **argv) {
    double seconds = seconds_argument(argc, argv, 24);
    printf(
        "Nanoseconds per row in batches of %d, and the ratio to the first row. %d doubles in, %d "
        "out, tanh, kernel %s.\n",
        ROWS, INPUTS, OUTPUTS, best_kernel());
    struct contest contest = {
        .title = "One thread", .pattern = call_repeatedly, .task = {.rows = ROWS}};
    list_peers(contest.peers);
    if (!contest_report(&contest, seconds)) {
        return 1;
    }
    print_summary(&contest);
    return 0;
}
