/* Escapes text, and sets numbers for reading. */
#include "report/html.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MINUS "−"

struct html_words escaped(const char *words) {
    struct html_words result = {""};
    size_t used = 0;
    for (; *words && used + sizeof "&#00;" < sizeof result.text; words++) {
        if (strchr("&<>\"'", *words)) {
            used += (size_t)snprintf(result.text + used, sizeof "&#00;", "&#%d;", *words & 63);
        } else {
            result.text[used++] = *words;
        }
    }
    return result;
}

static PRINTF_LIKE(1) struct html_number formatted(const char *format, ...) {
    struct html_number result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

struct html_number html_power(int exponent) {
    static const char *const raised[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    struct html_number digits = formatted("%d", exponent);
    struct html_number result = {"10"};
    for (const char *digit = digits.text; *digit; digit++) {
        result = formatted("%s%s", result.text, *digit == '-' ? "⁻" : raised[*digit - '0']);
    }
    return result;
}

struct html_number html_number(double value, int digits) {
    const char *sign = value < 0 ? MINUS : "";
    if (!isfinite(value)) {
        return formatted("%s%s", sign, isnan(value) ? "–" : "∞");
    }
    struct html_number plain = formatted("%.*g", digits, fabs(value));
    char *mark = strchr(plain.text, 'e');
    if (!mark) {
        return formatted("%s%s", sign, plain.text);
    }
    int exponent = (int)strtol(mark + 1, NULL, 10);
    if (exponent > 0 && exponent < 6) {
        return formatted("%s%.0f", sign, strtod(plain.text, NULL));
    }
    *mark = '\0';
    return formatted("%s%s×%s", sign, plain.text, html_power(exponent).text);
}

struct html_number html_count(uint64_t count) {
    struct html_number groups = {""};
    for (; count >= 1000; count /= 1000) {
        groups = formatted(",%03" PRIu64 "%s", count % 1000, groups.text);
    }
    return formatted("%" PRIu64 "%s", count, groups.text);
}

struct html_number html_seconds_with(double seconds, const char *space) {
    static const char *const units[] = {"s", "ms", "µs", "ns"};
    size_t unit = 0;
    for (; seconds > 0 && seconds < 1 && unit + 1 < COUNT_OF(units); unit++) {
        seconds *= 1000;
    }
    return formatted("%s%s%s", html_number(seconds, 3).text, space, units[unit]);
}

struct html_number html_seconds(double seconds) {
    return html_seconds_with(seconds, "&nbsp;");
}

struct html_number html_percent(double share) {
    double margin = 100 * fmin(share, 1 - share);
    if (!(margin > 0)) {
        return formatted("%s%%", html_number(100 * share, 3).text);
    }
    int decimals = (int)fmin(8, fmax(margin < 2 ? 2 : 1, -floor(log10(margin) + 1e-9)));
    return formatted("%.*f%%", decimals, 100 * share);
}

static void begin(struct text *html, const char *permitted) {
    text_append(html,
                "<!doctype html>\n<html lang=en><head><meta charset=utf-8>\n"
                "<meta name=viewport content='width=device-width,initial-scale=1'>\n"
                "<meta http-equiv=Content-Security-Policy "
                "content=\"default-src 'none'; style-src 'unsafe-inline'%s\">\n"
                "<style>\n%s%s</style>\n",
                permitted, html_style, html_plot_style);
}

void html_begin(struct text *html) {
    begin(html, "");
}

void html_begin_interactive(struct text *html) {
    begin(html, "; script-src 'unsafe-inline'");
}

void html_table_begin(struct text *html, const char *headings) {
    text_append(html, "<div class=table><table><thead><tr>");
    while (*headings) {
        size_t length = strcspn(headings, "|");
        text_append(html, "<th>%.*s", (int)length, headings);
        headings += length + (headings[length] != '\0');
    }
    text_append(html, "<tbody>\n");
}

void html_table_end(struct text *html) {
    text_append(html, "</table></div>\n");
}

void html_bar(struct text *html, const char *label, double share, const char *style,
              const char *value) {
    text_append(html,
                "<div class=bar><span>%s</span><b>%s</b>"
                "<div><i class=%s style='width:%.2f%%'></i></div></div>\n",
                label, value, style, 100 * share);
}
