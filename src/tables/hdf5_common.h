/* What the plugin's reader and writer share. */
#ifndef PHASM_TABLES_HDF5_COMMON_H
#define PHASM_TABLES_HDF5_COMMON_H

#include "tables/hdf5_plugin.h"

#include <hdf5.h>

/* Stops the library from printing its own errors. */
void hdf5_start(void);

/* False, with `action` and the library's latest cause in the error. */
bool hdf5_fail(struct error *error, const char *action);

/* Releases any identifier, and accepts that of a failed call. */
void hdf5_release(hid_t identifier);

/* A new type in memory. A complex one has parts of these names. */
hid_t hdf5_type(phasm_type type, const char *real, const char *imaginary);

/* Some rows of a dataset, to be released. */
struct hdf5_rows {
    hid_t memory;
    hid_t file;
};
struct hdf5_rows hdf5_select(hid_t dataset, uint64_t first, size_t count);

/* A link's name cannot be "." or hold a slash, so those and the percent sign become %2E, %2F, %25.
 */
struct hdf5_name {
    char text[3 * NPY_MAX_NAME + 1];
};
struct hdf5_name hdf5_escape(const char *name);
void hdf5_unescape(const char *link, char name[NPY_MAX_NAME + 1]);

#endif
