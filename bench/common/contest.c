/* Gives every peer the same seeded inputs, and takes the first peer's answers as right. */
#include "common/contest.h"

#include "base/random.h"
#include "common/networks.h"
#include "common/timing.h"
#include "engine/packing.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

const struct size contest_sizes[SIZES] = {{2, 32}, {3, 64}, {4, 128}};

enum {
    WARM_UP_CALLS = 3 /* libtorch profiles the first, and optimises on the second */
};

/* Well above what float rounding leaves between two rivals, on outputs of about 1. */
static const double agreement = 2e-5;

void call_independently(void *context, size_t calls) {
    const struct rival rival = *(struct rival *)context;
    for (size_t i = 0; i < calls; i++) {
        size_t row = i % SINGLE_ROWS;
        rival.peer->call(rival.context, rival.inputs + row * INPUTS, rival.outputs + row * OUTPUTS);
    }
}

void call_repeatedly(void *context, size_t calls) {
    const struct rival *rival = context;
    for (size_t i = 0; i < calls; i++) {
        rival->peer->call(rival->context, rival->inputs, rival->outputs);
    }
}

static bool open_rival(struct rival *rival, const struct peer *peer, const struct task *task,
                       size_t rows) {
    *rival =
        (struct rival){peer, NULL, rows, calloc(rows, (INPUTS + OUTPUTS) * sizeof(double)), NULL};
    if (!rival->inputs) {
        fputs("out of memory\n", stderr);
        return false;
    }
    rival->outputs = rival->inputs + rows * INPUTS;
    uint64_t seed = 2;
    for (size_t i = 0; i < rows * INPUTS; i++) {
        rival->inputs[i] = random_uniform(&seed, -0.9, 0.9);
    }
    rival->context = peer->open(task);
    return rival->context != NULL;
}

static bool close_rival(struct rival *rival) {
    free(rival->inputs);
    return rival->context && rival->peer->close(rival->context);
}

static bool agrees(const struct rival *rival, const struct rival *first) {
    for (size_t i = 0; !rival->peer->gives_no_answers && i < rival->rows * OUTPUTS; i++) {
        double found = rival->outputs[i];
        double expected = first->outputs[i];
        if (!(fabs(found - expected) <= agreement)) {
            fprintf(stderr, "%s gives %.9g where %s gives %.9g\n", rival->peer->name, found,
                    first->peer->name, expected);
            return false;
        }
    }
    return true;
}

/* Otherwise glibc may hand a peer's large tensors back to the system after every call. */
static void keep_freed_memory(void) {
#ifdef M_MMAP_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, 32 << 20); /* the most that it allows */
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
#endif
}

bool contest_run(struct contest *contest, size_t size, double seconds) {
    keep_freed_memory();
    phasm_network *network = random_network(contest_sizes[size].depth, contest_sizes[size].width);
    if (network && contest->rounds_weights) {
        shorts_round(network);
    }
    struct task task = contest->task;
    task.network = network;
    bool single = contest->pattern != call_repeatedly;
    size_t rows = single ? SINGLE_ROWS : task.rows, count = 0;
    struct rival rivals[MAX_PEERS];
    struct timing_entry entries[MAX_PEERS];
    bool good = network != NULL;
    for (; good && contest->peers[count]; count++) {
        entries[count] = (struct timing_entry){.run = contest->pattern, .context = &rivals[count]};
        good = open_rival(&rivals[count], contest->peers[count], &task, rows);
        if (good) {
            contest->pattern(&rivals[count], single ? SINGLE_ROWS : WARM_UP_CALLS);
            good = agrees(&rivals[count], rivals);
        }
    }
    if (good) {
        timing_compare(entries, count, seconds);
    }
    for (size_t i = 0; i < count; i++) {
        contest->nanoseconds[size][i] = entries[i].nanoseconds / (double)task.rows;
        good = close_rival(&rivals[i]) && good;
    }
    network_free(network);
    return good;
}

void print_heading(const char *title) {
    printf("\n| %s |", title);
    for (size_t size = 0; size < SIZES; size++) {
        printf(" %zu×%zu |", contest_sizes[size].depth, contest_sizes[size].width);
    }
    printf("\n|---|--:|--:|--:|\n");
}

bool contest_report(struct contest *contest, double seconds) {
    for (size_t size = 0; size < SIZES; size++) {
        if (!contest_run(contest, size, seconds / SIZES)) {
            return false;
        }
    }
    print_heading(contest->title);
    for (size_t i = 0; contest->peers[i]; i++) {
        printf("| %s |", contest->peers[i]->name);
        for (size_t size = 0; size < SIZES; size++) {
            const double *times = contest->nanoseconds[size];
            printf(" %.1f (%.2f×) |", times[i], times[i] / times[0]);
        }
        printf("\n");
    }
    return true;
}

double parse_seconds(const char *text) {
    char *end;
    double seconds = strtod(text, &end);
    return !*end && isfinite(seconds) && seconds > 0 ? seconds : 0;
}

double seconds_argument(int argc, char **argv, double usual) {
    double seconds = argc == 2 ? parse_seconds(argv[1]) : usual;
    if (argc > 2 || seconds == 0) {
        fprintf(stderr, "usage: %s [SECONDS]\n", argv[0]);
        exit(2);
    }
    return seconds;
}

const char *best_kernel(void) {
    struct error error;
    return engine_find_kernel(NULL, &error)->name;
}
