/* The page's sections on what the model costs, and on what else could have been chosen. */
#include "report/page.h"

#include <stdlib.h>

void page_trade_off(struct page *page) {
    const struct report *report = page->report;
    const double *answered = report->answered_at;
    /* The plot leaves out the flat ends of the curve. */
    size_t first = 0;
    size_t last = TRADE_OFF_POINTS - 1;
    while (trade_off_multiple(first) < 0.3 && answered[first + 2] < 0.005) {
        first++;
    }
    while (trade_off_multiple(last) > 4 && answered[last - 2] == answered[TRADE_OFF_POINTS - 1]) {
        last--;
    }
    struct axis x = {.low = trade_off_multiple(first),
                     .high = trade_off_multiple(last),
                     .is_log = true,
                     .title = "tolerance, as a multiple of the present one"};
    struct axis y = {.low = 0, .high = 103, .title = "calls answered, %"};
    text_append(page->html, "<figure><figcaption>Answered share against tolerance</figcaption>");
    struct plot plot =
        plot_begin(page->html, x, y, PLOT_HEIGHT, "Answered share against tolerance");
    plot_segment(&plot, "dashed ink", 1, y.low, 1, y.high);
    plot_path(&plot, "line main");
    for (size_t i = first; i <= last; i++) {
        plot_line_to(&plot, trade_off_multiple(i), 100 * answered[i]);
    }
    plot_path(&plot, "marker ink");
    plot_dot(&plot, 1, 100 * share_of(report->answered, report->rows.count));
    plot_end(&plot);
    text_append(
        page->html,
        "<div class=legend><span class='line main'>with the best threshold</span>"
        "<span class=ink>as it stands</span></div><p>The most that this network could answer "
        "with %g%% within each tolerance, if the guard's threshold were chosen in "
        "hindsight. Training needs a margin for proof, so it settles for less.</figure>\n",
        100 * report->model->guard.promise);
}

/* ---- Speed ---------------------------------------------------------------------------------- */

static void add_speed(struct page *page) {
    const struct speed *speed = &page->report->speed;
    struct text *html = page->html;
    double longest = fmax(speed->network, fmax(speed->original, speed->expected));
    text_append(html, "<figure><figcaption>Time per call</figcaption>");
    if (speed->original > 0) {
        html_bar(html, "The original", speed->original / longest, "plain",
                 html_seconds(speed->original).text);
        html_bar(html, "Expected, with fallbacks and audits", speed->expected / longest, "main",
                 html_seconds(speed->expected).text);
    }
    html_bar(html, "The network and its guard", speed->network / longest, "good",
             html_seconds(speed->network).text);
    if (speed->original > 0) {
        text_append(html,
                    "<p>%sThe original was timed in the program, and the network just now, without "
                    "reading and writing the variables. Audits take %g%% of answered calls.",
                    speed->expected > speed->original ? "<b>The model saves no time.</b> " : "",
                    100 * page->report->options.audit);
    } else {
        text_append(html, "<p>To time the original, run the program with "
                          "<code>PHASM_CALL_MODE=summary</code>.");
    }
    text_append(html, "</figure>\n");
}

static void add_destination(struct page *page, const char *label, size_t calls, const char *style) {
    double share = share_of(calls, page->report->rows.count);
    char *value = text_format("%s · %s", html_count(calls).text, html_percent(share).text);
    page->html->failed |= !value;
    if (value && calls > 0) {
        html_bar(page->html, label, share, style, value);
    }
    free(value);
}

void page_costs(struct page *page) {
    const struct report *report = page->report;
    text_append(page->html, "<div class='plots wide'>");
    add_speed(page);
    text_append(page->html, "<figure><figcaption>Where the calls go</figcaption>");
    add_destination(page, "Answered by the model", report->answered, "main");
    for (enum fault fault = FAULT_FIRST; fault < FAULT_END; fault++) {
        add_destination(page, report_fallback_name(fault).words, report->fallbacks[fault],
                        "refused");
    }
    text_append(page->html, "<p>A call that is refused runs the original.</figure></div>");
}

/* ---- Baselines ------------------------------------------------------------------------------ */

static void add_error_cells(struct page *page, const struct error_summary *errors) {
    text_append(page->html, "<td>%s<td>%s", html_count(errors->calls).text,
                html_percent(summary_within(errors)).text);
    page_error_cell(page, errors->median);
    page_error_cell(page, errors->percentile_99);
    page_error_cell(page, errors->worst);
}

void page_baselines(struct page *page) {
    const struct report *report = page->report;
    const struct baselines *baselines = &report->baselines;
    struct text *html = page->html;
    if (baselines->count == 0) {
        text_append(html,
                    "<p>None was fitted: there are too many features for the time allowed, or for "
                    "the %s usable captures that are not among the calls judged.",
                    html_count(baselines->rows).text);
        return;
    }
    bool has_polynomial = baselines->count > 1;
    text_append(
        html,
        "<p><b>%s</b> The fits are by least squares on the network's own features, from %s "
        "captured calls that are not among those judged. Errors are in tolerances.",
        baselines->fits[0].would_do
            ? "A linear fit would do: it keeps the promise here with no network and no guard."
        : !has_polynomial ? "A linear fit would not do, and a polynomial has too many terms."
        : baselines->fits[1].would_do
            ? "A polynomial would do: it keeps the promise here with no network and no guard."
            : "Neither a linear nor a polynomial fit would keep the promise.",
        html_count(baselines->rows).text);
    html_table_begin(html, "Model|Calls|Within|Median error|99th percentile|Worst");
    for (size_t i = 0; i < baselines->count; i++) {
        const struct baseline *fit = &baselines->fits[i];
        text_append(html, "<tr><td>%s <small>degree %d, %s terms</small>",
                    i == 0 ? "Linear" : "Polynomial", fit->degree, html_count(fit->terms).text);
        add_error_cells(page, &fit->errors);
    }
    text_append(html, "<tr><td>Network <small>without its guard</small>");
    add_error_cells(page, &report->unguarded);
    if (report->answered > 0) {
        text_append(html, "<tr class=chosen><td>Network <small>with its guard</small>");
        add_error_cells(page, &report->errors);
    }
    html_table_end(html);
}

/* ---- Training ------------------------------------------------------------------------------- */

enum column {
    SECONDS,
    TRAINING_LOSS,
    TUNING_LOSS
};

/* A loss is in tolerances squared, and is shown as its root. */
static double curve_value(const cJSON *point, enum column column) {
    double value = cJSON_GetNumberValue(cJSON_GetArrayItem(point, (int)column));
    return column == SECONDS ? value : sqrt(value);
}

static const cJSON *first_in(const cJSON *object, const char *key) {
    return cJSON_GetArrayItem(cJSON_GetObjectItem(object, key), 0);
}

static struct html_number count_in(const cJSON *object, const char *key) {
    double count = number_in(object, key);
    return count >= 0 && count < 0x1p63 ? html_count((uint64_t)count) : html_number(count, 3);
}

static bool is_chosen(const cJSON *trial) {
    return cJSON_IsTrue(cJSON_GetObjectItem(trial, "chosen"));
}

static void draw_curve(struct plot *plot, const cJSON *trial, enum column column,
                       const char *style) {
    plot_path(plot, style);
    for (const cJSON *point = first_in(trial, "curve"); point; point = point->next) {
        plot_line_to(plot, curve_value(point, SECONDS), curve_value(point, column));
    }
}

static void add_curves(struct page *page, const cJSON *trials) {
    struct axis x = {.title = "seconds"};
    struct axis y = EMPTY_AXIS("root of the loss, in tolerances", true);
    for (const cJSON *trial = trials; trial; trial = trial->next) {
        for (const cJSON *point = first_in(trial, "curve"); point; point = point->next) {
            axis_include(&x, curve_value(point, SECONDS));
            axis_include(&y, curve_value(point, TRAINING_LOSS));
            axis_include(&y, curve_value(point, TUNING_LOSS));
        }
    }
    text_append(page->html, "<figure><figcaption>Training curve</figcaption>");
    struct plot plot =
        plot_begin(page->html, axis_padded(x), axis_padded(y), PLOT_HEIGHT, "Training curve");
    for (const cJSON *trial = trials; trial; trial = trial->next) {
        if (is_chosen(trial)) {
            draw_curve(&plot, trial, TRAINING_LOSS, "line other");
        }
        draw_curve(&plot, trial, TUNING_LOSS, is_chosen(trial) ? "line main" : "line plain");
    }
    plot_end(&plot);
    text_append(page->html,
                "<div class=legend><span class='line other'>training rows</span>"
                "<span class='line main'>tuning rows, best so far</span>%s</div></figure>\n",
                trials->next ? "<span class='line plain'>other sizes</span>" : "");
}

static void add_sizes(struct page *page, const cJSON *trials) {
    html_table_begin(page->html, "Size tried|Steps|Root loss|Answers|Network");
    for (const cJSON *trial = trials; trial; trial = trial->next) {
        double seconds = number_in(trial, "network_seconds");
        text_append(page->html, "<tr%s><td>%s × %s%s<td>%s<td>%s<td>%s<td>%s\n",
                    is_chosen(trial) ? " class=chosen" : "",
                    html_number(number_in(trial, "layers"), 9).text,
                    html_number(number_in(trial, "width"), 9).text,
                    is_chosen(trial) ? " <small>chosen</small>" : "", count_in(trial, "steps").text,
                    html_number(sqrt(number_in(trial, "tuning_loss")), 2).text,
                    html_percent(number_in(trial, "answered")).text,
                    seconds > 0 ? html_seconds(seconds).text : "–");
    }
    html_table_end(page->html);
}

void page_training(struct page *page) {
    const cJSON *record = page->report->training;
    const cJSON *trials = first_in(record, "trials");
    const struct model_module *module = page->report->parts.module;
    if (module) {
        text_append(page->html, "<p>The model came from the PyTorch file %s.",
                    escaped(module->origin.name).text);
        return;
    }
    if (!trials) {
        text_append(page->html, "<p>The model's file has no record of its training.");
        return;
    }
    const cJSON *training = cJSON_GetObjectItem(record, "training");
    const cJSON *rows = cJSON_GetObjectItem(record, "rows");
    const char *date = cJSON_GetStringValue(cJSON_GetObjectItem(training, "date"));
    text_append(
        page->html,
        "<p>Trained %s%.10s%sfor %s seconds on %s rows, with %s more to choose the size and "
        "weights. A size is hidden layers × units.<div class='plots wide'>",
        date ? "on " : "", escaped(date ? date : "").text, date ? " " : "",
        html_number(number_in(training, "seconds"), 2).text, count_in(rows, "training").text,
        count_in(rows, "tuning").text);
    add_curves(page, trials);
    text_append(page->html, "<div style='min-width:0'>");
    add_sizes(page, trials);
    text_append(page->html, "</div></div>");
}
