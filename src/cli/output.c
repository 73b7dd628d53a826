/* Aligns tables, and prints JSON. */
#include "cli/output.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_COLUMNS = 12,
    GAP = 2
};

/* Counts the characters of UTF-8. */
static int width_of(const char *cell, size_t bytes) {
    int width = 0;
    for (size_t i = 0; i < bytes; i++) {
        width += ((unsigned char)cell[i] & 0xc0) != 0x80;
    }
    return width;
}

static void measure_columns(const char *cell, int widths[MAX_COLUMNS]) {
    for (size_t column = 0; *cell;) {
        size_t bytes = strcspn(cell, "\t\n");
        int width = width_of(cell, bytes);
        if (cell[bytes] == '\t' && width > widths[column]) {
            widths[column] = width;
        }
        column = cell[bytes] == '\t' ? (column + 1) % MAX_COLUMNS : 0;
        cell += bytes + (cell[bytes] != '\0');
    }
}

/* Padding waits for the next text, so that no line ends with spaces. */
static void print_columns(const char *cell, const int widths[MAX_COLUMNS]) {
    int padding = 0;
    for (size_t column = 0; *cell;) {
        size_t bytes = strcspn(cell, "\t\n");
        if (bytes > 0) {
            printf("%*s%.*s", padding, "", (int)bytes, cell);
            padding = 0;
        }
        if (cell[bytes] == '\t') {
            padding += widths[column] - width_of(cell, bytes) + GAP;
            column = (column + 1) % MAX_COLUMNS;
        } else {
            printf("\n");
            padding = 0;
            column = 0;
        }
        cell += bytes + (cell[bytes] != '\0');
    }
}

bool output_table(struct text *table, struct error *error) {
    char *cells = text_take(table);
    if (!cells) {
        return FAIL_MEMORY(error);
    }
    int widths[MAX_COLUMNS] = {0};
    measure_columns(cells, widths);
    print_columns(cells, widths);
    free(cells);
    return true;
}

bool output_json(struct json_writer *writer, struct error *error) {
    char *text = json_finish(writer, true);
    if (!text) {
        return FAIL_MEMORY(error);
    }
    fputs(text, stdout);
    free(text);
    return true;
}

void output_embed(struct json_writer *writer, cJSON *parent, const char *key, const char *json) {
    writer->failed = writer->failed || !json || !cJSON_AddRawToObject(parent, key, json);
}
