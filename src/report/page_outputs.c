/* The page's section on each output: a table, and plots of the worst. */
#include "report/page.h"

enum {
    MOST_PLOTTED = 6,
    MOST_LISTED = 12,
    RESIDUAL_HEIGHT = 160
};

static void add_row(struct page *page, const struct output_figures *output) {
    struct text *html = page->html;
    text_append(html, "<tr><td><code>%s</code>", escaped(number_name(output->number).text).text);
    if (output->calls == 0) {
        text_append(html, "<td colspan=7>absent from these calls\n");
        return;
    }
    text_append(html, "<td>%s",
                html_percent(share_of(output->calls - output->wrong, output->calls)).text);
    page_error_cell(page, output->worst_in_tolerances);
    if (output->measured == 0) {
        text_append(html, "<td colspan=5><small>%s</small>\n",
                    number_is_label(output->number) ? "a category or status, which must be exact"
                                                    : "no error is finite");
        return;
    }
    const double cells[] = {output->tolerance, output->rmse, output->bias, output->worst,
                            output->deviation};
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        text_append(html, "<td>%s", html_number(cells[i], 3).text);
    }
}

static void add_table(struct page *page) {
    const struct report *report = page->report;
    html_table_begin(page->html, "Output|Within|Worst, in tolerances|Mean tolerance|RMSE|Bias|"
                                 "Worst error|Standard deviation");
    double within = 1;
    double worst = 0;
    for (size_t i = 0; i < report->output_count; i++) {
        const struct output_figures *output = &report->outputs[i];
        if (i < MOST_LISTED) {
            add_row(page, output);
        } else {
            within = fmin(within, 1 - share_of(output->wrong, output->calls));
            worst = fmax(worst, output->worst_in_tolerances);
        }
    }
    if (report->output_count > MOST_LISTED) {
        text_append(page->html, "<tr><td>%s more<td>≥ %s",
                    html_count(report->output_count - MOST_LISTED).text, html_percent(within).text);
        page_error_cell(page, worst);
        text_append(page->html, "<td colspan=5><small><code>--json</code> lists them all</small>");
    }
    html_table_end(page->html);
}

static double residual(const struct page *page, struct number number, const struct dot *dot) {
    return dot->answer ? number_error(page->report->parts.codec, number, dot->row, dot->answer)
                       : (double)NAN;
}

static void scatter(struct page *page, struct plot *plot, struct number number, bool residuals) {
    for (enum dot_kind kind = 0; kind < DOT_KINDS; kind++) {
        plot_path(plot, dot_styles[kind]);
        for (const struct dot *dot = page->dots; dot < page->dots + page->dot_count; dot++) {
            double error = residual(page, number, dot);
            if (dot->answer && dot_kind(dot, error) == kind) {
                plot_dot(plot, number_value(number, dot->row),
                         residuals ? error : number_value(number, dot->answer));
            }
        }
    }
    plot_end(plot);
}

static void add_figure(struct page *page, const struct output_figures *output, bool is_alone) {
    struct number number = output->number;
    struct axis x = axis_padded(page_axis(page, number, "true"));
    struct axis y = x;
    y.title = "predicted";
    text_append(page->html,
                "<figure><figcaption><code>%s</code> <small>RMSE %s</small></figcaption><div%s>",
                escaped(number_name(number).text).text, html_number(output->rmse, 2).text,
                is_alone ? " class='plots wide'" : "");
    struct plot plot = plot_begin(page->html, x, y, PLOT_HEIGHT, "Predicted against true");
    plot_segment(&plot, "dashed plain", x.low, x.low, x.high, x.high);
    scatter(page, &plot, number, false);

    y = (struct axis){.low = -1.2, .high = 1.2, .title = "residual, in tolerances"};
    for (const struct dot *dot = page->dots; dot < page->dots + page->dot_count; dot++) {
        if (dot->is_described) {
            axis_include(&y, residual(page, number, dot));
            axis_include(&y, -residual(page, number, dot));
        }
    }
    y.is_signed_log = y.high > 20; /* or the band would vanish */
    plot = plot_begin(page->html, x, axis_padded(y), is_alone ? PLOT_HEIGHT : RESIDUAL_HEIGHT,
                      "Residual against true");
    plot_box(&plot, "band good", x.low, -1, x.high, 1);
    scatter(page, &plot, number, true);
    text_append(page->html, "</div></figure>\n");
}

void page_outputs(struct page *page) {
    const struct report *report = page->report;
    text_append(page->html,
                "<p>Over the %s, worst output first. A residual is predicted less true, and the "
                "green band is the tolerance. The plots show %s calls%s; a point beyond an axis is "
                "drawn at its edge.",
                page_subject(page), html_count(page->dot_count).text,
                page->dot_count < report->rows.count ? ": an even sample, and the worst" : "");
    add_table(page);
    const struct output_figures *plotted[MOST_PLOTTED];
    size_t count = 0;
    for (size_t i = 0; i < report->output_count && count < MOST_PLOTTED; i++) {
        if (report->outputs[i].deviation > 0 || report->outputs[i].worst > 0) {
            plotted[count++] = &report->outputs[i];
        }
    }
    if (count > 0) {
        page_legend(page);
        text_append(page->html, "</div><div class='plots%s'>", count > 2 ? "" : " wide");
        for (size_t i = 0; i < count; i++) {
            add_figure(page, plotted[i], count == 1);
        }
        text_append(page->html, "</div>");
    }
}
