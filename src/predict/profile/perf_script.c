/* What `perf script` prints: for each sample a heading, and then its frames, the innermost first.
 *
 *     solver  4711 [001]  93.512345:    1001001 cpu-clock:u:
 *                 1189 flux+0x20 (/home/me/solver)
 *                 10a4 main+0x44 (/home/me/solver)
 *
 * Its options add and take away fields, and names may hold spaces and brackets. */
#include "base/log.h"
#include "predict/profile/names.h"
#include "predict/profile/read.h"

#include <ctype.h>
#include <stdlib.h>

#define MALFORMED(...) FAIL(error, PHASM_ERROR_FORMAT, __VA_ARGS__)
#define DIGITS "0123456789"
#define BLANKS " \t"
#define FIRST_KERNEL_ADDRESS 0xffff800000000000U
#define LAST_KERNEL_ADDRESS 0xfffffffffffff000U /* above it lie perf's marks for a lost frame */

struct heading {
    bool has_time;
    double period;     /* 0 if it has none */
    struct span event; /* empty if it has none */
};

static bool is_time(struct span word) {
    return word.length > 2 && strspn(word.start, DIGITS ".") == word.length - 1 &&
           memchr(word.start, '.', word.length) && span_ends_with(word, ":");
}

/* The program's name comes first, and may be anything. */
static struct heading read_heading(const char *line) {
    struct heading heading = {.event = {"", 0}};
    bool follows_number = false;
    for (line += strspn(line, BLANKS); *line; line += strspn(line, BLANKS)) {
        struct span word = {line, strcspn(line, BLANKS)};
        bool is_number = strspn(line, DIGITS "/[]-") >= word.length;
        line += word.length;
        if (is_time(word)) {
            heading.has_time = true;
        } else if (heading.has_time && is_number && isdigit((unsigned char)word.start[0])) {
            heading.period = (double)strtoull(word.start, NULL, 10);
        } else if (span_ends_with(word, ":") && (heading.has_time || follows_number)) {
            heading.event = (struct span){word.start, word.length - 1};
            break;
        }
        follows_number = is_number;
    }
    return heading;
}

bool perf_is_heading(struct span line) {
    struct heading heading = read_heading(line.start);
    return (heading.has_time || heading.event.length > 0) && !memchr(line.start, ';', line.length);
}

static void end_sample(struct perf_reader *reader) {
    struct profile *profile = reader->profile;
    struct call_tree *tree = &profile->tree;
    uint32_t node = ROOT;
    const char *library = "";
    for (size_t i = reader->depth; reader->is_counted && i-- > 0;) {
        const struct perf_frame *frame = &reader->frames[i];
        uint32_t function = frame->function;
        /* An inlined frame names no file: it is in that of the frame around it. */
        if (!frame->is_inlined || i + 1 == reader->depth || frame[1].address != frame->address) {
            library = profile->functions[function].library;
        } else {
            function = profile_function(profile, profile->functions[function].given_name,
                                        span_of(library));
        }
        if (function != tree->nodes[node].function ||
            profile->functions[function].kind != FUNCTION_SYSTEM) {
            node = tree_child(tree, &profile->arena, node, function);
        }
    }
    if (reader->is_counted) {
        if (node == ROOT) {
            node = tree_child(tree, &profile->arena, ROOT,
                              profile_function(profile, span_of(CUT_NAME), span_of("")));
        }
        profile_count(profile, node, 1, reader->period);
    }
    reader->depth = 0;
    reader->is_counted = false;
}

static void begin_sample(struct perf_reader *reader, struct heading heading) {
    end_sample(reader);
    reader->is_in_sample = true;
    if (!reader->event) {
        reader->event = name_printable(&reader->profile->arena, heading.event);
    }
    reader->is_counted = span_is(heading.event, reader->event);
    reader->other_events += !reader->is_counted;
    reader->period = heading.period > 0 ? heading.period : 1;
}

/* Takes the file off the end of `symbol (file)`. Either may hold brackets. */
static struct span take_library(struct span *symbol) {
    int depth = 0;
    for (size_t i = span_ends_with(*symbol, ")") ? symbol->length : 0; i-- > 0;) {
        depth += (symbol->start[i] == ')') - (symbol->start[i] == '(');
        if (depth == 0 && (i == 0 || symbol->start[i - 1] == ' ')) {
            struct span library = {symbol->start + i + 1, symbol->length - i - 2};
            *symbol = span_trimmed(symbol->start, i);
            return library;
        }
        if (depth == 0) {
            break;
        }
    }
    return span_of("");
}

static void add_frame(struct perf_reader *reader, uint64_t address, struct span symbol) {
    struct span library = take_library(&symbol);
    struct perf_frame frame = {.address = address, .is_inlined = span_is(library, "inlined")};
    if (address >= FIRST_KERNEL_ADDRESS && address < LAST_KERNEL_ADDRESS) {
        symbol = span_of(KERNEL_NAME);
        library.length = 0;
    } else if (frame.is_inlined || span_is(library, UNKNOWN_NAME)) {
        library.length = 0;
    }
    frame.function = profile_function(reader->profile, symbol, library);
    if (reader->depth == reader->room) {
        ARENA_APPEND(&reader->profile->arena, reader->frames, reader->room, frame);
    }
    reader->frames[reader->depth++] = frame;
}

bool perf_read_line(struct perf_reader *reader, struct span line, struct error *error) {
    const char *first = line.start + strspn(line.start, BLANKS);
    size_t digits = strspn(first, DIGITS "abcdefABCDEF");
    bool is_indented = first > line.start;
    bool has_address =
        is_indented && digits > 0 && (!first[digits] || strchr(BLANKS, first[digits]));
    /* Without stacks the headings are indented too, but by spaces. */
    if (!has_address || line.start[0] != '\t') {
        struct heading heading = read_heading(first);
        if (heading.has_time || heading.event.length > 0) {
            if (!strstr(first, "PERF_RECORD_")) {
                begin_sample(reader, heading);
            }
            return true;
        }
    }
    if (has_address && reader->depth == MOST_FRAMES) {
        return FAIL_TOO_DEEP(error);
    }
    if (has_address && reader->is_in_sample) {
        const char *symbol = first + digits;
        add_frame(reader, strtoull(first, NULL, 16),
                  span_trimmed(symbol, line.length - (size_t)(symbol - line.start)));
        return true;
    }
    /* The option -F +srcline puts a line under each frame. */
    return (is_indented && line.start[0] != '\t' && reader->depth > 0) ||
           MALFORMED("\"%.60s\" is neither a sample's heading nor a frame; give what `perf script` "
                     "prints, without its messages",
                     name_printable(&reader->profile->arena, span_of(first)));
}

bool perf_finish(struct perf_reader *reader, struct error *error) {
    end_sample(reader);
    if (reader->other_events > 0) {
        log_message(PHASM_LOG_ERROR,
                    "warning: only the event %.60s is counted, and not %zu samples of others",
                    reader->event, reader->other_events);
    }
    return reader->room > 0 ||
           MALFORMED(
               "its samples have no stacks; give `perf record` the option --call-graph dwarf");
}
