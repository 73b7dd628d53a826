/* A signature as JSON: the "function" of a description or a binding. docs/binding-json.md has it.
 */
#ifndef PHASM_DISCOVER_SIGNATURE_JSON_H
#define PHASM_DISCOVER_SIGNATURE_JSON_H

#include "base/json.h"
#include "discover/signature.h"

#define SIGNATURE_KEY "function"

/* Adds it to a document's root, under SIGNATURE_KEY. */
void signature_to_json(struct json_writer *writer, const struct signature *signature);

/* `at` is the value under SIGNATURE_KEY. The result points only into the arena. */
bool signature_from_json(struct arena *arena, const struct json *at, struct signature *signature,
                         struct error *error);

#endif
