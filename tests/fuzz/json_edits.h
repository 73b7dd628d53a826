/* Random edits that keep JSON valid. Most edits of its bytes would stop at the syntax, which has
 * a target of its own. */
#ifndef PHASM_TESTS_FUZZ_JSON_EDITS_H
#define PHASM_TESTS_FUZZ_JSON_EDITS_H

#include "base/json.h"

/* A string that holds JSON is edited as JSON. */
void json_edit(cJSON *document, uint64_t *random);

/* A number of the kind that breaks readers. */
double awkward_number(uint64_t *random);

#endif
