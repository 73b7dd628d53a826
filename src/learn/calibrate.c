/* Thresholds are tested in an order that is fixed before the calibration rows are seen, stopping at
 * the first that fails. The chance of accepting any bad one is then that of a single test. */
#include "learn/calibrate.h"

#include "base/order.h"
#include "base/text.h"
#include "learn/split.h"

#include <math.h>
#include <stdlib.h>

/* The thresholds are these quantiles of the tuning rows' scores. None lies beyond the data, since
 * no row can vouch for the calls there. */
static const double quantiles[] = {0.1,  0.2,  0.3,   0.4,  0.5,   0.6,   0.65,  0.7,  0.75,
                                   0.8,  0.83, 0.86,  0.88, 0.9,   0.92,  0.94,  0.95, 0.96,
                                   0.97, 0.98, 0.985, 0.99, 0.993, 0.996, 0.998, 0.999};
enum {
    THRESHOLDS = COUNT_OF(quantiles)
};

/* In tolerances. Calls this far off show how failures cluster in time, even where there are none.
 */
#define NEAR_MISS 0.5F
#define NEAR_MISS_WEIGHT 0.25 /* the wrong answers that one hints at, if tails fall as squares */

/* Of the wrong answers that the promise allows, a threshold is raised only while the held-out rows
 * show at most this share. The last few calls would be won at the price of all the margin. */
#define MARGIN 0.5

/* A threshold may let this share of decoys through. Those up to the quantile are proposed anyway:
 * the promise is about calls like the captured ones, and the user is warned. */
#define DECOY_LEAK 0.003
#define ALWAYS_PROPOSED 0.9

/* The chance of at most `wrong` failures in `count`, by the series of the incomplete beta function,
 * for a share above wrong / count. */
static double chance_of_so_few(double wrong, double count, double share) {
    double term = exp(lgamma(count + 1) - lgamma(wrong + 2) - lgamma(count - wrong) +
                      (wrong + 1) * log(share) + (count - wrong) * log1p(-share));
    double more = 0;
    for (size_t k = 0; term > 1e-12 * more; k++) {
        more += term;
        term *= share * (count + 1 + (double)k) / (wrong + 2 + (double)k);
    }
    return more > 0 ? 1 - more : 0; /* the first term underflows only far out in the tail */
}

double upper_bound(double wrong, double count) {
    if (wrong >= count) {
        return 1;
    }
    double low = wrong / count;
    double high = fmin(1 - 1e-4, (wrong + 4 + 3 * sqrt(wrong)) / count);
    for (int step = 0; step < 40 && low < high; step++) {
        double middle = (low + high) / 2;
        *(chance_of_so_few(wrong, count, middle) > 1 - CALIBRATION_CONFIDENCE ? &low : &high) =
            middle;
    }
    return fmax(low, high);
}

size_t calls_to_prove(double promise) {
    return (size_t)ceil(log(1 - CALIBRATION_CONFIDENCE) / log(promise));
}

/* How many times the variance between blocks exceeds that of independent calls; at least 1. */
static double design_effect(struct verdicts rows, double threshold, float limit) {
    double answered[SPLIT_BLOCKS] = {0};
    double marked[SPLIT_BLOCKS] = {0};
    double all_answered = 0;
    double all_marked = 0;
    for (size_t i = 0; i < rows.count; i++) {
        if ((double)rows.each[i].score <= threshold) {
            answered[i * SPLIT_BLOCKS / rows.count]++;
            marked[i * SPLIT_BLOCKS / rows.count] += rows.each[i].error > limit;
            all_answered++;
            all_marked += rows.each[i].error > limit;
        }
    }
    if (all_marked == 0 || all_marked == all_answered) {
        return 1;
    }
    double share = all_marked / all_answered;
    double squares = 0;
    for (size_t block = 0; block < SPLIT_BLOCKS; block++) {
        squares += pow(marked[block] - share * answered[block], 2);
    }
    return fmax(1, squares * SPLIT_BLOCKS / (SPLIT_BLOCKS - 1) / (all_marked * (1 - share)));
}

static struct outcome apply(struct verdicts rows, double threshold, double slack) {
    struct outcome outcome = {.threshold = threshold, .rows = rows.count};
    for (size_t i = 0; i < rows.count; i++) {
        bool answered = (double)rows.each[i].score <= threshold;
        outcome.answered += answered;
        outcome.wrong += answered && (double)rows.each[i].error > slack;
    }
    return outcome;
}

/* As if there were `scale` times the rows. */
static struct outcome test(struct verdicts rows, double threshold, double scale) {
    struct outcome outcome = apply(rows, threshold, 1);
    scale /= fmax(design_effect(rows, threshold, NEAR_MISS), design_effect(rows, threshold, 1));
    outcome.independent = scale * (double)outcome.answered;
    outcome.bound = upper_bound(scale * (double)outcome.wrong, outcome.independent);
    return outcome;
}

double calibration_share_answered(struct verdicts rows, double threshold) {
    return rows.count ? (double)apply(rows, threshold, 1).answered / (double)rows.count : 0;
}

static bool propose(const struct calibration_rows *rows, double thresholds[THRESHOLDS]) {
    struct verdicts tuning = rows->tuning;
    float *scores = calloc(tuning.count + 1, sizeof *scores);
    if (!scores) {
        return false;
    }
    size_t count = 0;
    for (size_t i = 0; i < tuning.count; i++) {
        if (isfinite(tuning.each[i].score)) {
            scores[count++] = tuning.each[i].score;
        }
    }
    qsort(scores, count, sizeof *scores, compare_floats);
    for (size_t i = 0; i < THRESHOLDS; i++) {
        /* A little above, so that rounding does not decide for scores that are all alike. */
        thresholds[i] = 1.001 * (double)scores[(size_t)(quantiles[i] * (double)count)] + 1e-6;
        if (i > 0 && quantiles[i] > ALWAYS_PROPOSED &&
            calibration_share_answered(rows->decoys, thresholds[i]) > DECOY_LEAK) {
            thresholds[i] = thresholds[i - 1];
        }
    }
    free(scores);
    return true;
}

double calibration_widest(const struct calibration_rows *rows) {
    double thresholds[THRESHOLDS];
    return propose(rows, thresholds) ? thresholds[THRESHOLDS - 1] : -1;
}

double calibration_estimate(const struct calibration_rows *rows, double promise, double slack) {
    double thresholds[THRESHOLDS];
    if (!propose(rows, thresholds)) {
        return -1;
    }
    for (size_t i = THRESHOLDS; i-- > 0;) {
        struct outcome outcome = apply(rows->tuning, thresholds[i], slack);
        if (outcome.answered > 0 &&
            (double)outcome.wrong <= MARGIN * (1 - promise) * (double)outcome.answered) {
            return (double)outcome.answered / (double)outcome.rows;
        }
    }
    return 0;
}

static double with_near_misses(struct verdicts tuning, const struct outcome *tested) {
    size_t near = apply(tuning, tested->threshold, (double)NEAR_MISS).wrong - tested->wrong;
    double wrong = (double)tested->wrong + NEAR_MISS_WEIGHT * (double)near;
    return upper_bound(wrong * tested->independent / fmax(1, (double)tested->answered),
                       tested->independent);
}

/* The test starts from the threshold that is surest to pass. */
static size_t choose_start(const struct calibration_rows *rows,
                           const double thresholds[THRESHOLDS]) {
    double scale = (double)rows->calibration.count / (double)rows->tuning.count;
    size_t start = 0;
    double lowest = HUGE_VAL;
    for (size_t i = 0; i < THRESHOLDS; i++) {
        struct outcome tested = test(rows->tuning, thresholds[i], scale);
        double bound =
            rows->heed_near_misses ? with_near_misses(rows->tuning, &tested) : tested.bound;
        if (bound <= lowest) {
            lowest = bound;
            start = i;
        }
    }
    return start;
}

static bool vetoes(struct verdicts rows, double threshold, double promise) {
    struct outcome outcome = apply(rows, threshold, 1);
    return (double)outcome.wrong > (1 - promise) * (double)outcome.answered;
}

bool calibrate(const struct calibration_rows *rows, double promise, struct outcome *outcome,
               bool *kept) {
    double thresholds[THRESHOLDS];
    if (!propose(rows, thresholds)) {
        return false;
    }
    *kept = false;
    for (size_t i = choose_start(rows, thresholds); i < THRESHOLDS; i++) {
        struct outcome tested = test(rows->calibration, thresholds[i], 1);
        bool passed = tested.bound <= 1 - promise && !vetoes(rows->calls, thresholds[i], promise) &&
                      !vetoes(rows->recent, thresholds[i], promise);
        struct outcome tuned = apply(rows->tuning, thresholds[i], 1);
        passed &= !*kept || (double)(tested.wrong + tuned.wrong) <=
                                MARGIN * (1 - promise) * (double)(tested.answered + tuned.answered);
        if (passed || !*kept) {
            *outcome = tested;
        }
        if (!passed) {
            break;
        }
        *kept = true;
    }
    return true;
}
