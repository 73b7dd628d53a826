/* What the sections of the page share. A failed allocation sticks in `html`. */
#ifndef PHASM_REPORT_PAGE_H
#define PHASM_REPORT_PAGE_H

#include "report/plot.h"
#include "report/report.h"

/* In the order of drawing. */
enum dot_kind {
    DOT_WITHIN,
    DOT_REFUSED,
    DOT_WRONG,
    DOT_KINDS
};

/* A call that the scatter plots show. */
struct dot {
    const char *row;
    const char *answer; /* null if the network has no result */
    double error;
    bool is_described;
};

struct page {
    const struct report *report;
    struct text *html;
    const char *prediction;
    struct dot *dots;
    size_t dot_count;
    struct axis error_axis;
    struct ranked *scratch; /* one for each row */
};

enum {
    PLOT_HEIGHT = 220
};

extern const char *const dot_styles[DOT_KINDS];

/* `error` is that of the whole call, or of one output. */
enum dot_kind dot_kind(const struct dot *dot, double error);

/* Opens the legend, for the caller to add to and close. */
void page_legend(struct page *page);

/* What the described calls are, such as "answered calls". */
const char *page_subject(const struct page *page);

/* An axis for a number: logarithmic if its values crowd at the low end of several decades. */
struct axis page_axis(const struct page *page, struct number number, const char *title);

/* A table cell with an error in tolerances, marked if it is too large. */
void page_error_cell(struct page *page, double error);

void page_outputs(struct page *page);
void page_distribution(struct page *page);
void page_inputs(struct page *page);
void page_worst_cases(struct page *page);
void page_trade_off(struct page *page);
void page_costs(struct page *page);
void page_baselines(struct page *page);
void page_training(struct page *page);

#endif
