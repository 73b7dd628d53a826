/* Chooses ticks, and turns values into SVG coordinates. */
#include "report/plot.h"

#include <float.h>

/* In the units of the view box, which is about as wide as a phone. */
enum {
    WIDTH = 340,
    LEFT = 50,
    RIGHT = WIDTH - 8,
    TOP = 6,
    BELOW = 36,
    MOST_TICKS = 16,
    DOTS_PER_PATH = 100 /* only separate paths darken where they overlap */
};

/* Axes stay within these, so that no difference or power overflows. */
#define LARGEST 1e300
#define SMALLEST 1e-300

void axis_include(struct axis *axis, double value) {
    if (fabs(value) <= LARGEST && (!axis->is_log || value >= SMALLEST)) {
        axis->low = fmin(axis->low, value);
        axis->high = fmax(axis->high, value);
    }
}

struct axis axis_padded(struct axis axis) {
    if (axis.low > axis.high) {
        axis.low = axis.high = 1;
    }
    if (axis.is_log) {
        double decades = log10(axis.high) - log10(axis.low);
        double factor = pow(10, fmax(fmin(0.03 * decades, 1), (1 - decades) / 2));
        axis.low /= factor;
        axis.high *= factor;
        return axis;
    }
    double span = axis.high - axis.low;
    double size = fabs(axis.high);
    double margin = span > 64 * DBL_EPSILON * size + SMALLEST ? 0.04 * span
                    : size > SMALLEST                         ? 0.1 * size
                                                              : 1;
    margin = axis.is_whole ? fmax(margin, 0.5) : margin;
    axis.low -= margin;
    axis.high += margin;
    return axis;
}

double axis_fraction(const struct axis *axis, double value) {
    value = fmin(fmax(value, axis->low), axis->high);
    if (axis->is_signed_log) {
        return (asinh(value) - asinh(axis->low)) / (asinh(axis->high) - asinh(axis->low));
    }
    return axis->is_log ? (log(value) - log(axis->low)) / (log(axis->high) - log(axis->low))
                        : (value - axis->low) / (axis->high - axis->low);
}

/* ---- Ticks ---------------------------------------------------------------------------------- */

struct ticks {
    size_t count;
    double values[MOST_TICKS];
    struct html_number labels[MOST_TICKS];
    int exponent; /* a label is (value - offset) / 10^exponent */
    double offset;
};

static void add_tick(struct ticks *ticks, const struct axis *axis, double value,
                     struct html_number label) {
    if (value >= axis->low && value <= axis->high && ticks->count < MOST_TICKS) {
        ticks->values[ticks->count] = value;
        ticks->labels[ticks->count++] = label;
    }
}

static struct ticks log_ticks(const struct axis *axis) {
    struct ticks ticks = {0};
    double decades = log10(axis->high) - log10(axis->low);
    int stride = (int)ceil(decades / 7);
    bool is_plain = axis->low > 1e-4 && axis->high < 1e5;
    for (int power = (int)floor(log10(axis->low)); power <= log10(axis->high); power++) {
        double value = pow(10, power);
        if (power % stride == 0) {
            add_tick(&ticks, axis, value,
                     is_plain || power == 0 ? html_number(value, 1) : html_power(power));
        }
        for (int digit = 2; decades < 2 && digit <= 5; digit += 3) {
            add_tick(&ticks, axis, digit * value, html_number(digit * value, 1));
        }
    }
    return ticks;
}

static struct ticks signed_log_ticks(const struct axis *axis) {
    struct ticks ticks = {0};
    int stride = (int)ceil(log10(axis->high) / 4);
    add_tick(&ticks, axis, 0, html_number(0, 1));
    for (int power = stride; power <= log10(axis->high); power += stride) {
        add_tick(&ticks, axis, pow(10, power), html_number(pow(10, power), 1));
        add_tick(&ticks, axis, -pow(10, power), html_number(-pow(10, power), 1));
    }
    return ticks;
}

static struct ticks linear_ticks(const struct axis *axis) {
    struct ticks ticks = {0};
    double span = axis->high - axis->low;
    double power = pow(10, floor(log10(span / 6.5)));
    double ratio = span / 6.5 / power;
    double step = power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
    step = axis->is_whole ? fmax(step, 1) : step;
    double first = ceil(axis->low / step);
    double skipped = fabs(first) > 5000 ? first : 0;
    ticks.offset = skipped * step;
    double size = fmax(fabs(axis->low - ticks.offset), fabs(axis->high - ticks.offset));
    ticks.exponent = size >= 1e5 || size < 0.01 ? (int)floor(log10(size)) : 0;
    for (int i = 0; i < MOST_TICKS; i++) {
        double label = (first - skipped + i) * step / pow(10, ticks.exponent);
        add_tick(&ticks, axis, (first + i) * step, html_number(label, 6));
    }
    return ticks;
}

static struct ticks ticks_of(const struct axis *axis) {
    struct ticks ticks = axis->is_log          ? log_ticks(axis)
                         : axis->is_signed_log ? signed_log_ticks(axis)
                                               : linear_ticks(axis);
    if (axis->ends_in_infinity) {
        while (ticks.count > 0 && axis_fraction(axis, ticks.values[ticks.count - 1]) > 0.92) {
            ticks.count--;
        }
        add_tick(&ticks, axis, axis->high, html_number(HUGE_VAL, 1));
    }
    return ticks;
}

/* ---- Drawing -------------------------------------------------------------------------------- */

static double bottom_of(const struct plot *plot) {
    return plot->height - BELOW;
}

static double across(const struct plot *plot, double x) {
    return LEFT + (RIGHT - LEFT) * axis_fraction(&plot->x, x);
}

static double down(const struct plot *plot, double y) {
    return bottom_of(plot) - (bottom_of(plot) - TOP) * axis_fraction(&plot->y, y);
}

static void finish_title(struct text *html, const struct axis *axis, const struct ticks *ticks) {
    text_append(html, "%s", axis->title);
    if (ticks->offset != 0) {
        text_append(html, " %s %s", ticks->offset > 0 ? "−" : "+",
                    html_number(fabs(ticks->offset), 15).text);
    }
    if (ticks->exponent != 0) {
        text_append(html, ", in units of %s", html_power(ticks->exponent).text);
    }
    text_append(html, "</text>");
}

struct plot plot_begin(struct text *html, struct axis x, struct axis y, double height,
                       const char *description) {
    struct plot plot = {.html = html, .x = x, .y = y, .height = height};
    double bottom = bottom_of(&plot);
    text_append(html, "<svg viewBox='0 0 %d %g' role=img aria-label='%s'>", WIDTH, height,
                description);
    struct ticks ticks = ticks_of(&x);
    for (size_t i = 0; i < ticks.count; i++) {
        double place = across(&plot, ticks.values[i]);
        text_append(html, "<path class=grid d='M%.1f %dV%g'/><text x=%.1f y=%g>%s</text>", place,
                    TOP, bottom + 3, place, bottom + 15, ticks.labels[i].text);
    }
    text_append(html, "<text x=%d y=%g>", (LEFT + RIGHT) / 2, bottom + 30);
    finish_title(html, &x, &ticks);
    ticks = ticks_of(&y);
    for (size_t i = 0; i < ticks.count; i++) {
        double place = down(&plot, ticks.values[i]);
        text_append(html, "<path class=grid d='M%d %.1fH%d'/><text class=end x=%d y=%.1f>%s</text>",
                    LEFT - 3, place, RIGHT, LEFT - 5, place + 3.5, ticks.labels[i].text);
    }
    text_append(html, "<text transform='translate(8 %g)rotate(-90)'>", (TOP + bottom) / 2);
    finish_title(html, &y, &ticks);
    text_append(html, "<path class=frame d='M%d %dV%gH%d'/>\n", LEFT, TOP, bottom, RIGHT);
    return plot;
}

static void close_path(struct plot *plot) {
    if (plot->points > 0) {
        text_append(plot->html, "'/>\n");
    }
    plot->points = 0;
}

void plot_end(struct plot *plot) {
    close_path(plot);
    text_append(plot->html, "</svg>\n");
}

void plot_path(struct plot *plot, const char *style) {
    close_path(plot);
    plot->style = style;
}

static void add_point(struct plot *plot, char command, double x, double y, const char *stroke) {
    if (isnan(x) || isnan(y)) {
        return;
    }
    if (plot->points++ == 0) {
        text_append(plot->html, "<path class='%s' d='", plot->style);
        command = 'M';
    }
    text_append(plot->html, "%c%.1f %.1f%s", command, across(plot, x), down(plot, y), stroke);
}

void plot_dot(struct plot *plot, double x, double y) {
    if (plot->points == DOTS_PER_PATH) {
        close_path(plot);
    }
    add_point(plot, 'M', x, y, "h0");
}

void plot_line_to(struct plot *plot, double x, double y) {
    add_point(plot, 'L', x, y, "");
}

void plot_rug(struct plot *plot, double x) {
    add_point(plot, 'M', x, plot->y.low, "v-8");
}

void plot_box(struct plot *plot, const char *style, double x0, double y0, double x1, double y1) {
    close_path(plot);
    text_append(plot->html, "<rect class='%s' x=%.1f y=%.1f width=%.1f height=%.1f />\n", style,
                across(plot, x0), down(plot, y1), across(plot, x1) - across(plot, x0),
                down(plot, y0) - down(plot, y1));
}

void plot_segment(struct plot *plot, const char *style, double x0, double y0, double x1,
                  double y1) {
    plot_path(plot, style);
    plot_line_to(plot, x0, y0);
    plot_line_to(plot, x1, y1);
}
