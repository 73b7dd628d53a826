/* A surrogate's folder, $PHASM_DIR/<name>, which docs/formats.md describes. Any number of threads,
 * processes and machines may use one at once, without locks. */
#ifndef PHASM_STORE_FOLDER_H
#define PHASM_STORE_FOLDER_H

#include "optics/binding.h"

/* Makes the folder ready for captures, and writes binding.json if that changes it. Shards of other
 * bindings move to set-aside/<fingerprint>/ with their binding.json, and this binding's own come
 * back from there; either gets a message. Nothing is deleted. */
bool folder_prepare(const char *folder, const struct binding *binding, struct error *error);

#endif
