/* Times batches of every size on PHASM_DEVICE, through phasm and in libtorch itself, against one
 * thread of the native engine, and prints Markdown. Rows start and end in the host's memory. */
#include "backend/backend.h"
#include "base/network.h"
#include "common/contest.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    STEPS = 9 /* of the batch size, from 1 row to 65,536 */
};

enum {
    NATIVE,
    STORED,
    FROM_FILE,
    LIBTORCH,
    RIVALS
};

static size_t rows_at(size_t step) {
    return (size_t)1 << 2 * step;
}

/* Whether libtorch can run a network there. */
static bool reaches(const char *device, struct error *error) {
    phasm_network *network = network_new((size_t[]){1, 1}, 1, PHASM_LINEAR);
    if (!network) {
        return FAIL_MEMORY(error);
    }
    struct backend_place place = {.device = device, .threads = 1};
    struct backend_model *model = backend_model_new(network, NULL, &place, error);
    bool reached = model != NULL;
    backend_model_free(model);
    network_free(network);
    return reached;
}

/* It was faster at every step after the first `steps_behind`. */
static void print_overtaking(const struct peer *peer, size_t steps_behind) {
    if (steps_behind < STEPS) {
        printf("- %s: ahead of the native engine from batches of %zu on.\n", peer->name,
               rows_at(steps_behind));
    } else {
        printf("- %s: not ahead of the native engine at %zu rows.\n", peer->name,
               rows_at(STEPS - 1));
    }
}

static bool report(const char *device, size_t size, double seconds) {
    struct contest contest = {
        .peers = {[NATIVE] = &peer_phasm_batch,
                  [STORED] = &peer_phasm_stored_on_device,
                  [FROM_FILE] = &peer_phasm_file_on_device,
                  [LIBTORCH] = &peer_torchscript_traced},
        .pattern = call_repeatedly,
        .task = {.device = device},
    };
    printf("\n| Rows, at %zu×%zu | phasm, native engine | phasm, stored model | phasm, TorchScript "
           "file | libtorch, that file |\n|--:|--:|--:|--:|--:|\n",
           contest_sizes[size].depth, contest_sizes[size].width);
    size_t steps_behind[RIVALS] = {0};
    for (size_t step = 0; step < STEPS; step++) {
        contest.task.rows = rows_at(step);
        if (!contest_run(&contest, size, seconds / STEPS)) {
            return false;
        }
        const double *times = contest.nanoseconds[size];
        printf("| %zu |", contest.task.rows);
        for (size_t i = 0; i < RIVALS; i++) {
            printf(" %.3g |", 1e3 / times[i]);
            steps_behind[i] = times[i] < times[NATIVE] ? steps_behind[i] : step + 1;
        }
        printf("\n");
    }
    printf("\n");
    print_overtaking(contest.peers[STORED], steps_behind[STORED]);
    print_overtaking(contest.peers[FROM_FILE], steps_behind[FROM_FILE]);
    return true;
}

int main(int argc, char **argv) {
    double seconds = seconds_argument(argc, argv, 27);
    const char *setting = getenv("PHASM_DEVICE");
    char device[32]; /* the peers clear the environment */
    snprintf(device, sizeof device, "%s", setting && *setting ? setting : "cuda");
    struct error error;
    if (!reaches(device, &error)) {
        bool missing = strstr(error.text, "no GPU") == error.text;
        fprintf(missing ? stdout : stderr, "%s%s\n", missing ? "Skipped: " : "", error.text);
        return missing ? 0 : 1;
    }
    printf(
        "Millions of rows per second. The native engine has one CPU thread and the kernel %s; the "
        "others run on %s, copies included. %d doubles in, %d out, tanh, no guard.\n",
        best_kernel(), device, INPUTS, OUTPUTS);
    for (size_t size = 0; size < SIZES; size++) {
        if (!report(device, size, seconds / SIZES)) {
            return 1;
        }
    }
    return 0;
}
