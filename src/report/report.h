/* Judges a stored model on rows that it was not trained on. docs/report.md defines each figure. */
#ifndef PHASM_REPORT_REPORT_H
#define PHASM_REPORT_REPORT_H

#include "base/json.h"
#include "report/baselines.h"
#include "report/numbers.h"
#include "report/statistics.h"

enum report_rows {
    REPORT_VALIDATION,
    REPORT_HELD_OUT,
    REPORT_ANY_ROWS /* the first of those that the model has */
};
extern const char *const report_rows_names[REPORT_ANY_ROWS];

struct report_options {
    unsigned version; /* 0 for the current one */
    enum report_rows rows;
    double audit;               /* the share of answered calls that also run the original */
    double min_answered;        /* the check fails below this share */
    struct backend_place place; /* for a model that stays in libtorch */
};

enum {
    REPORT_WORST_CASES = 10
};

struct worst_case {
    const char *row;
    struct number output; /* the one that is furthest off */
    double predicted;     /* NaN if the answer lacks it */
    struct verdict verdict;
};

/* In seconds per call. The last two are 0 if the original was never timed. */
struct speed {
    double network;
    double original;
    double expected;
};

struct report {
    struct report_options options; /* with the version and the rows that were found */
    struct model *model;
    struct module *running; /* null unless the model stays in libtorch */
    struct model_parts parts;
    cJSON *training; /* what the model file says of its training */

    uint64_t recorded; /* more than rows.count if those are a sample */
    struct row_list rows;
    struct verdicts verdicts;
    size_t answered;
    size_t wrong; /* of those */
    size_t fallbacks[FAULT_END];

    /* The calls whose errors are described, worst first: those answered or, if there are none, all
     * for which the network has a result. */
    struct row_list described;
    struct error_summary errors;
    struct output_figures *outputs; /* worst first */
    size_t output_count;
    struct worst_case worst[REPORT_WORST_CASES];
    size_t worst_count;

    double answered_at[TRADE_OFF_POINTS];
    struct error_summary unguarded;
    struct baselines baselines;
    struct speed speed;
    char failure[256]; /* why the check fails; empty if it passes */
};

/* Free the report even after a failure. */
bool report_make(const char *folder, const struct report_options *options, struct report *report,
                 struct error *error);
void report_free(struct report *report);

bool report_describes(const struct report *report, size_t row);

/* Null if the model comes with none. */
const char *report_advice(const struct report *report);

struct fallback_name {
    const char *key;
    const char *words;
};
struct fallback_name report_fallback_name(enum fault fault);

/* The page, for the caller to free. `prediction` is null, or the markup of a section on the whole
 * program.
 */
char *report_page(const struct report *report, const char *prediction, struct error *error);

/* Starts a document with the figures. */
void report_json(const struct report *report, struct json_writer *writer);

#endif
