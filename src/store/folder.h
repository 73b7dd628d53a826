/* A surrogate's folder, $PHASM_DIR/<name>, which docs/formats.md describes. Any number of threads,
 * processes and machines may use one at once, without locks. */
#ifndef PHASM_STORE_FOLDER_H
#define PHASM_STORE_FOLDER_H

#include "optics/binding.h"
#include "store/names.h"

#define FOLDER_BINDING "binding.json"
#define FOLDER_CAPTURES "captures"
#define FOLDER_MODELS "models"
#define FOLDER_HELD_OUT "held-out"
#define FOLDER_VALIDATIONS "validations"
#define FOLDER_SUMMARIES "summaries"
#define FOLDER_SET_ASIDE "set-aside"

/* Makes the folder ready for captures, and writes binding.json if that changes it. Shards of other
 * bindings move to set-aside/<fingerprint>/ with their binding.json, and this binding's own come
 * back from there; either gets a message. Nothing is deleted. */
bool folder_prepare(const char *folder, const struct binding *binding, struct error *error);

/* Gives the folder this binding.json, unless it has one. */
bool folder_introduce(const char *folder, const struct binding *binding, struct error *error);

/* The binding of the latest run that captured. Null on failure. */
struct binding *folder_binding(const char *folder, struct error *error);

/* The same, or null in a folder that has none, as one that was deployed may. */
bool folder_binding_if_any(const char *folder, struct binding **binding, struct error *error);

/* The surrogates in PHASM_DIR: the folders that hold a binding, captures or models. */
bool folder_surrogates(const char *directory, struct names *names, struct error *error);

#endif
