/* Least-squares fits in the codec's features, to show whether a network is needed at all. */
#ifndef PHASM_REPORT_BASELINES_H
#define PHASM_REPORT_BASELINES_H

#include "report/statistics.h"

struct baseline {
    int degree;
    size_t terms;
    struct error_summary errors;
    bool would_do; /* it keeps the promise, with no guard */
};

struct baselines {
    struct baseline fits[2]; /* linear, then polynomial, as far as rows and time allow */
    size_t count;
    size_t rows;     /* that they were fitted to */
    size_t captures; /* that were read */
    size_t shared;   /* of those, left out for having the inputs of a judged row */
};

/* Fits to the folder's captures, and judges on the rows whose verdicts have no fault. */
bool baselines_measure(const char *folder, const struct model_parts *model,
                       const struct row_list *judged, struct verdicts verdicts,
                       struct baselines *baselines, struct error *error);

#endif
