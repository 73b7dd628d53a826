/* Adds rows that were made elsewhere to a surrogate's captures. */
#ifndef PHASM_TABLES_IMPORT_H
#define PHASM_TABLES_IMPORT_H

#include "tables/columns.h"

struct import_file {
    const char *path; /* CSV, .npy or HDF5, going by its contents */
    uint64_t rows;
    bool added; /* false if the same rows were imported before */
};

/* Adds the rows of all the files, or of none. A folder without a binding gets this one. */
bool import_files(const char *folder, const struct binding *binding,
                  const struct import_options *options, struct import_file *files, size_t count,
                  struct error *error);

#endif
