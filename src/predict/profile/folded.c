/* Folded stacks: a line for each stack, as `main;solve;flux 12`. A frame may name its file as
 * DTrace does, in front of a backtick. */
#include "predict/profile/names.h"
#include "predict/profile/read.h"

#include <stdlib.h>

#define MALFORMED(...) FAIL(error, PHASM_ERROR_FORMAT, __VA_ARGS__)
#define LARGEST_COUNT 1e18

/* Takes the last word off a text. */
static struct span take_last_word(struct span *text) {
    size_t start = text->length;
    while (start > 0 && text->start[start - 1] != ' ' && text->start[start - 1] != '\t') {
        start--;
    }
    struct span word = {text->start + start, text->length - start};
    *text = span_trimmed(text->start, start);
    return word;
}

static bool read_count(struct span word, double *count) {
    return word.length > 0 && strspn(word.start, "0123456789.eE+-") >= word.length &&
           number_parse(word.start, count) == word.start + word.length;
}

static bool ends_in_count(struct span text) {
    double count = 0;
    return read_count(take_last_word(&text), &count);
}

/* The scripts that fold perf's stacks mark frames: _[k] the kernel's, _[i] inlined, _[j] JIT. */
static uint32_t function_of(struct profile *profile, struct span frame) {
    struct span library = {"", 0};
    if (span_ends_with(frame, "_[k]")) {
        frame = span_of(KERNEL_NAME);
    } else if (span_ends_with(frame, "_[i]") || span_ends_with(frame, "_[j]")) {
        frame.length -= strlen("_[i]");
    }
    const char *backtick = memchr(frame.start, '`', frame.length);
    if (backtick) {
        library = (struct span){frame.start, (size_t)(backtick - frame.start)};
        frame = (struct span){backtick + 1, frame.length - library.length - 1};
    }
    return profile_function(profile, frame, library);
}

bool folded_read_line(struct profile *profile, struct span line, struct error *error) {
    struct span stack = line;
    struct span word = take_last_word(&stack);
    double count = 0;
    if (!read_count(word, &count)) {
        return MALFORMED(
            "\"%.60s\" is no count; a line of folded stacks reads `main;solve;flux 12`",
            name_printable(&profile->arena, word));
    }
    if (!(count >= 0 && count <= LARGEST_COUNT)) {
        return MALFORMED("a count must lie from 0 to %g, and %.60s does not", LARGEST_COUNT,
                         word.start);
    }
    if (stack.length == 0 || ends_in_count(stack)) {
        return MALFORMED("it has %s; a line of folded stacks reads `main;solve;flux 12`",
                         strcspn(stack.start, " \t") < stack.length ? "two counts" : "no stack");
    }
    uint32_t node = ROOT;
    const char *end = stack.start + stack.length;
    size_t depth = 0;
    for (const char *start = stack.start; start < end;) {
        if (++depth > MOST_FRAMES) {
            return FAIL_TOO_DEEP(error);
        }
        const char *stop = memchr(start, ';', (size_t)(end - start));
        size_t length = (size_t)((stop ? stop : end) - start);
        uint32_t function = function_of(profile, span_trimmed(start, length));
        if (function != profile->tree.nodes[node].function ||
            profile->functions[function].kind != FUNCTION_SYSTEM) {
            node = tree_child(&profile->tree, &profile->arena, node, function);
        }
        start += length + 1;
    }
    profile_count(profile, node, count, count);
    return true;
}

/* No name may pass for the format's own marks, or start a comment. */
static void append_name(struct text *text, const char *name) {
    size_t start = text->length;
    text_append(text, "%s", name);
    for (size_t i = start; !text->failed && i < text->length; i++) {
        if (strchr(i == start ? ";`#" : ";`", text->data[i])) {
            text->data[i] = '?';
        }
    }
}

/* A semicolon keeps a name such as "worker 2" from passing for a count, or for perf's heading. */
static void end_stack(struct text *text, size_t start, double samples) {
    struct span stack = span_of(text->data && !text->failed ? text->data + start : "");
    bool misleads =
        ends_in_count(span_trimmed(stack.start, stack.length)) || perf_is_heading(stack);
    text_append(text, "%s %s\n", misleads ? ";" : "", number_text(samples).digits);
}

char *profile_folded(struct profile *profile) {
    const struct call_node *nodes = profile->tree.nodes;
    uint32_t *path = ARENA_NEW(&profile->arena, uint32_t, profile->tree.count);
    struct text text = {0};
    for (uint32_t i = ROOT + 1; i < profile->tree.count; i++) {
        size_t start = text.length;
        size_t depth = 0;
        for (uint32_t node = i; nodes[i].own > 0 && node != ROOT; node = nodes[node].parent) {
            path[depth++] = nodes[node].function;
        }
        while (depth-- > 0) {
            const struct profile_function *function = &profile->functions[path[depth]];
            append_name(&text, function->library);
            text_append(&text, "%s", *function->library ? "`" : "");
            append_name(&text, function->name);
            text_append(&text, "%s", depth > 0 ? ";" : "");
        }
        if (nodes[i].own > 0) {
            end_stack(&text, start, nodes[i].own / (profile->weight / profile->samples));
        }
    }
    return text_take(&text);
}
