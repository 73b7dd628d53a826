/* Summaries: one small JSON file for each process that watched the original, with its timings and,
 * in summary mode, the ranges of its variables. */
#ifndef PHASM_STORE_SUMMARY_H
#define PHASM_STORE_SUMMARY_H

#include "optics/binding.h"

/* Over all elements. low > high if no finite value was seen. */
struct summary_range {
    double low;
    double high;
    uint64_t not_finite;
};

/* Whole runs of a program in which the original answered every call. Times are sums over the runs,
 * by the wall clock, and leave out what phasm spent on watching. */
struct summary_runs {
    uint64_t count;
    uint64_t calls;
    uint64_t threads; /* the most that shared the calls of one run */
    double seconds;
    double original_seconds; /* of those, for the mean thread */
    double thread_seconds;   /* the same for all threads together; only a reader works it out */
    double waiting_seconds;  /* likewise, in which the program had no processor or needed none */
    double delayed_seconds;  /* of that, in which other programs held the processor */
    bool is_indirect; /* calls passed a layer such as Fortran's or the agent's, whose time is in
                         these */
};

struct summary {
    uint64_t calls;
    uint64_t timed_calls;
    double seconds; /* that the timed calls took together */
    double fastest;
    double slowest;
    struct summary_range *ranges; /* null, or by variable and then side; for the owner to free */
    struct summary_runs runs;
};

/* Takes in another's calls. False if memory ran out. */
bool summary_merge(struct summary *summary, const struct summary *other,
                   const struct binding *binding);

/* Writes or replaces a file. `*path` starts as null, is set on first use, and is for the caller to
 * free. */
bool summary_write(const char *folder, const struct binding *binding, const struct summary *summary,
                   char **path, struct error *error);

/* Merges every summary of this binding. A message names each file that is passed over. */
bool summary_read_all(const char *folder, const struct binding *binding, struct summary *summary,
                      struct error *error);

/* The mean time of the original, or 0 if it is not known. */
static inline double summary_seconds_per_call(const struct summary *summary) {
    return summary->timed_calls ? summary->seconds / (double)summary->timed_calls : 0;
}

#endif
