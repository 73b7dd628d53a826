/* Text as records and cells, whatever its encoding and line endings. */
#ifndef PHASM_TABLES_RECORDS_H
#define PHASM_TABLES_RECORDS_H

#include "base/error.h"

#include <stdint.h>
#include <stdio.h>

#define SEPARATORS "\t;,| " /* in the order tried; the last stands for any run of blanks */

enum {
    RECORDS_START_BYTES = 8
};

enum encoding {
    ENCODING_BYTES,
    ENCODING_UTF16_LITTLE,
    ENCODING_UTF16_BIG
};

struct records {
    FILE *file;
    unsigned char start[RECORDS_START_BYTES]; /* read ahead, since a pipe cannot be read twice */
    size_t start_count;
    size_t start_used;
    enum encoding encoding;
    bool after_return;
    uint64_t lines_read;

    size_t limit;   /* bytes in a record */
    char separator; /* 0 until it is known */

    char *text; /* of the latest record, with UTF-16 turned into UTF-8 */
    size_t length;
    size_t capacity;
    uint64_t line; /* on which it starts */
};

/* Fills `start`, by which the caller can tell the file's format. */
void records_open(struct records *records, FILE *file);
void records_free(struct records *records);

/* Reads a line, or several if a quoted cell spans them. `*found` is false at the end. */
bool records_next(struct records *records, bool *found, struct error *error);

/* What follows the marks that open a comment line; null if it is not one. */
const char *record_comment(const char *text);

/* Start from {0}. */
struct cells {
    char **items; /* without quotes, or blanks outside them */
    size_t count;
    size_t filled; /* up to the last that is not empty */
    size_t item_capacity;
    char *text;
    size_t text_capacity;
};

/* An index such as [1, 2] is not split. */
bool cells_split(struct cells *cells, const char *text, char separator, struct error *error);
void cells_free(struct cells *cells);

/* A copy in UTF-8 for the caller to free, taking text that is not UTF-8 for Latin-1. */
char *text_as_utf8(const char *text);

#endif
