/* Times TorchScript files through phasm and in libtorch itself, and prints Markdown. phasm lowers
 * the plain network to its own engine, and leaves the residual one in libtorch. */
#include "common/contest.h"

#include <stdio.h>

enum {
    CONTESTS = 4
};

static bool report(const char *title, bool residual, size_t rows, double seconds) {
    bool single = rows == 1;
    struct contest contest = {
        .title = title,
        .peers = {single ? &peer_phasm_file : &peer_phasm_file_batch, &peer_torchscript_traced,
                  single ? &peer_torchscript_addmv : &peer_torchscript_addmm},
        .pattern = single ? call_independently : call_repeatedly,
        .task = {.rows = rows, .residual = residual},
    };
    return contest_report(&contest, seconds / CONTESTS);
}

int main(int argc, char **argv) {
    double seconds = seconds_argument(argc, argv, 24);
    printf("Nanoseconds per row, and the ratio to the first row. The first two load the same file; "
           "the third is that network rewritten for speed. %d doubles in, %d out, tanh, one "
           "thread, batches of %d, kernel %s.\n",
           INPUTS, OUTPUTS, BATCH_ROWS, best_kernel());
    bool good = report("Plain network, single calls", false, 1, seconds) &&
                report("Plain network, batches", false, BATCH_ROWS, seconds) &&
                report("Residual network, single calls", true, 1, seconds) &&
                report("Residual network, batches", true, BATCH_ROWS, seconds);
    return good ? 0 : 1;
}
