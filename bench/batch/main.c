/* Times batches of rows through phasm and through its rivals, and prints Markdown. */
#include "peers.h"

#include "common/contest.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Whole calls come first. */
static const struct peer *const own[] = {&peer_phasm_batch_guarded, &peer_phasm_batch,
                                         &peer_blocks_guarded, &peer_blocks};

enum {
    WHOLE_CALLS = 2,
    OWN = sizeof own / sizeof(const struct peer *),
    PEAK = OWN, /* its place among the peers */
};

static const struct peer *const libraries[] = {
#ifdef WITH_ONNX_RUNTIME
    &peer_onnx_runtime,
    &peer_onnx_runtime_arena,
#endif
#ifdef WITH_TORCHSCRIPT
    &peer_torchscript_traced,
    &peer_torchscript_addmm,
#endif
    NULL,
};

static void list_peers(const struct peer **next) {
    for (size_t i = 0; i < OWN; i++) {
        *next++ = own[i];
    }
    *next++ = &peer_peak;
    for (size_t i = 0; libraries[i]; i++) {
        *next++ = libraries[i];
    }
    *next = strcmp(best_kernel(), "avx512") == 0 ? &peer_blocks_avx2 : NULL;
}

/* The share counts the network's multiply-adds, and neither its activations nor the guard. */
static void print_summary(const struct contest *contest) {
    print_heading("Speed against the fastest other library, and share of the peak");
    for (size_t i = 0; i < OWN; i++) {
        printf("| %s |", own[i]->name);
        for (size_t size = 0; size < SIZES; size++) {
            const double *times = contest->nanoseconds[size];
            double other = (double)NAN;
            for (size_t k = 0; libraries[k]; k++) {
                other = fmin(other, times[PEAK + 1 + k]);
            }
            printf(" %.2f×, %.0f%% |", other / times[i], 100 * times[PEAK] / times[i]);
        }
        printf("\n");
    }
}

static void print_gains(const struct contest *one, const struct contest *two) {
    print_heading("Speed of two threads against one");
    for (size_t i = 0; i < WHOLE_CALLS; i++) {
        printf("| %s |", own[i]->name);
        for (size_t size = 0; size < SIZES; size++) {
            printf(" %.2f× |", one->nanoseconds[size][i] / two->nanoseconds[size][i]);
        }
        printf("\n");
    }
}

int main(int argc, char **argv) {
    double seconds = seconds_argument(argc, argv, 36);
    printf(
        "Nanoseconds per row in batches of %d, and the ratio to the first row. %d doubles in, %d "
        "out, tanh, kernel %s.\n",
        BATCH_ROWS, INPUTS, OUTPUTS, best_kernel());
    struct contest one = {
        .title = "One thread", .pattern = call_repeatedly, .task = {.rows = BATCH_ROWS}};
    list_peers(one.peers);
    struct contest two = {.title = "Two threads",
                          .peers = {own[0], own[1]},
                          .pattern = call_repeatedly,
                          .task = {.rows = BATCH_ROWS, .threads = 2}};
    if (!contest_report(&one, seconds * 2 / 3) || !contest_report(&two, seconds / 3)) {
        return 1;
    }
    print_summary(&one);
    print_gains(&one, &two);
    return 0;
}
