/* Reads what an AOTInductor package takes and gives, and lays out its code for loading. That code
 * checks no input, and reads past the end of one that is too short. */
#ifndef PHASM_STORE_TORCH_PACKAGE_H
#define PHASM_STORE_TORCH_PACKAGE_H

#include "store/torch_file.h"
#include "store/zip.h"

#include <cjson/cJSON.h>

struct torch_package {
    phasm_backend_package facts; /* without paths until it is unpacked */
    struct zip zip;
    const struct zip_entry *library;
    cJSON *metadata;
    cJSON *keys;
};

/* The package points into the file, and is to be released even after a failure. Errors read on from
 * the file's name. */
bool torch_package_read(const struct torch_file *file, struct torch_package *package,
                        struct error *error);

/* Into a new private folder under TMPDIR. */
bool torch_package_unpack(struct torch_package *package, struct error *error);

/* Also removes that folder. Code that was loaded from it stays loaded. */
void torch_package_release(struct torch_package *package);

#endif
