/* Times one call of a small network through phasm and through its rivals, and prints Markdown. */
#include "networks.h"
#include "peers.h"

#include "base/random.h"
#include "common/timing.h"
#include "engine/engine.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    ROWS = 16, /* enough that no call repeats the last, few enough to leave the cache to weights */
    SIZES = 3,
    MAX_PEERS = 11,
};

static const struct size { size_t depth, width; } sizes[SIZES] = {{2, 32}, {3, 64}, {4, 128}};

/* Well above what float rounding leaves between two rivals, on outputs of about 1. */
static const double agreement = 2e-5;

struct rival {
    const struct peer *peer;
    void *context;
    double inputs[ROWS][INPUTS];
    double outputs[ROWS][OUTPUTS];
};

/* As in a loop over cells: the CPU may start a call before the last has ended. */
static void run_independent(void *context, size_t calls) {
    struct rival *rival = context;
    for (size_t i = 0; i < calls; i++) {
        rival->peer->call(rival->context, rival->inputs[i % ROWS], rival->outputs[i % ROWS]);
    }
}

/* As in a loop over time steps: every input waits for the last call's result. */
static void run_chained(void *context, size_t calls) {
    struct rival *rival = context;
    double inputs[INPUTS], feedback = 0;
    for (size_t i = 0; i < calls; i++) {
        for (size_t k = 0; k < INPUTS; k++) {
            inputs[k] = rival->inputs[i % ROWS][k] + feedback;
        }
        rival->peer->call(rival->context, inputs, rival->outputs[i % ROWS]);
        feedback = rival->outputs[i % ROWS][OUTPUTS - 1] / 64;
    }
}

static const struct pattern {
    const char *title;
    void (*run)(void *context, size_t calls);
} patterns[] = {{"Independent calls", run_independent},
                {"Each call waits for the last", run_chained}};

enum {
    PATTERNS = sizeof patterns / sizeof *patterns
};

struct results {
    const struct peer *peers[MAX_PEERS];
    size_t count;
    double nanoseconds[PATTERNS][MAX_PEERS][SIZES];
};

static bool open_rival(struct rival *rival, const struct peer *peer, const phasm_network *network) {
    *rival = (struct rival){.peer = peer, .context = peer->open(network)};
    uint64_t seed = 2;
    for (size_t i = 0; i < ROWS * INPUTS; i++) {
        rival->inputs[i / INPUTS][i % INPUTS] = random_uniform(&seed, -0.9, 0.9);
    }
    return rival->context != NULL;
}

static bool all_agree(struct rival *rivals, size_t count, const struct pattern *pattern) {
    for (struct rival *rival = rivals; rival < rivals + count; rival++) {
        pattern->run(rival, ROWS);
        for (size_t i = 0; i < ROWS * OUTPUTS; i++) {
            double found = rival->outputs[i / OUTPUTS][i % OUTPUTS];
            double expected = rivals->outputs[i / OUTPUTS][i % OUTPUTS];
            if (!(fabs(found - expected) <= agreement)) {
                fprintf(stderr, "%s gives %.9g where %s gives %.9g\n", rival->peer->name, found,
                        rivals->peer->name, expected);
                return false;
            }
        }
    }
    return true;
}

static bool measure(struct results *results, size_t size, double seconds) {
    phasm_network *network = random_network(sizes[size].depth, sizes[size].width);
    struct rival rivals[MAX_PEERS];
    size_t opened = 0;
    while (network && opened < results->count &&
           open_rival(&rivals[opened], results->peers[opened], network)) {
        opened++;
    }
    bool good = opened == results->count;
    for (size_t p = 0; good && p < PATTERNS; p++) {
        good = all_agree(rivals, opened, &patterns[p]);
        struct timing_entry entries[MAX_PEERS];
        for (size_t i = 0; i < opened; i++) {
            entries[i] = (struct timing_entry){.run = patterns[p].run, .context = &rivals[i]};
        }
        timing_compare(entries, opened, seconds);
        for (size_t i = 0; i < opened; i++) {
            results->nanoseconds[p][i][size] = entries[i].nanoseconds;
        }
    }
    for (size_t i = 0; i < opened; i++) {
        good = rivals[i].peer->close(rivals[i].context) && good;
    }
    network_free(network);
    return good;
}

static void print_table(const struct results *results, size_t pattern) {
    printf("\n| %s |", patterns[pattern].title);
    for (size_t size = 0; size < SIZES; size++) {
        printf(" %zu×%zu |", sizes[size].depth, sizes[size].width);
    }
    printf("\n|---|--:|--:|--:|\n");
    const double(*times)[SIZES] = results->nanoseconds[pattern];
    for (size_t i = 0; i < results->count; i++) {
        printf("| %s |", results->peers[i]->name);
        for (size_t size = 0; size < SIZES; size++) {
            printf(" %.1f (%.2f×) |", times[i][size], times[i][size] / times[0][size]);
        }
        printf("\n");
    }
}

/* Null if this CPU cannot run `kernel`. */
static const char *kernel_chosen(const char *kernel) {
    struct error error;
    phasm_network *network = random_network(1, 1);
    struct engine *engine = network ? engine_new(network, kernel, &error) : NULL;
    const char *name = engine ? engine_kernel_name(engine) : NULL;
    engine_free(engine);
    network_free(network);
    return name;
}

static void list_peers(struct results *results) {
    const struct peer **next = results->peers;
    *next++ = &peer_phasm;
    *next++ = &peer_phasm_guarded;
    *next++ = &peer_engine;
    *next++ = &peer_engine_guarded;
    if (kernel_chosen("avx512")) {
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
    *next++ = &peer_torchscript_tuned;
    *next++ = &peer_torchscript_traced;
#endif
    results->count = (size_t)(next - results->peers);
}

int main(int argc, char **argv) {
    char *end = NULL;
    double seconds = argc == 2 ? strtod(argv[1], &end) : 18;
    if (argc > 2 || (end && *end) || !isfinite(seconds) || seconds <= 0) {
        fprintf(stderr, "usage: %s [SECONDS]\n", argv[0]);
        return 2;
    }
    struct results results;
    list_peers(&results);
    for (size_t size = 0; size < SIZES; size++) {
        if (!measure(&results, size, seconds / (SIZES * PATTERNS))) {
            return 1;
        }
    }
    printf("Nanoseconds per call, and the ratio to the first row. %d doubles in, %d out, tanh, one "
           "thread, kernel %s.\n",
           INPUTS, OUTPUTS, kernel_chosen(NULL));
    for (size_t pattern = 0; pattern < PATTERNS; pattern++) {
        print_table(&results, pattern);
    }
    return 0;
}
