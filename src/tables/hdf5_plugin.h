/* HDF5 is behind a plugin, so that only a command that reads or writes it loads that library. */
#ifndef PHASM_TABLES_HDF5_PLUGIN_H
#define PHASM_TABLES_HDF5_PLUGIN_H

#include "tables/arrays.h"
#include "tables/stream.h"

struct hdf5_plugin {
    const char *version; /* first; it must be the command's */
    /* The datasets in a group, with one array for each member of a compound. Null on failure. */
    struct arrays *(*open)(const char *path, const char *group, struct error *error);
    bool (*write)(const struct stream *stream, const char *path, struct error *error);
};

/* Null on failure, with the package to install. */
const struct hdf5_plugin *hdf5_load(struct error *error);

/* Within the plugin. */
struct arrays *hdf5_open(const char *path, const char *group, struct error *error);
bool hdf5_write(const struct stream *stream, const char *path, struct error *error);

#endif
