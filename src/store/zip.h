/* Reads the directory of a zip archive in memory. Errors read on from the file's name. */
#ifndef PHASM_STORE_ZIP_H
#define PHASM_STORE_ZIP_H

#include "base/text.h"

#include <stdint.h>

#define ZIP_MAGIC "PK\3\4"

struct zip_entry {
    struct span name; /* less its first folder, which PyTorch names after the file */
    struct span data; /* as it lies in the archive */
    bool compressed;
    uint32_t checksum;
};

struct zip {
    struct zip_entry *entries; /* for the owner to free, even after a failure */
    size_t count;
};

/* The entries point into the bytes. */
bool zip_read(const char *bytes, size_t size, struct zip *zip, struct error *error);

/* Compares the entries that are not compressed with their checksums. */
bool zip_verify(const struct zip *zip, struct error *error);

/* `pattern` is a name, in which one `*` may stand for any text. */
bool zip_matches(const struct zip_entry *entry, const char *pattern);

/* The first entry that matches, or null. */
const struct zip_entry *zip_find(const struct zip *zip, const char *pattern);

#endif
