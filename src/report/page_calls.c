/* The page's sections on whole calls: how their errors are spread, and where the large ones lie. */
#include "report/page.h"

#include "base/random.h"

#include <stdlib.h>

enum {
    HISTOGRAM_BINS = 44, /* about */
    MOST_INPUTS = 12,
    RANKING_BINS = 8,
    TREND_BINS = 16,
    CALLS_PER_BIN = 50, /* at least */
    MOST_RUG_MARKS = 300
};

/* ---- The distribution ----------------------------------------------------------------------- */

void page_distribution(struct page *page) {
    const struct report *report = page->report;
    struct axis x = page->error_axis;
    /* Bins end at whole steps of the logarithm, so that none straddles the tolerance. */
    double step = (log(x.high) - log(x.low)) / HISTOGRAM_BINS;
    double first = floor(log(x.low) / step);
    double counts[2][HISTOGRAM_BINS + 2] = {{0}};
    struct axis y = {.low = 0.5, .high = 10, .is_log = true, .title = "calls"};
    for (size_t i = 0; i < report->rows.count; i++) {
        struct verdict verdict = report->verdicts.each[i];
        if (!verdict.fault) {
            double error = fmin(fmax((double)verdict.error, x.low), x.high);
            size_t bin = (size_t)fmax(0, ceil(log(error) / step) - first - 1);
            axis_include(&y, 1.5 * ++counts[!report_describes(report, i)][bin]);
        }
    }
    x.low = exp(first * step);
    x.high = exp((first + HISTOGRAM_BINS + 1) * step);
    text_append(page->html, "<figure><figcaption>Error distribution</figcaption>");
    struct plot plot = plot_begin(page->html, x, y, PLOT_HEIGHT, "Histogram of errors");
    for (int bin = 0; bin <= HISTOGRAM_BINS; bin++) {
        if (counts[0][bin] > 0) {
            plot_box(&plot, first + bin < 0 ? "main" : "wrong", exp((first + bin + 0.06) * step),
                     y.low, exp((first + bin + 0.94) * step), counts[0][bin]);
        }
    }
    plot_path(&plot, "line refused");
    for (int bin = 0; report->unguarded.calls > report->errors.calls && bin <= HISTOGRAM_BINS;
         bin++) {
        plot_line_to(&plot, exp((first + bin) * step), counts[1][bin]);
        if (counts[1][bin] == 0) {
            plot_path(&plot, "line refused"); /* a gap, in place of a line along the axis */
        }
        plot_line_to(&plot, exp((first + bin + 1) * step), counts[1][bin]);
    }
    plot_segment(&plot, "dashed ink", 1, y.low, 1, y.high);
    plot_end(&plot);
    page_legend(page);
    text_append(page->html,
                "</div><p>A call's error is that of its worst output, and the dashed line is the "
                "tolerance. The end bins take all beyond them. Of the %s, half are within %s "
                "tolerances and 99%% within %s.",
                page_subject(page), html_number(report->errors.median, 2).text,
                html_number(report->errors.percentile_99, 2).text);
    if (report->answered > 0 && report->unguarded.wrong > 0) {
        text_append(page->html, " The guard stops %s of the %s that the network gets wrong.",
                    html_count(report->unguarded.wrong - report->wrong).text,
                    html_count(report->unguarded.wrong).text);
    }
    text_append(page->html, "</figure>\n");
}

/* ---- Inputs --------------------------------------------------------------------------------- */

/* The variance of the error's logarithm between stretches of the input; negative for a constant. */
static double influence(const struct page *page, struct number number) {
    struct axis axis = page_axis(page, number, "");
    if (!(axis.low < axis.high)) {
        return -1;
    }
    axis = axis_padded(axis);
    double sums[RANKING_BINS + 1] = {0};
    double counts[RANKING_BINS + 1] = {0};
    double sum = 0;
    double count = 0;
    for (const struct dot *dot = page->dots; dot < page->dots + page->dot_count; dot++) {
        double value = number_value(number, dot->row);
        if (!isnan(value)) {
            size_t bin = (size_t)(RANKING_BINS * axis_fraction(&axis, value));
            double height = axis_fraction(&page->error_axis, dot->error);
            sums[bin] += height;
            counts[bin]++;
            sum += height;
            count++;
        }
    }
    double between = 0;
    for (size_t bin = 0; bin <= RANKING_BINS; bin++) {
        between +=
            counts[bin] > 0 ? counts[bin] * pow(sums[bin] / counts[bin] - sum / count, 2) : 0;
    }
    return between;
}

/* The inputs that vary, those that matter most first. Null when out of memory. */
static struct number *rank_inputs(struct page *page, size_t *varying, size_t *count) {
    struct number *numbers = numbers_list(page->report->parts.binding, SIDE_IN, count);
    struct ranked *order = calloc(*count + 1, sizeof *order);
    struct number *ranked = numbers && order ? calloc(*count + 1, sizeof *ranked) : NULL;
    *varying = 0;
    if (ranked) {
        for (size_t i = 0; i < *count; i++) {
            order[i] = (struct ranked){-influence(page, numbers[i]), i};
        }
        ranked_sort(order, *count);
        for (size_t i = 0; i < *count; i++) {
            ranked[i] = numbers[order[i].index];
            *varying += order[i].value <= 0;
        }
    }
    page->html->failed |= !ranked;
    free(numbers);
    free(order);
    return ranked;
}

/* Through bins of equally many calls, of all those described. */
static void draw_trend(struct page *page, struct plot *plot, struct number number) {
    const struct report *report = page->report;
    struct ranked *calls = page->scratch;
    size_t count = 0;
    for (size_t i = 0; i < report->rows.count; i++) {
        double value = number_value(number, row_list_at(&report->rows, i));
        if (isfinite(value) && report_describes(report, i)) {
            calls[count++] = (struct ranked){value, i};
        }
    }
    ranked_sort(calls, count);
    size_t bins = count / CALLS_PER_BIN < TREND_BINS ? count / CALLS_PER_BIN : TREND_BINS;
    plot_path(plot, "line ink");
    for (size_t start = 0, end = 0; bins > 0 && start < count; start = end) {
        end = count - start < 2 * (count / bins) ? count : start + count / bins;
        while (end < count && calls[end].value == calls[end - 1].value) {
            end++;
        }
        double middle = ranked_quantile(calls + start, end - start, 0.5);
        for (size_t i = start; i < end; i++) {
            calls[i].value = (double)report->verdicts.each[calls[i].index].error;
        }
        ranked_sort(calls + start, end - start);
        plot_line_to(plot, middle, ranked_quantile(calls + start, end - start, 0.95));
    }
}

static void add_input(struct page *page, struct number number) {
    const struct report *report = page->report;
    bool is_label = number_is_label(number);
    struct axis x = axis_padded(page_axis(page, number, is_label ? "category" : "value"));
    text_append(page->html, "<figure><figcaption><code>%s</code></figcaption>",
                escaped(number_name(number).text).text);
    struct plot plot =
        plot_begin(page->html, x, page->error_axis, PLOT_HEIGHT, "Error over an input");
    uint64_t seed = 0;
    for (enum dot_kind kind = 0; kind < DOT_KINDS; kind++) {
        plot_path(&plot, dot_styles[kind]);
        for (const struct dot *dot = page->dots; dot < page->dots + page->dot_count; dot++) {
            if (dot->answer && dot_kind(dot, dot->error) == kind) {
                double jitter = x.is_whole ? random_uniform(&seed, -0.25, 0.25) : 0;
                plot_dot(&plot, number_value(number, dot->row) + jitter, dot->error);
            }
        }
    }
    plot_path(&plot, "rug refused");
    size_t stride = (report->rows.count - report->unguarded.calls) / MOST_RUG_MARKS + 1;
    for (size_t i = 0, seen = 0; i < report->rows.count; i++) {
        if (report->verdicts.each[i].fault && seen++ % stride == 0) {
            plot_rug(&plot, number_value(number, row_list_at(&report->rows, i)));
        }
    }
    if (!is_label) {
        draw_trend(page, &plot, number);
    }
    plot_segment(&plot, "dashed ink", x.low, 1, x.high, 1);
    plot_end(&plot);
    text_append(page->html, "</figure>\n");
}

void page_inputs(struct page *page) {
    size_t varying = 0;
    size_t count = 0;
    struct number *inputs = rank_inputs(page, &varying, &count);
    size_t shown = varying < MOST_INPUTS ? varying : MOST_INPUTS;
    text_append(page->html, "<p>The input that the error depends on most comes first. Ticks along "
                            "the bottom are calls for which the network has no result, such as "
                            "those outside the trained range.");
    if (shown < varying) {
        text_append(page->html, " These are the first %zu of %s.", shown, html_count(varying).text);
    }
    if (varying < count) {
        text_append(page->html, " Inputs that do not vary are left out.");
    }
    page_legend(page);
    text_append(page->html,
                "<span class='line ink'>95th percentile</span>"
                "<span class='line dashed ink'>tolerance</span></div><div class=plots>");
    for (size_t i = 0; i < shown; i++) {
        add_input(page, inputs[i]);
    }
    text_append(page->html, "</div>");
    free(inputs);
}

/* ---- The worst ------------------------------------------------------------------------------ */

static void add_value(struct page *page, double value, int digits) {
    text_append(page->html, "<td>%s", html_number(value, digits).text);
}

/* Enough to tell the two apart. */
static int digits_for(double truth, double predicted) {
    return (int)fmin(17, fmax(5, 3 + log10(fabs(truth / (predicted - truth)))));
}

void page_worst_cases(struct page *page) {
    const struct report *report = page->report;
    size_t varying = 0;
    size_t count = 0;
    struct number *inputs = rank_inputs(page, &varying, &count);
    size_t shown = !inputs ? 0 : count < MOST_INPUTS ? count : MOST_INPUTS;
    text_append(page->html,
                "<p>Of the %s, with %s. Errors are in tolerances, and the guard refuses a score "
                "above 1. <code>--json</code> has every input to the last digit."
                "<div class=table><table><thead><tr><th>Output<th>Error<th>True<th>Predicted"
                "<th>Score",
                page_subject(page), shown < count ? "the inputs that matter most" : "their inputs");
    for (size_t i = 0; i < shown; i++) {
        text_append(page->html, "<th><code>%s</code>", escaped(number_name(inputs[i]).text).text);
    }
    text_append(page->html, "<tbody>");
    for (size_t i = 0; i < report->worst_count; i++) {
        const struct worst_case *worst = &report->worst[i];
        double truth = number_value(worst->output, worst->row);
        text_append(page->html, "\n<tr><td><code>%s</code>",
                    escaped(number_name(worst->output).text).text);
        page_error_cell(page, (double)worst->verdict.error);
        add_value(page, truth, digits_for(truth, worst->predicted));
        add_value(page, worst->predicted, digits_for(truth, worst->predicted));
        add_value(page, (double)worst->verdict.score, 2);
        for (size_t k = 0; k < shown; k++) {
            add_value(page, number_value(inputs[k], worst->row),
                      type_is_integer(inputs[k].variable->type) ? 17 : 4);
        }
    }
    html_table_end(page->html);
    free(inputs);
}
