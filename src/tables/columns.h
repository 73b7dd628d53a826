/* Matches the columns of a file to the cells of a row, by name. */
#ifndef PHASM_TABLES_COLUMNS_H
#define PHASM_TABLES_COLUMNS_H

#include "tables/arrays.h"
#include "tables/values.h"

/* What the user said about the files. */
struct import_options {
    const char *const *maps; /* each FROM=TO */
    size_t map_count;
    const char *columns; /* null, or names between commas for a file that has none */
    const char *group;   /* of an HDF5 file */
    enum mark decimal;   /* MARK_COUNT if unknown */
};

struct column {
    char *name;
    const struct array *array; /* null for a single value */

    /* Where it goes. `field` is null for a column that is ignored. */
    const struct field *field;
    size_t cell;     /* the first, within the field */
    size_t count;    /* values */
    phasm_type type; /* the field's, or that of a part */
};

/* Start from {0}. */
struct columns {
    struct column *items;
    size_t count;
    size_t capacity;
    size_t matched;
};

/* Copies the name. */
bool columns_add(struct columns *columns, const char *name, const struct array *array,
                 struct error *error);

/* Adds the names in a list such as "t,x,y[0]". That of an array stands for all its elements. */
bool columns_add_list(struct columns *columns, const struct layout *layout, const char *list,
                      struct error *error);

/* Fails unless each input and output cell gets exactly one column. Sets `matched` in any case. */
bool columns_match(struct columns *columns, const struct layout *layout,
                   const struct import_options *options, struct error *error);

/* Names the columns that are ignored, in a message. */
void columns_report(const struct columns *columns, const char *path);

void columns_free(struct columns *columns);

#endif
