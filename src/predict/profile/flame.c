/* Writes the page. The tree goes into it as JSON, which flame.js draws. */
#include "predict/profile/flame.h"

#include "predict/profile/names.h"
#include "report/html.h"

#include <stdlib.h>

enum {
    MOST_BOXES = 50000 /* the narrowest are left out, so that the page opens at once */
};

/* The weight that a node must exceed to be drawn. */
static double find_threshold(const double *totals, size_t count) {
    double threshold = 0;
    for (size_t kept = count; kept > MOST_BOXES;) {
        threshold = threshold > 0 ? 2 * threshold : totals[ROOT] / (4.0 * MOST_BOXES);
        kept = 0;
        for (size_t i = ROOT + 1; i < count; i++) {
            kept += totals[i] > threshold;
        }
    }
    return threshold;
}

/* A name is printable, and without its "<" it cannot end the script that holds it. */
static void add_string(struct text *html, const char *string) {
    text_append(html, "\"");
    while (*string) {
        int plain = (int)strcspn(string, "\"\\<");
        text_append(html, "%.*s", plain, string);
        string += plain;
        if (*string) {
            text_append(html, "\\u%04x", (unsigned)*string++);
        }
    }
    text_append(html, "\"");
}

static const char **find_roles(struct arena *arena, const struct ranking *ranking) {
    const struct profile *profile = ranking->profile;
    const char **roles = ARENA_NEW(arena, const char *, profile->function_count);
    for (size_t i = 0; i < profile->function_count; i++) {
        roles[i] = profile->functions[i].kind == FUNCTION_USER ? "user" : "system";
    }
    for (size_t i = 0; i < ranking->count; i++) {
        const struct candidate *candidate = &ranking->candidates[i];
        roles[candidate->function] = i == 0 ? "first" : "user";
        for (size_t k = 0; k < candidate->wrapper_count; k++) {
            roles[candidate->wrappers[k]] = "wrapper";
        }
    }
    return roles;
}

/* "nodes" has a parent, a function and a share for each box, a parent before its children. */
static void add_data(struct arena *arena, const struct ranking *ranking, struct text *html) {
    const struct profile *profile = ranking->profile;
    const struct call_node *nodes = profile->tree.nodes;
    const double *totals = tree_totals(&profile->tree, arena);
    double threshold = find_threshold(totals, profile->tree.count);
    uint32_t *boxes = ARENA_NEW(arena, uint32_t, profile->tree.count);
    bool *is_drawn = ARENA_NEW(arena, bool, profile->function_count);
    is_drawn[ROOT] = true;
    text_append(html, "<script type=application/json id=profile>{\"nodes\":[[0,0,1]");
    for (uint32_t i = ROOT + 1, count = 1; i < profile->tree.count; i++) {
        if (totals[i] > threshold) {
            boxes[i] = count++;
            is_drawn[nodes[i].function] = true;
            text_append(html, ",[%u,%u,%.7g]", boxes[nodes[i].parent], nodes[i].function,
                        totals[i] / totals[ROOT]);
        }
    }
    text_append(html, "],\n\"functions\":{");
    const char **roles = find_roles(arena, ranking);
    for (size_t i = 0; i < profile->function_count; i++) {
        if (is_drawn[i]) {
            text_append(html, "%s\"%zu\":[", i > 0 ? "," : "", i);
            add_string(html, profile->functions[i].name);
            text_append(html, ",");
            add_string(html, profile->functions[i].library);
            text_append(html, ",\"%s\"]", roles[i]);
        }
    }
    text_append(html, "}}</script>\n");
}

static void add_table(struct arena *arena, const struct ranking *ranking, struct text *html) {
    struct text table = {0};
    ranking_table(arena, ranking, &table);
    char *rows = text_take(&table);
    html->failed |= !rows;
    char *rest = rows;
    html_table_begin(html, "");
    for (size_t i = 0; rest && *rest; i++) {
        if (i == 0) {
            text_append(html, "<tr>");
        } else {
            text_append(html, "<tr tabindex=0 data-function=%u>",
                        ranking->candidates[i - 1].function);
        }
        for (char *row = strsep(&rest, "\n"); row;) {
            text_append(html, "<%s>%s", i > 0 ? "td" : "th", escaped(strsep(&row, "\t")).text);
        }
        text_append(html, "\n");
    }
    html_table_end(html);
    free(rows);
}

static void add_graph(struct text *html) {
    text_append(
        html, "<section><h2>Flame graph</h2><p>Each function stands on its caller, and is as wide "
              "as its share of the run. Click one to zoom.\n<figure><div id=tools>"
              "<input id=search type=search placeholder='Search for a function' "
              "aria-label='Search for a function'><output id=found></output>"
              "<button id=reset disabled>Zoom out</button></div>\n"
              "<div id=view><div id=graph></div></div><noscript>The graph needs JavaScript."
              "</noscript><p id=detail>\n<div class=legend><span class=first>first candidate"
              "</span><span class=wrapper>thin wrapper</span><span class=user>other function"
              "</span><span class=system>start-up, system or unnamed</span>"
              "<span class=match>found</span></div></figure></section>\n");
}

char *flame_page(struct arena *arena, const struct ranking *ranking, const char *title) {
    struct text html = {0};
    struct html_words name = escaped(name_printable(arena, span_of(title)));
    html_begin_interactive(&html);
    text_append(&html,
                "<style>\n%s</style><title>%s: phasm profile</title></head><body>\n"
                "<header><h1>%s</h1><p>%s</header>\n",
                (const char *)flame_style, name.text, name.text,
                escaped(ranking_summary(arena, ranking)).text);
    struct cautions_of_profile cautions = ranking_cautions(arena, ranking);
    for (size_t i = 0; i < cautions.count; i++) {
        text_append(&html, "<p class=caution>Warning: %s.\n", escaped(cautions.items[i]).text);
    }
    add_graph(&html);
    text_append(&html, "<section><h2>Candidates</h2><p>A share includes all that the function "
                       "calls. <b>At most</b> is the speed-up if it took no time. Click a row to "
                       "find it in the graph.\n");
    add_table(arena, ranking, &html);
    text_append(&html,
                "</section>\n<footer>Made by phasm %s. <code>phasm profile --json</code> prints "
                "these figures.</footer>\n",
                PHASM_VERSION);
    add_data(arena, ranking, &html);
    text_append(&html, "<script>\n%s</script></body></html>\n", (const char *)flame_script);
    return text_take(&html);
}
