/* Writes rows as CSV. */
#ifndef PHASM_TABLES_CSV_WRITE_H
#define PHASM_TABLES_CSV_WRITE_H

#include "tables/stream.h"

#include <stdio.h>

/* `published` chooses the dialect of the paper authors' library. Flushes the file. */
bool csv_write(const struct stream *stream, bool published, FILE *file, struct error *error);

/* Removes the apostrophes that csv_write adds to keep a name from being a formula. */
void csv_unguard(char *name);

#endif
