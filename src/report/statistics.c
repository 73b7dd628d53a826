/* Sorts, and reads figures off the sorted values. */
#include "report/statistics.h"

#include <math.h>
#include <stdlib.h>

static int compare_ranked(const void *left, const void *right) {
    const struct ranked *a = left;
    const struct ranked *b = right;
    int order = (a->value > b->value) - (a->value < b->value);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

void ranked_sort(struct ranked *items, size_t count) {
    qsort(items, count, sizeof *items, compare_ranked);
}

double ranked_quantile(const struct ranked *sorted, size_t count, double share) {
    return sorted[(size_t)fmax(1, ceil(share * (double)count)) - 1].value;
}

struct error_summary summarize_errors(struct ranked *errors, size_t count) {
    struct error_summary summary = {.calls = count};
    if (count > 0) {
        ranked_sort(errors, count);
        summary.median = ranked_quantile(errors, count, 0.5);
        summary.percentile_99 = ranked_quantile(errors, count, 0.99);
        summary.worst = errors[count - 1].value;
    }
    for (size_t i = 0; i < count; i++) {
        summary.wrong += errors[i].value > 1;
    }
    return summary;
}

double trade_off_multiple(size_t point) {
    return pow(10, (double)point / 8 - 2);
}

bool trade_off(struct verdicts verdicts, double promise, double answered[TRADE_OFF_POINTS]) {
    struct ranked *scores = calloc(verdicts.count + 1, sizeof *scores);
    if (!scores) {
        return false;
    }
    size_t count = 0;
    for (size_t i = 0; i < verdicts.count; i++) {
        if (isfinite(verdicts.each[i].score)) {
            scores[count++] = (struct ranked){(double)verdicts.each[i].score, i};
        }
    }
    ranked_sort(scores, count);
    for (size_t point = 0; point < TRADE_OFF_POINTS; point++) {
        double multiple = trade_off_multiple(point);
        size_t within = 0;
        size_t most = 0;
        for (size_t i = 0; i < count; i++) {
            within += (double)verdicts.each[scores[i].index].error <= multiple;
            /* No threshold parts equal scores. */
            if ((i + 1 == count || scores[i + 1].value > scores[i].value) &&
                share_of(within, i + 1) >= promise) {
                most = i + 1;
            }
        }
        answered[point] = share_of(most, verdicts.count);
    }
    free(scores);
    return true;
}
