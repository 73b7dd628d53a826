/* The lines that no traced call ran, in each function that one entered. */
#include "discover/trace/analysis.h"

#include <stdlib.h>
#include <string.h>

struct line {
    struct location at;
    uint64_t part;
    bool is_reached;
};

#define ORDER(one, other) (((one) > (other)) - ((one) < (other)))

static int compare_code(const void *left, const void *right) {
    const struct reached_code *one = left;
    const struct reached_code *other = right;
    int order = one->file == other->file ? 0 : strcmp(one->file->path, other->file->path);
    return order ? order : ORDER(one->address, other->address);
}

/* Of the copies of one part of a line, those that were reached come first. */
static int compare_lines(const void *left, const void *right) {
    const struct line *one = left;
    const struct line *other = right;
    int order = strcmp(one->at.file, other->at.file);
    order = order ? order : ORDER(one->at.line, other->at.line);
    order = order ? order : ORDER(one->part, other->part);
    return order ? order : other->is_reached - one->is_reached;
}

/* Leaves one entry for each line. It was reached if some copy of each of its parts was, since
 * `if (rare) call();` is one line. */
static size_t join_parts(struct line *lines, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct line *last = kept ? &lines[kept - 1] : NULL;
        if (!last || last->at.line != lines[i].at.line ||
            strcmp(last->at.file, lines[i].at.file) != 0) {
            lines[kept++] = lines[i];
        } else if (last->part != lines[i].part) {
            last->part = lines[i].part;
            last->is_reached &= lines[i].is_reached;
        }
    }
    return kept;
}

static void join_overlaps(struct subject *subject) {
    qsort(subject->reached, subject->reached_count, sizeof *subject->reached, compare_code);
    size_t kept = 1;
    for (size_t i = 1; i < subject->reached_count; i++) {
        struct reached_code *last = &subject->reached[kept - 1];
        struct reached_code next = subject->reached[i];
        if (next.file != last->file || next.address - last->address >= last->size) {
            subject->reached[kept++] = next;
        } else if (next.address + next.size > last->address + last->size) {
            last->size = next.address + next.size - last->address;
        }
    }
    subject->reached_count = kept;
}

static int compare_overlap(const void *key, const void *item) {
    const struct reached_code *one = key;
    const struct reached_code *other = item;
    bool overlaps = one->file == other->file && one->address < other->address + other->size &&
                    other->address < one->address + one->size;
    return overlaps ? 0 : compare_code(key, item);
}

static void note_regions(struct subject *subject, const char *function, const struct line *lines,
                         size_t count) {
    const char *text = arena_format(&subject->tally.arena, "code of %s that never ran", function);
    struct chain_link link = {.function = function};
    struct remark region = {
        .kind = UNKNOWN_UNREACHED, .text = text, .chain = &link, .chain_length = 1};
    for (size_t i = 0; i <= count; i++) {
        bool is_same_file =
            i > 0 && i < count && strcmp(lines[i].at.file, lines[i - 1].at.file) == 0;
        if (region.at.file && (!is_same_file || lines[i].is_reached)) {
            link.at = region.at;
            subject_remark(subject, region);
            region.at.file = NULL;
        }
        if (i < count && !lines[i].is_reached) {
            region.at = region.at.file ? region.at : lines[i].at;
            region.last_line = lines[i].at.line;
        }
    }
}

static void check_function(struct subject *subject, const struct program_file *file,
                           const struct binary_symbol *symbol) {
    struct arena *arena = &subject->tally.arena;
    struct line_ranges ranges = binary_function_lines(file->binary, symbol->address);
    struct line *lines = ARENA_NEW(arena, struct line, ranges.count);
    size_t count = 0;
    for (size_t i = 0; i < ranges.count; i++) {
        const struct line_range *range = &ranges.items[i];
        struct reached_code key = {file, range->address, range->size ? range->size : 1};
        bool is_reached = bsearch(&key, subject->reached, subject->reached_count, sizeof key,
                                  compare_overlap) != NULL;
        /* There gfortran unpacks descriptors, with branches that no caller takes. */
        bool is_prologue = subject->description.signature.language == LANGUAGE_FORTRAN &&
                           range->at.line == ranges.items[0].at.line;
        if (range->at.file && range->at.line) {
            lines[count++] = (struct line){range->at, is_prologue ? 0 : range->part, is_reached};
        }
    }
    qsort(lines, count, sizeof *lines, compare_lines);
    note_regions(subject, symbol_display_name(arena, symbol->name), lines,
                 join_parts(lines, count));
}

void subject_note_unreached(struct subject *subject) {
    if (subject->reached_count == 0) {
        return;
    }
    join_overlaps(subject);
    const struct binary_symbol *last = NULL;
    for (size_t i = 0; i < subject->reached_count; i++) {
        const struct reached_code *code = &subject->reached[i];
        const struct binary_symbol *symbol = binary_symbol_at(code->file->binary, code->address);
        if (symbol && symbol != last) {
            check_function(subject, code->file, symbol);
        }
        last = symbol;
    }
}
