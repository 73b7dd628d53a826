/* Order statistics of errors and of the guard's scores. */
#ifndef PHASM_REPORT_STATISTICS_H
#define PHASM_REPORT_STATISTICS_H

#include "learn/examiner.h"

static inline double share_of(size_t part, size_t whole) {
    return whole > 0 ? (double)part / (double)whole : 0;
}

/* A value, and the place that it came from. */
struct ranked {
    double value;
    size_t index;
};

/* Rising, and by index among equals. No value may be NaN. */
void ranked_sort(struct ranked *items, size_t count);

/* The least of the sorted values that this share of them does not exceed. `count` is not 0. */
double ranked_quantile(const struct ranked *sorted, size_t count, double share);

/* In tolerances. All zero without calls. */
struct error_summary {
    size_t calls;
    size_t wrong;
    double median;
    double percentile_99;
    double worst;
};

/* Sorts the errors. */
struct error_summary summarize_errors(struct ranked *errors, size_t count);

static inline double summary_within(const struct error_summary *summary) {
    return share_of(summary->calls - summary->wrong, summary->calls);
}

enum {
    TRADE_OFF_POINTS = 49
};

/* A multiple of the tolerance: eight to a decade, from a hundredth up. */
double trade_off_multiple(size_t point);

/* For each multiple, the largest share of calls that any threshold on the score answers while the
 * promise holds on these very calls. False when out of memory. */
bool trade_off(struct verdicts verdicts, double promise, double answered[TRADE_OFF_POINTS]);

#endif
