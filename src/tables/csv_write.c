/* A header that a spreadsheet takes as text, and a line of exact digits for each row. */
#include "tables/csv_write.h"

#include "tables/values.h"

#include <ctype.h>
#include <string.h>

struct writer {
    const struct stream *stream;
    bool published;
    FILE *file;
};

/* A spreadsheet that expects another separator starts a cell after it, quotes or not. */
static bool starts_cell(char previous) {
    return previous == '\0' || previous == ',' || previous == ';';
}

/* Whether a cell that starts so could be taken for a formula, a number or a comment. */
static bool needs_guard(char first) {
    return first && strchr("=+-@'\" #%!/.0123456789", first);
}

void csv_unguard(char *name) {
    char previous = '\0';
    char *kept = name;
    for (; *name; name++) {
        bool is_guard = *name == '\'' && starts_cell(previous) && needs_guard(name[1]);
        previous = *name;
        if (!is_guard) {
            *kept++ = *name;
        }
    }
    *kept = '\0';
}

static void write_name(const char *name, FILE *file) {
    bool plain = !needs_guard(name[0]);
    for (const char *c = name; *c; c++) {
        plain = plain && (isalnum((unsigned char)*c) || strchr("_.[]", *c));
    }
    if (plain) {
        fputs(name, file);
        return;
    }
    putc('"', file);
    for (char previous = '\0'; *name; previous = *name++) {
        if (starts_cell(previous) && needs_guard(*name)) {
            putc('\'', file);
        }
        if (*name == '"') {
            putc('"', file);
        }
        putc(*name, file);
    }
    putc('"', file);
}

static bool is_written(const struct writer *writer, size_t index) {
    const struct layout *layout = &writer->stream->layout;
    return layout->fields[index].variable ||
           (!writer->published && (index != layout->aliasing || writer->stream->has_aliasing));
}

static void write_cell(const struct writer *writer, const struct field *field, size_t cell,
                       const char *row) {
    phasm_type part = type_of_part(field->type);
    if (!row) {
        bool repeats_name = writer->published && !field->is_answer;
        const char *name = repeats_name ? field->variable->name : field->stored->name;
        write_name(cell_name(field, name, cell).text, writer->file);
    } else if (writer->published || field->is_answer ||
               field_has(field, row, cell / type_parts(field->type))) {
        fputs(value_text(part, row + field->offset + cell * type_size(part)).digits, writer->file);
    }
}

/* The header, if `row` is null. */
static void write_line(const struct writer *writer, const char *row) {
    const struct layout *layout = &writer->stream->layout;
    const char *separator = "";
    for (size_t i = 0; i < layout->field_count; i++) {
        size_t cells = is_written(writer, i) ? field_cells(&layout->fields[i]) : 0;
        for (size_t cell = 0; cell < cells; cell++) {
            fputs(separator, writer->file);
            separator = writer->published ? ", " : ",";
            write_cell(writer, &layout->fields[i], cell, row);
        }
    }
    putc('\n', writer->file);
}

static bool write_rows(void *context, const char *rows, size_t count, struct error *error) {
    const struct writer *writer = context;
    for (size_t i = 0; i < count; i++) {
        write_line(writer, rows + i * writer->stream->layout.row_bytes);
    }
    return (fflush(writer->file) == 0 && !ferror(writer->file)) ||
           FAIL_ERRNO(error, "cannot write the rows");
}

bool csv_write(const struct stream *stream, bool published, FILE *file, struct error *error) {
    struct writer writer = {stream, published, file};
    write_line(&writer, NULL);
    return stream_visit(stream, write_rows, &writer, error);
}
