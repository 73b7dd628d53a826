/* Builds and checks the rows of one file, and keeps them in a draft until they are accepted. */
#ifndef PHASM_TABLES_INTAKE_H
#define PHASM_TABLES_INTAKE_H

#include "tables/columns.h"

struct intake {
    const struct layout *layout;
    const struct import_options *options;
    const char *path;       /* of the file that is read */
    const char *captures;   /* the folder */
    struct columns columns; /* for the reader to fill and match */

    uint64_t rows;
    uint64_t cleared; /* absent elements that were not zero */
    uint64_t digest[2];
    struct draft *draft;
    struct shard_output *output;
};

/* Call it once the columns are matched. */
bool intake_begin(struct intake *intake, struct error *error);

/* Stores value `index` of a column in the current row. */
typedef bool intake_source(void *context, size_t column, size_t index, struct target target,
                           struct error *error);

/* Adds a row. The caller puts its number in front of an error. */
bool intake_add(struct intake *intake, intake_source *source, void *context, struct error *error);

/* Completes the draft, and frees what only reading needs. */
bool intake_end(struct intake *intake, struct error *error);

/* Makes the rows captures. `*added` is false if the same rows were imported before. */
bool intake_accept(struct intake *intake, bool *added, struct error *error);

/* Takes back what intake_accept added. */
void intake_withdraw(const struct intake *intake);

void intake_free(struct intake *intake);

#endif
