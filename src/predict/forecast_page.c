/* Draws a prediction: the roofline, and the speed-up for other batches and sizes. */
#include "predict/forecast.h"

#include "learn/search.h"
#include "report/page.h"

#include <stdlib.h>
#include <string.h>

static void add_roof(struct plot *plot, struct text *legend, const char *style, const char *name,
                     double bandwidth, double peak) {
    double ridge = peak / bandwidth;
    double start = fmax(plot->x.low, plot->y.low * GIGA / bandwidth);
    plot_path(plot, style);
    plot_line_to(plot, start, start * bandwidth / GIGA);
    plot_line_to(plot, ridge, peak / GIGA);
    plot_line_to(plot, plot->x.high, peak / GIGA);
    text_append(legend, "<span class='%s'>%s, %s&nbsp;GB/s</span>", style, name,
                html_number(bandwidth / GIGA, 3).text);
}

static void add_roofline(const struct forecast *forecast, struct text *html) {
    static const char *const styles[MACHINE_MOST_CACHES + 1] = {
        "line ink", "line other", "line good", "line plain", "dashed plain"};
    const struct scenario *scenario = &forecast->scenario;
    const struct machine *machine = &scenario->machine;
    const struct gpu *gpu = scenario->on_gpu ? &machine->gpu : NULL;
    const struct placing *original = &forecast->prediction.original;
    const struct outcome *outcome = &forecast->prediction.outcome;
    double peak = machine->float_flops.one_core;
    double intensity = outcome->network.flops / outcome->network.bytes;
    double rate = outcome->network.flops / outcome->model_seconds / GIGA;
    double original_rate = original->flops / scenario->program.call_seconds / GIGA;
    struct axis x = EMPTY_AXIS("FLOPs for each byte", true);
    struct axis y = EMPTY_AXIS("GFLOP/s", true);
    const double xs[] = {intensity,
                         original->least_intensity,
                         original->most_intensity,
                         peak / machine->levels[0].bandwidth.one_core / 10,
                         3 * peak / machine->levels[machine->level_count - 1].bandwidth.one_core,
                         gpu ? 3 * gpu->flops / gpu->bandwidth : 0};
    const double ys[] = {rate / 2,         2 * rate,          original_rate / 2,
                         peak / GIGA / 30, 1.3 * peak / GIGA, gpu ? 1.3 * gpu->flops / GIGA : 0};
    for (size_t i = 0; i < COUNT_OF(xs); i++) {
        axis_include(&x, xs[i]);
        axis_include(&y, ys[i]);
    }
    struct text legend = {0};
    text_append(html, "<figure><figcaption>Roofline <small>of one core%s</small></figcaption>",
                gpu ? ", and of the GPU" : "");
    struct plot plot = plot_begin(html, axis_padded(x), axis_padded(y), PLOT_HEIGHT, "Roofline");
    double doubles = machine->double_flops.one_core;
    plot_segment(&plot, "dashed ink", doubles / machine->levels[0].bandwidth.one_core,
                 doubles / GIGA, plot.x.high, doubles / GIGA);
    for (size_t i = 0; i < machine->level_count; i++) {
        const struct level *level = &machine->levels[i];
        add_roof(&plot, &legend, styles[i], level->name, level->bandwidth.one_core, peak);
    }
    if (gpu) {
        add_roof(&plot, &legend, "line wrong", "GPU", gpu->bandwidth, gpu->flops);
    }
    if (original->flops > 0) {
        plot_segment(&plot, "marker refused", original->least_intensity, original_rate,
                     original->most_intensity, original_rate);
    }
    plot_path(&plot, "marker main");
    plot_dot(&plot, intensity, rate);
    plot_end(&plot);
    char *roofs = text_take(&legend);
    html->failed |= !roofs;
    text_append(
        html,
        "<div class=legend><span class=main>the model</span>%s%s<span class='line dashed "
        "ink'>peak in double</span></div><p>%s</figure>\n",
        original->flops > 0 ? "<span class=refused>the original</span>" : "", roofs ? roofs : "",
        original->flops > 0
            ? "The original's bar runs from every byte that it touches to its distinct bytes."
        : original->bottleneck ? "The original does no floating-point arithmetic."
                               : "To place the original, give <code>phasm predict</code> a "
                                 "trace of it.");
    free(roofs);
}

struct curve {
    const char *title;
    const char *axis;
    const char *note;
    /* Varies the scenario for point `index`, and returns its place; 0 past the last. */
    double (*vary)(struct scenario *scenario, size_t index);
};

static double vary_batch(struct scenario *scenario, size_t index) {
    scenario->batch = (size_t)1 << index;
    return scenario->batch <= MOST_BATCH_ROWS ? (double)scenario->batch : 0;
}

static double vary_size(struct scenario *scenario, size_t index) {
    struct network_shape *shape = &scenario->shape;
    struct network_size size = search_rung(index);
    *shape = shape_uniform(shape->widths[0], (size_t)size.layers, (size_t)size.width,
                           shape_outputs(shape), shape->activation);
    return size.width > 0 ? shape_weights(shape) : 0;
}

static void add_curve(const struct forecast *forecast, const struct curve *curve, double here,
                      struct text *html) {
    double speedup = forecast->prediction.outcome.speedup;
    struct scenario varied = forecast->scenario;
    struct axis x = EMPTY_AXIS(curve->axis, true);
    struct axis y = {.low = 1, .high = GO_SPEEDUP, .is_log = true, .title = "speed-up"};
    double place = 0;
    axis_include(&x, here);
    axis_include(&y, speedup);
    for (size_t i = 0; (place = curve->vary(&varied, i)) > 0; i++) {
        axis_include(&x, place);
        axis_include(&y, scenario_outcome(&varied).speedup);
    }
    text_append(html, "<figure><figcaption>%s</figcaption>", curve->title);
    struct plot plot = plot_begin(html, axis_padded(x), axis_padded(y), PLOT_HEIGHT, curve->title);
    plot_segment(&plot, "dashed good", plot.x.low, GO_SPEEDUP, plot.x.high, GO_SPEEDUP);
    plot_segment(&plot, "dashed wrong", plot.x.low, 1, plot.x.high, 1);
    plot_path(&plot, "line main");
    for (size_t i = 0; (place = curve->vary(&varied, i)) > 0; i++) {
        plot_line_to(&plot, place, scenario_outcome(&varied).speedup);
    }
    plot_path(&plot, "marker main");
    plot_dot(&plot, here, speedup);
    plot_end(&plot);
    text_append(html,
                "<div class=legend><span class=main>as predicted</span><span class='line dashed "
                "good'>go</span><span class='line dashed wrong'>break-even</span></div><p>%s"
                "</figure>\n",
                curve->note);
}

static void add_parts(const struct forecast *forecast, struct text *html) {
    static const char *const styles[LIMIT_COUNT] = {"plain", "refused", "main"};
    const struct outcome *outcome = &forecast->prediction.outcome;
    double before = forecast->scenario.program.seconds;
    double longest = fmax(before, outcome->run_seconds);
    text_append(html, "<figure><figcaption>Time of a run</figcaption>");
    html_bar(html, "With the original", before / longest, "ink", html_seconds(before).text);
    html_bar(html, "With the surrogate", outcome->run_seconds / longest, "good",
             html_seconds(outcome->run_seconds).text);
    text_append(html, "<figcaption style='margin-top:24px'>Of the latter</figcaption>");
    for (int i = 0; i < LIMIT_COUNT; i++) {
        html_bar(html, limit_words[i], outcome->parts[i] / outcome->run_seconds, styles[i],
                 html_seconds(outcome->parts[i]).text);
    }
    text_append(html, "</figure>\n");
}

static void add_table(const struct forecast *forecast, struct text *html) {
    struct text text = {0};
    forecast_rows(forecast, &text);
    char *rows = text_take(&text);
    html->failed |= !rows;
    html_table_begin(html, "");
    char *rest = rows;
    while (rest && *rest) {
        const char *label = strsep(&rest, "\t");
        text_append(html, "<tr><td>%s<td style='text-align:left;white-space:normal'>%s\n", label,
                    escaped(strsep(&rest, "\n")).text);
    }
    html_table_end(html);
    free(rows);
}

void forecast_section(const struct forecast *forecast, struct text *html) {
    static const struct curve batches = {"Speed-up against batch size", "calls in a batch",
                                         "Of the whole program, if it could gather its calls.",
                                         vary_batch};
    static const struct curve sizes = {
        "Speed-up against network size", "weights",
        "For each size that training can try, with the same share of fallbacks.", vary_size};
    const struct scenario *scenario = &forecast->scenario;
    text_append(html, "<p><b>%s</b>", forecast_sentence(forecast).text);
    for (unsigned i = 0; i < CAUTION_COUNT; i++) {
        if (scenario->cautions >> i & 1U) {
            text_append(html, " %s", caution_words[i]);
        }
    }
    text_append(html, "<div class='plots wide'>");
    add_roofline(forecast, html);
    add_parts(forecast, html);
    add_curve(forecast, &batches, (double)scenario->batch, html);
    add_curve(forecast, &sizes, shape_weights(&scenario->shape), html);
    text_append(html, "</div>");
    add_table(forecast, html);
}

char *forecast_page(const struct forecast *forecast) {
    struct text html = {0};
    struct html_words name = escaped(forecast->scenario.name);
    html_begin(&html);
    text_append(&html,
                "<title>%s: phasm predict</title></head><body>\n<header><h1>%s</h1><p>Whether a "
                "surrogate will pay</header>\n<section>",
                name.text, name.text);
    forecast_section(forecast, &html);
    text_append(&html,
                "</section>\n<footer>Made by phasm %s. <code>phasm predict --json</code> prints "
                "these figures.</footer></body></html>\n",
                PHASM_VERSION);
    return text_take(&html);
}
