/* trace_many FUNCTION... -- PROGRAM...: as `phasm trace --json` for each function, but in one run.
 * Writes FUNCTION.json, or FUNCTION.error. */
#include "base/files.h"
#include "base/text.h"
#include "cli/tracing.h"
#include "discover/description_json.h"
#include "discover/verdict.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool save(const struct tracing *tracing, size_t index, struct error *error) {
    struct description description = {0};
    const char *warning = NULL;
    struct error failure;
    bool is_described =
        tracing->plugin->describe(tracing->session, index, &description, &warning, &failure);
    char *path =
        text_format("%s.%s", tracing->request.functions[index], is_described ? "json" : "error");
    bool done = false;
    if (is_described) {
        description_sort(&description);
        struct json_writer writer = description_to_json(&description);
        done = json_save(&writer, path, error);
    } else {
        done = file_replace(path, failure.text, strlen(failure.text), error);
    }
    free(path);
    description_free(&description);
    return done;
}

int main(int count, char **words) {
    int dashes = 1;
    while (dashes < count - 1 && strcmp(words[dashes], "--") != 0) {
        dashes++;
    }
    struct tracing tracing = {.request = {.functions = (const char *const *)words + 1,
                                          .function_count = (size_t)dashes - 1},
                              .words = words + dashes + 1};
    struct error error;
    bool done = tracing_run(&tracing, &error);
    for (size_t i = 0; done && i < tracing.request.function_count; i++) {
        done = save(&tracing, i, &error);
    }
    if (!done || tracing.mishap) {
        fprintf(stderr, "%s\n", done ? tracing.mishap : error.text);
        done = false;
    }
    tracing_free(&tracing);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
