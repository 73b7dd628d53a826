/* Chooses the guard's threshold so that the promise holds. docs/accuracy.md gives the method. */
#ifndef PHASM_LEARN_CALIBRATE_H
#define PHASM_LEARN_CALIBRATE_H

#include "learn/examiner.h"

#define CALIBRATION_CONFIDENCE 0.95

/* What a threshold does to some rows. */
struct outcome {
    double threshold;
    size_t rows;
    size_t answered;
    size_t wrong;       /* of those */
    double independent; /* the answered calls are worth this many independent ones */
    double bound;       /* on the share of answered calls that are wrong, at the confidence */
};

/* The Clopper-Pearson upper bound on a share, from `wrong` of `count`. Neither need be whole. */
double upper_bound(double wrong, double count);

/* How many answered calls, none of them wrong, it takes to bear out a promise. */
size_t calls_to_prove(double promise);

struct calibration_rows {
    struct verdicts tuning;      /* these propose thresholds, and the order to try them in */
    struct verdicts decoys;      /* a threshold that lets these through is not proposed */
    struct verdicts calibration; /* these test them, and have been used for nothing else */
    struct verdicts calls;       /* a sample of all calls, repeats included, can only veto one */
    /* In choosing where to start, as after guided rounds, which leave too few tuning rows to show
     * the wrong answers themselves. */
    bool heed_near_misses;
    struct verdicts recent; /* so can those calibration rows that are most like the calls to come */
};

/* The share of calls that a model can be expected to answer, going by the first two alone, and with
 * tolerances that are `slack` times as wide. Negative when out of memory. */
double calibration_estimate(const struct calibration_rows *rows, double promise, double slack);

/* The highest threshold that the first two would propose. Negative when out of memory. */
double calibration_widest(const struct calibration_rows *rows);

/* The share of rows that a threshold lets through. */
double calibration_share_answered(struct verdicts rows, double threshold);

/* The outcome on the calibration rows: of the highest threshold that passes, or else of the one
 * that failed first. False when out of memory. */
bool calibrate(const struct calibration_rows *rows, double promise, struct outcome *outcome,
               bool *kept);

#endif
