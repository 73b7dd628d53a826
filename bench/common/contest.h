/* Checks that peers give the same answers, times them, and prints Markdown. What returns false has
 * said why. */
#ifndef PHASM_BENCH_CONTEST_H
#define PHASM_BENCH_CONTEST_H

#include "common/peers.h"

enum {
    MAX_PEERS = 15,
    SIZES = 3,
    /* Enough that no call repeats the last, few enough to leave the cache to weights. */
    SINGLE_ROWS = 16,
    BATCH_ROWS = 1024,
};

/* A peer at work. It has data for one call, or for SINGLE_ROWS calls of one row. */
struct rival {
    const struct peer *peer;
    void *context;
    size_t rows; /* of data */
    double *inputs, *outputs;
};

/* Makes calls on a struct rival. */
typedef void call_pattern(void *rival, size_t calls);

/* For calls of one row, as in a loop over cells: the CPU may start one before the last has ended.
 */
call_pattern call_independently;
call_pattern call_repeatedly;

struct contest {
    const char *title;
    const struct peer *peers[MAX_PEERS + 1]; /* a null ends them */
    call_pattern *pattern;
    struct task task;
    bool rounds_weights; /* for all peers, as training does where the tolerance allows */
    double nanoseconds[SIZES][MAX_PEERS]; /* the results, per row */
};

extern const struct size { size_t depth, width; } contest_sizes[SIZES];

/* Both take about `seconds`. The second runs every size and prints a table. */
bool contest_run(struct contest *contest, size_t size, double seconds);
bool contest_report(struct contest *contest, double seconds);

/* For tables with a column for each size. */
void print_heading(const char *title);

/* Zero unless `text` is a positive number. */
double parse_seconds(const char *text);

/* The one optional argument of a benchmark. Exits if it is wrong. */
double seconds_argument(int argc, char **argv, double usual);

/* The name of phasm's best kernel on this CPU. */
const char *best_kernel(void);

#endif
