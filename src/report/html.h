/* Words and numbers as they go into the page. Use each as escaped(name).text. */
#ifndef PHASM_REPORT_HTML_H
#define PHASM_REPORT_HTML_H

#include "base/text.h"

#include <stdint.h>

/* Every string that comes from a file passes through here. A very long one is cut short. */
struct html_words {
    char text[2048];
};
struct html_words escaped(const char *words);

struct html_number {
    char text[64];
};

/* To so many significant digits, with a power of ten where that is shorter. NaN is a dash. */
struct html_number html_number(double value, int digits);
struct html_number html_power(int exponent);
struct html_number html_count(uint64_t count);
struct html_number html_seconds(double seconds);
struct html_number html_seconds_with(double seconds, const char *space); /* before the unit */

/* Never rounded to none or to all. */
struct html_number html_percent(double share);

/* Starts a page without scripts, and leaves its head open for the title. */
void html_begin(struct text *html);
void html_begin_interactive(struct text *html); /* with scripts, but still no network */

/* Opens a table and its body. `headings` are markup, parted by '|'. */
void html_table_begin(struct text *html, const char *headings);
void html_table_end(struct text *html);

/* A row of a bar chart. */
void html_bar(struct text *html, const char *label, double share, const char *style,
              const char *value);

extern const char html_style[];
extern const char html_plot_style[];

#endif
