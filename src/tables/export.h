/* Writes every row of a stream to a file. */
#ifndef PHASM_TABLES_EXPORT_H
#define PHASM_TABLES_EXPORT_H

#include "tables/stream.h"

enum table_format {
    FORMAT_CSV,
    FORMAT_HDF5,
    FORMAT_PUBLISHED,
    FORMAT_COUNT
};

/* A regular file is replaced all at once. CSV may also go to a pipe or device, or to stdout if
 * `path` is null. */
bool export_rows(const struct stream *stream, enum table_format format, const char *path,
                 struct error *error);

#endif
