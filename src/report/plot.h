/* Draws plots as inline SVG. Styles are class names from style.c. */
#ifndef PHASM_REPORT_PLOT_H
#define PHASM_REPORT_PLOT_H

#include "report/html.h"

#include <math.h>

struct axis {
    double low;
    double high;
    bool is_log;
    bool is_signed_log;    /* linear within 1 of zero, and logarithmic beyond */
    bool ends_in_infinity; /* the last tick stands for it */
    bool is_whole;         /* ticks at whole numbers alone */
    const char *title;     /* markup */
};

#define EMPTY_AXIS(name, log)                                                                      \
    (struct axis) {                                                                                \
        .low = HUGE_VAL, .high = -HUGE_VAL, .is_log = (log), .title = (name)                       \
    }

/* Widens the axis, unless it cannot show the value. */
void axis_include(struct axis *axis, double value);

/* Adds a margin, and gives an empty or single-valued axis a range. */
struct axis axis_padded(struct axis axis);

/* From 0 to 1. A value beyond the axis, infinite or not, lies at its end. */
double axis_fraction(const struct axis *axis, double value);

struct plot {
    struct text *html;
    struct axis x;
    struct axis y;
    double height;
    const char *style; /* of the path being drawn */
    size_t points;     /* in it */
};

/* Opens the SVG, and draws the axes. `description` is markup, for those who cannot see it. */
struct plot plot_begin(struct text *html, struct axis x, struct axis y, double height,
                       const char *description);
void plot_end(struct plot *plot);

/* Starts a path, to which the next three add. They pass over NaN. */
void plot_path(struct plot *plot, const char *style);
void plot_dot(struct plot *plot, double x, double y);
void plot_line_to(struct plot *plot, double x, double y);
void plot_rug(struct plot *plot, double x);

void plot_box(struct plot *plot, const char *style, double x0, double y0, double x1, double y1);
void plot_segment(struct plot *plot, const char *style, double x0, double y0, double x1, double y1);

#endif
