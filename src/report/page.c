/* Lays out the page: the verdict and headline figures, and then each section. */
#include "report/page.h"

#include "base/network.h"
#include "learn/calibrate.h"
#include "store/captures.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Scatter plots show an even sample of the calls, and the worst besides. */
enum {
    EVEN_DOTS = 1500,
    WORST_DOTS = 30
};

const char *const dot_styles[DOT_KINDS] = {"dots main", "dots refused", "dots wrong"};

enum dot_kind dot_kind(const struct dot *dot, double error) {
    return !dot->is_described ? DOT_REFUSED : fabs(error) > 1 ? DOT_WRONG : DOT_WITHIN;
}

void page_legend(struct page *page) {
    bool answers = page->report->answered > 0;
    text_append(page->html,
                "<div class=legend><span class=main>%swithin tolerance</span>"
                "<span class=wrong>%sout of tolerance</span>",
                answers ? "answered, " : "", answers ? "answered, " : "");
    if (page->report->described.count < page->report->rows.count) {
        text_append(page->html, "<span class=refused>%s</span>", answers ? "refused" : "no result");
    }
}

const char *page_subject(const struct page *page) {
    return page->report->answered > 0 ? "answered calls" : "calls that the network could take";
}

struct axis page_axis(const struct page *page, struct number number, const char *title) {
    struct axis axis = EMPTY_AXIS(title, false);
    for (size_t i = 0; i < page->dot_count; i++) {
        axis_include(&axis, number_value(number, page->dots[i].row));
    }
    size_t present = 0;
    size_t crowded = 0;
    for (size_t i = 0; i < page->dot_count; i++) {
        double value = number_value(number, page->dots[i].row);
        present += isnan(value) ? 0 : 1;
        crowded += value < axis.high / 25;
    }
    axis.is_log = axis.low > 1e-300 && axis.high > 50 * axis.low && 4 * crowded > present &&
                  !number_is_label(number);
    axis.is_whole = type_is_integer(number.variable->type);
    return axis;
}

void page_error_cell(struct page *page, double error) {
    text_append(page->html, "<td%s>%s", error > 1 ? " class=wrong" : "",
                html_number(error, 3).text);
}

/* ---- The top -------------------------------------------------------------------------------- */

static void add_head(struct page *page) {
    const struct report *report = page->report;
    struct html_words name = escaped(report->parts.binding->name);
    const phasm_network *network = report->parts.network;
    html_begin(page->html);
    text_append(page->html,
                "<title>%s, model %u: phasm report</title></head><body>\n"
                "<header><h1>%s</h1><p>Model %u · %s%s · judged on %s %s calls</header>\n",
                name.text, report->options.version, name.text, report->options.version,
                report->running ? torch_kind_name(report->model->module.file.kind)
                                : html_count(network_parameters(network)).text,
                report->running ? "" : " parameters", html_count(report->rows.count).text,
                report_rows_names[report->options.rows]);
}

static void add_provenance(struct page *page) {
    const struct report *report = page->report;
    bool is_fresh = report->options.rows == REPORT_VALIDATION;
    text_append(page->html, "<p><small>%s",
                is_fresh ? "These calls were recorded in validate mode, after training."
                         : "These calls were held out of training, but they also set the guard's "
                           "threshold, so they are not an independent test.");
    if (!is_fresh && report->model->guard.kept) {
        text_append(page->html, " For one, run the program on other inputs with "
                                "<code>PHASM_CALL_MODE=validate</code>.");
    }
    if (is_fresh && report->baselines.shared > 0) {
        text_append(
            page->html,
            " <b>They are not all new:</b> %s of the captured calls have the inputs of one.",
            html_percent(share_of(report->baselines.shared, report->baselines.captures)).text);
    }
    if (report->recorded > report->rows.count) {
        text_append(page->html, " They are an even sample of %s.",
                    html_count(report->recorded).text);
    }
    text_append(page->html, "</small>");
}

static void add_verdict(struct page *page) {
    const struct report *report = page->report;
    double promise = report->model->guard.promise;
    bool holds = report->answered > 0 && summary_within(&report->errors) >= promise;
    text_append(page->html, "<div id=verdict class=%s><h2>%s</h2><p>",
                report->failure[0] ? "wrong" : "good",
                !report->model->guard.kept ? "This model answers nothing"
                : report->answered == 0    ? "This model answers none of these calls"
                : !holds                   ? "This model breaks its promise"
                : report->failure[0]       ? "This model answers too few calls"
                                           : "This model keeps its promise");
    if (report->failure[0]) {
        text_append(page->html, "%c%s.", toupper(report->failure[0]), report->failure + 1);
    } else {
        double proven = 1 - upper_bound((double)report->wrong, (double)report->answered);
        text_append(page->html,
                    "It promises that at least %g%% of the calls it answers have every output "
                    "within tolerance. Here %s do. Were the calls independent, that would show at "
                    "least %s with %g%% confidence.",
                    100 * promise, html_percent(summary_within(&report->errors)).text,
                    html_percent(floor(1000 * proven) / 1000).text, 100 * CALIBRATION_CONFIDENCE);
    }
    if (report->answered == 0) {
        text_append(page->html, " The original runs instead, so the program's results are "
                                "unchanged. Below are the errors that the network would make.");
    } else if (!holds) {
        text_append(page->html, "<p><b>What would help:</b> capture calls like these and train "
                                "again, or look for an input that is not bound.");
    }
    if (report_advice(report)) {
        text_append(page->html, "<p><b>Advice from training:</b> %s.",
                    escaped(report_advice(report)).text);
    }
    for (size_t i = 0; i < report->baselines.count; i++) {
        if (report->baselines.fits[i].would_do) {
            text_append(page->html,
                        "<p><b>A %s fit would do:</b> see <a href=#baselines>Baselines</a>.",
                        i == 0 ? "linear" : "polynomial");
            break;
        }
    }
    add_provenance(page);
    text_append(page->html, "</div>\n");
}

static void add_tiles(struct page *page) {
    const struct report *report = page->report;
    const struct error_summary *errors = &report->errors;
    double unknown = errors->calls > 0 ? 0 : (double)NAN;
    struct text *html = page->html;
    text_append(html,
                "<div class=tiles><div class=tile>Answered<b>%s</b><small>%s of %s calls</small>"
                "</div>\n",
                html_percent(share_of(report->answered, report->rows.count)).text,
                html_count(report->answered).text, html_count(report->rows.count).text);
    text_append(html, "<div class=tile>%s<b>%s</b><small>%s of %s %s</small></div>\n",
                report->answered ? "Within tolerance" : "Would be within",
                errors->calls ? html_percent(summary_within(errors)).text : "–",
                html_count(errors->wrong).text, html_count(errors->calls).text,
                !report->answered    ? "would not be"
                : errors->wrong == 1 ? "is not"
                                     : "are not");
    text_append(html,
                "<div class=tile>Worst error<b>%s</b><small>tolerances; median %s"
                "</small></div>\n",
                html_number(errors->worst + unknown, 3).text,
                html_number(errors->median + unknown, 2).text);
    const struct speed *speed = &report->speed;
    if (speed->original > 0) {
        text_append(html,
                    "<div class=tile>Speed-up<b>%s×</b><small>expected: %s against %s"
                    "</small></div></div>\n",
                    html_number(speed->original / speed->expected, 2).text,
                    html_seconds(speed->expected).text, html_seconds(speed->original).text);
    } else {
        text_append(html,
                    "<div class=tile>Network<b>%s</b><small>a call; the original was not timed"
                    "</small></div></div>\n",
                    html_seconds(speed->network).text);
    }
}

/* ---- The whole ------------------------------------------------------------------------------ */

static void add_errors(struct page *page) {
    text_append(page->html, "<div class='plots wide'>");
    page_distribution(page);
    page_trade_off(page);
    text_append(page->html, "</div>");
}

static void add_prediction(struct page *page) {
    text_append(page->html, "%s", page->prediction);
}

static const struct section {
    const char *id;
    const char *title;
    bool needs_errors;
    void (*add)(struct page *page);
} sections[] = {
    {"errors", "Errors and tolerance", true, add_errors},
    {"outputs", "Predicted against true", true, page_outputs},
    {"inputs", "Error over each input", false, page_inputs},
    {"worst", "Worst cases", true, page_worst_cases},
    {"speed", "Speed and fallbacks", false, page_costs},
    {"prediction", "The whole program", false, add_prediction},
    {"baselines", "Baselines", true, page_baselines},
    {"training", "Training", false, page_training},
};

static bool is_shown(const struct page *page, const struct section *section) {
    return section->add != add_prediction || page->prediction;
}

static void add_sections(struct page *page) {
    const struct section *end = sections + COUNT_OF(sections);
    text_append(page->html, "<nav>");
    for (const struct section *section = sections; section < end; section++) {
        if (is_shown(page, section)) {
            text_append(page->html, "<a href=#%s>%s</a>", section->id, section->title);
        }
    }
    text_append(page->html, "</nav>\n");
    for (const struct section *section = sections; section < end; section++) {
        if (!is_shown(page, section)) {
            continue;
        }
        text_append(page->html, "<section id=%s><h2>%s</h2>\n", section->id, section->title);
        if (section->needs_errors && page->report->described.count == 0) {
            text_append(page->html, "<p>The network has a result for none of these calls.");
        } else {
            section->add(page);
        }
        text_append(page->html, "</section>\n");
    }
    text_append(page->html,
                "<footer>Made by phasm %s. <code>phasm report --json</code> prints these figures."
                "</footer></body></html>\n",
                PHASM_VERSION);
}

static void choose_dots(struct page *page, struct examiner *examiner, char *answers) {
    const struct report *report = page->report;
    struct ranked *chosen = page->scratch;
    size_t count = report->rows.count < EVEN_DOTS ? report->rows.count : EVEN_DOTS;
    for (size_t i = 0; i < count; i++) {
        chosen[i].index = captures_sample(i, count, report->rows.count);
    }
    for (size_t i = 0; i < WORST_DOTS && i < report->described.count; i++) {
        chosen[count++].index = report->described.indices[i];
    }
    size_t row_bytes = report->parts.binding->row_bytes;
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (chosen[first].index != chosen[i].index) {
            first++;
        }
        if (first == i) {
            const char *row = row_list_at(&report->rows, chosen[i].index);
            struct verdict verdict = examine(examiner, row);
            char *answer =
                memcpy(answers + page->dot_count * row_bytes, examiner->answer, row_bytes);
            page->dots[page->dot_count++] =
                (struct dot){row, verdict.fault ? NULL : answer, (double)verdict.error,
                             report_describes(report, chosen[i].index)};
        }
    }
}

/* The smallest errors are luck, so the axis ends two decades below the median. */
static struct axis error_axis(const struct report *report) {
    struct axis axis = EMPTY_AXIS("error, in tolerances", true);
    axis_include(&axis, fmin(fmax(report->unguarded.median / 100, 1e-8), 0.1));
    axis_include(&axis, 2);
    for (size_t i = 0; i < report->verdicts.count; i++) {
        axis_include(&axis, fmax(1, (double)report->verdicts.each[i].error));
    }
    axis.ends_in_infinity = isinf(report->unguarded.worst);
    axis.high *= axis.ends_in_infinity ? pow(axis.high / axis.low, 0.12) : 1;
    return axis_padded(axis);
}

char *report_page(const struct report *report, const char *prediction, struct error *error) {
    size_t most = EVEN_DOTS + WORST_DOTS;
    most = report->rows.count < most ? report->rows.count : most;
    struct text html = {0};
    struct page page = {.report = report,
                        .html = &html,
                        .prediction = prediction,
                        .dots = calloc(most, sizeof *page.dots),
                        .error_axis = error_axis(report),
                        .scratch = calloc(report->rows.count + WORST_DOTS, sizeof *page.scratch)};
    char *answers = calloc(most, report->parts.binding->row_bytes);
    struct examiner examiner;
    html.failed =
        !examiner_init(&examiner, &report->parts, error) || !page.dots || !page.scratch || !answers;
    if (!html.failed) {
        choose_dots(&page, &examiner, answers);
        add_head(&page);
        add_verdict(&page);
        add_tiles(&page);
        add_sections(&page);
    }
    examiner_release(&examiner);
    free(answers);
    free(page.dots);
    free(page.scratch);
    char *text = text_take(&html);
    if (!text) {
        error_set(error, PHASM_ERROR_MEMORY, "out of memory");
    }
    return text;
}
