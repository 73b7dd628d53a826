/* Finds a text table's header and separator by what matches the binding, and reads its rows. */
#include "base/log.h"
#include "base/text.h"
#include "tables/csv_write.h"
#include "tables/readers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define REFUSE(...) FAIL(error, PHASM_ERROR_FORMAT, __VA_ARGS__)

enum {
    MOST_TITLE_LINES = 1000,
    LINE_BYTES = 1 << 20,
    LINE_BYTES_PER_CELL = NPY_MAX_NAME + 12
};

/* The first number that showed something about the decimal mark. */
struct sighting {
    uint64_t line; /* 0 if there was none */
    char text[48];
};

struct reader {
    struct records *records;
    struct intake *intake;
    struct cells cells;
    char *header;       /* its line, which joined files repeat */
    bool may_differ;    /* the header is a comment, and the rows may have another separator */
    size_t first_count; /* of the cells in the first row that had them all */

    struct sighting marks[MARK_COUNT];
    struct sighting doubt; /* a mark that may separate thousands */
    bool mark_is_proven;
    bool lacked_memory; /* for a guess, so that a row may have been taken for a title */
};

static bool next_record(struct reader *reader, bool *found, struct error *error) {
    return records_next(reader->records, found, error) ||
           FAIL_WITHIN(error, "line %" PRIu64 ": ", reader->records->line);
}

static bool split(struct reader *reader, const char *text, char separator) {
    struct error cause;
    cause.result = PHASM_OK;
    bool is_split = cells_split(&reader->cells, text, separator, &cause);
    reader->lacked_memory |= cause.result == PHASM_ERROR_MEMORY;
    return is_split;
}

static size_t count_numbers(const struct cells *cells) {
    size_t count = 0;
    for (size_t i = 0; i < cells->filled; i++) {
        count += value_is_number(cells->items[i]);
    }
    return count;
}

/* A row may start with a label such as #12, or with a spreadsheet's #N/A, #DIV/0! or ####. */
static bool is_comment(struct reader *reader) {
    const char *text = reader->records->text;
    const char *comment = record_comment(text);
    const struct columns *columns = &reader->intake->columns;
    const struct cells *cells = &reader->cells;
    if (!comment || *comment == ' ' || !split(reader, text, reader->records->separator) ||
        cells->count < columns->count || cells->filled > columns->count ||
        (count_numbers(cells) == 0 && cells->items[columns->count - 1][0] != '#')) {
        return comment != NULL;
    }
    const char *rest = record_comment(cells->items[0]);
    return columns->items[0].field && rest && value_is_number(rest);
}

/* Whether the current record, after the header, is no row. Backticks close a pasted table. */
static bool is_skipped(struct reader *reader) {
    const char *text = reader->records->text;
    return !text[strspn(text, SEPARATORS "`")] ||
           (reader->header && strcmp(text, reader->header) == 0) || is_comment(reader);
}

/* ---- The header ----------------------------------------------------------------------------- */

/* What the search has found so far. */
struct search {
    char separators[sizeof SEPARATORS];
    size_t most_matched;
    struct error closest; /* why the best candidate is not the header */
    bool at_numbers;      /* the latest line looks like a row */
};

/* Excel's first line, such as sep=; */
static bool read_separator_line(struct search *search, const char *text) {
    text += *text == '"';
    if (strncasecmp(text, "sep=", strlen("sep=")) != 0 || !text[strlen("sep=")]) {
        return false;
    }
    text += strlen("sep=");
    if (text[1 + strspn(text + 1, SEPARATORS "\"")]) {
        return false;
    }
    memcpy(search->separators, (char[]){*text, '\0'}, 2);
    return true;
}

static bool try_header(struct reader *reader, struct search *search, const char *text,
                       char separator) {
    struct intake *intake = reader->intake;
    if (!split(reader, text, separator)) {
        return false;
    }
    size_t numbers = count_numbers(&reader->cells);
    search->at_numbers |=
        numbers > 1 && numbers == reader->cells.filled && !record_comment(reader->records->text);
    struct error cause;
    bool matched = true;
    for (size_t i = 0; matched && i < reader->cells.filled; i++) {
        char *name = text_as_utf8(reader->cells.items[i]);
        if (name) {
            csv_unguard(name);
        }
        matched = name ? columns_add(&intake->columns, name, NULL, &cause) : FAIL_MEMORY(&cause);
        free(name);
    }
    if (matched && columns_match(&intake->columns, intake->layout, intake->options, &cause)) {
        reader->records->separator = separator;
        return true;
    }
    reader->lacked_memory |= cause.result == PHASM_ERROR_MEMORY;
    if (intake->columns.matched > 0 && intake->columns.matched >= search->most_matched) {
        search->most_matched = intake->columns.matched;
        search->closest = cause;
        error_prefix(&search->closest, "line %" PRIu64 ": ", reader->records->line);
    }
    columns_free(&intake->columns);
    return false;
}

static bool is_header(struct reader *reader, struct search *search) {
    const char *text = reader->records->text;
    const char *comment = record_comment(text);
    for (const char *separator = search->separators; *separator; separator++) {
        if (comment && try_header(reader, search, comment, *separator)) {
            reader->may_differ = true;
            return true;
        }
        /* A first column may be called "#", or "# of run". */
        if (try_header(reader, search, text, *separator)) {
            return true;
        }
    }
    return false;
}

static bool refuse_headless(const struct reader *reader, const struct search *search,
                            struct error *error) {
    const struct field *first = reader->intake->layout->fields;
    if (search->most_matched > 0) {
        *error = search->closest;
        return false;
    }
    return REFUSE("up to line %" PRIu64 ", no line names the columns, such as \"%s\"; add a "
                  "header, or give --map FROM=TO or --columns NAMES",
                  reader->records->line, cell_name(first, first->stored->name, 0).text);
}

/* Takes the first separator that gives the current record all the columns, with a number. */
static bool choose_separator(struct reader *reader, const char *separators) {
    for (; *separators; separators++) {
        if (split(reader, reader->records->text, *separators) &&
            reader->cells.count >= reader->intake->columns.count &&
            reader->cells.filled <= reader->intake->columns.count &&
            count_numbers(&reader->cells) > 0) {
            reader->records->separator = *separators;
            return true;
        }
    }
    return false;
}

/* With --columns: whether the rows start here. A title may have one number, but not more. */
static bool is_first_row(struct reader *reader, struct search *search) {
    const char *text = reader->records->text;
    if (record_comment(text)) {
        return false;
    }
    if (choose_separator(reader, search->separators)) {
        return true;
    }
    for (const char *separator = search->separators; *separator; separator++) {
        size_t numbers = split(reader, text, *separator) ? count_numbers(&reader->cells) : 0;
        search->at_numbers |= numbers > 1 || (numbers == 1 && reader->cells.filled == 1);
    }
    return false;
}

/* A title such as "y against x" can pass for a header. So a later header takes its place, unless
 * that is a comment with more in it. */
static bool replaces_header(struct reader *reader, struct search *search) {
    struct columns *columns = &reader->intake->columns;
    struct columns earlier = *columns;
    char separator = reader->records->separator;
    bool may_differ = reader->may_differ;
    bool was_comment = record_comment(reader->header) != NULL;
    *columns = (struct columns){0};
    reader->may_differ = false;
    if (is_header(reader, search) && count_numbers(&reader->cells) < columns->count &&
        (!reader->may_differ || columns->count < earlier.count + was_comment)) {
        columns_free(&earlier);
        return true;
    }
    columns_free(columns);
    *columns = earlier;
    reader->records->separator = separator;
    reader->may_differ = may_differ;
    return false;
}

/* Goes from a header to the first row. */
static bool settle_header(struct reader *reader, struct search *search, struct error *error) {
    for (bool is_new = true, found = true; found && (is_new || is_skipped(reader));) {
        if (is_new) {
            free(reader->header);
            reader->header = strdup(reader->records->text);
        }
        if (!(reader->header || FAIL_MEMORY(error)) || !next_record(reader, &found, error)) {
            return false;
        }
        is_new = replaces_header(reader, search);
    }
    return true;
}

/* Leaves the first row as the current record. */
static bool find_start(struct reader *reader, struct error *error) {
    struct records *records = reader->records;
    bool is_listed = reader->intake->options->columns != NULL;
    struct search search = {.separators = SEPARATORS};
    bool is_empty = true;
    for (bool found = true; !search.at_numbers && records->lines_read <= MOST_TITLE_LINES;) {
        if (!next_record(reader, &found, error)) {
            return false;
        }
        if (!found) {
            break;
        }
        if (!records->text[strspn(records->text, SEPARATORS)] ||
            read_separator_line(&search, records->text)) {
            continue;
        }
        if (is_listed ? is_first_row(reader, &search) : is_header(reader, &search)) {
            if (is_listed && !is_empty) {
                log_message(PHASM_LOG_INFO, "%s: the rows start on line %" PRIu64,
                            reader->intake->path, records->line);
            }
            return is_listed || settle_header(reader, &search, error);
        }
        is_empty = false;
    }
    if (is_empty) {
        return REFUSE("it has no rows");
    }
    return is_listed ? REFUSE("line %" PRIu64 ": expected a row of the %zu values that --columns "
                              "names",
                              records->line, reader->intake->columns.count)
                     : refuse_headless(reader, &search, error);
}

/* ---- The decimal mark ----------------------------------------------------------------------- */

static void sight(struct sighting *sighting, uint64_t line, const char *text) {
    if (sighting->line == 0) {
        sighting->line = line;
        snprintf(sighting->text, sizeof sighting->text, "%s", text);
    }
}

/* Semicolons go with a decimal comma, and other separators with a point. The other mark is believed
 * once a number shows that it does not separate thousands. */
static void note_mark(struct reader *reader, struct mark_use use, const char *text,
                      phasm_type type) {
    uint64_t line = reader->records->line;
    enum mark usual = reader->records->separator == ';' ? MARK_COMMA : MARK_POINT;
    sight(&reader->marks[use.mark], line, text);
    reader->mark_is_proven |= !use.may_group;
    if (use.mark != usual || (use.mark == MARK_COMMA && type_is_integer(type))) {
        sight(&reader->doubt, line, text);
    }
}

static bool check_one_mark(const struct reader *reader, struct error *error) {
    const struct sighting *point = &reader->marks[MARK_POINT];
    const struct sighting *comma = &reader->marks[MARK_COMMA];
    return point->line == 0 || comma->line == 0 ||
           REFUSE("\"%s\" on line %" PRIu64 " has a point, but \"%s\" on line %" PRIu64
                  " a comma; if one separates thousands, name the other with --decimal",
                  point->text, point->line, comma->text, comma->line);
}

static bool check_no_doubt(const struct reader *reader, struct error *error) {
    return reader->mark_is_proven || reader->doubt.line == 0 ||
           REFUSE("line %" PRIu64 ": \"%s\" may have a decimal mark or a thousands separator; give "
                  "--decimal point or --decimal comma",
                  reader->doubt.line, reader->doubt.text);
}

/* ---- Rows ----------------------------------------------------------------------------------- */

static bool take_value(void *context, size_t column, size_t index, struct target target,
                       struct error *error) {
    (void)index;
    struct reader *reader = context;
    const char *text = column < reader->cells.count ? reader->cells.items[column] : "";
    enum mark decimal = reader->intake->options->decimal;
    struct mark_use use;
    bool parsed = value_parse(target, text, decimal, &use, error);
    if (parsed && use.used && decimal == MARK_COUNT) {
        note_mark(reader, use, text, target.type);
    }
    return parsed;
}

static bool may_be_absent(const struct column *column) {
    return column->field && column->field->variable && column->field->variable->conditional;
}

/* A value too many or too few would move the rest into the wrong columns. */
static bool check_count(struct reader *reader, struct error *error) {
    const struct columns *columns = &reader->intake->columns;
    const struct cells *cells = &reader->cells;
    bool fits = cells->filled <= columns->count;
    for (size_t i = cells->count; i < columns->count; i++) {
        fits = fits && may_be_absent(&columns->items[i]);
    }
    if (!fits) {
        bool has_more = cells->filled > columns->count;
        size_t count = has_more ? cells->filled : cells->count;
        return REFUSE("it has %zu value%s for %zu columns%s", count, count == 1 ? "" : "s",
                      columns->count,
                      has_more && reader->records->separator == ','
                          ? "; a decimal comma or a thousands separator needs quotes around it"
                          : "");
    }
    const struct column *last = &columns->items[columns->count - 1];
    if (cells->count < columns->count || (last->field && !may_be_absent(last))) {
        return true;
    }
    reader->first_count = reader->first_count > 0 ? reader->first_count : cells->count;
    return cells->count == reader->first_count ||
           REFUSE("it has %zu separators, but the first row has %zu", cells->count - 1,
                  reader->first_count - 1);
}

static bool read_row(struct reader *reader, struct error *error) {
    struct records *records = reader->records;
    if (is_skipped(reader)) {
        /* Joined files whose headers are comments may differ in their order of columns. */
        struct search search = {.separators = SEPARATORS};
        return !reader->header || !record_comment(records->text) ||
               strcmp(records->text, reader->header) == 0 || !replaces_header(reader, &search) ||
               REFUSE("it starts a table with another header; import the two as separate files");
    }
    if (reader->may_differ) {
        reader->may_differ = false;
        if (!choose_separator(reader, (char[]){records->separator, '\0'}) ||
            strstr(records->text, ", ")) {
            choose_separator(reader, SEPARATORS);
        }
    }
    return cells_split(&reader->cells, records->text, records->separator, error) &&
           (reader->cells.filled == 0 ||
            (check_count(reader, error) && intake_add(reader->intake, take_value, reader, error) &&
             check_one_mark(reader, error)));
}

static bool read_table(struct reader *reader, struct error *error) {
    struct intake *intake = reader->intake;
    const char *list = intake->options->columns;
    if ((list && !(columns_add_list(&intake->columns, intake->layout, list, error) &&
                   columns_match(&intake->columns, intake->layout, intake->options, error))) ||
        !find_start(reader, error) || !intake_begin(intake, error)) {
        return false;
    }
    for (bool found = true; found;) {
        if (!read_row(reader, error)) {
            return FAIL_WITHIN(error, "line %" PRIu64 ": ", reader->records->line);
        }
        if (!next_record(reader, &found, error)) {
            return false;
        }
    }
    return check_no_doubt(reader, error);
}

bool csv_read(struct records *records, struct intake *intake, struct error *error) {
    records->limit = LINE_BYTES + LINE_BYTES_PER_CELL * intake->layout->cell_count;
    struct reader reader = {.records = records, .intake = intake};
    bool done = read_table(&reader, error);
    done = reader.lacked_memory ? FAIL_MEMORY(error) : done;
    cells_free(&reader.cells);
    free(reader.header);
    return done;
}
