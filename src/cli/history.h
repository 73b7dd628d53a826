/* Every stored version of a surrogate's model, with its errors and where it came from. */
#ifndef PHASM_CLI_HISTORY_H
#define PHASM_CLI_HISTORY_H

#include "cli/output.h"
#include "cli/survey.h"

bool history_print(const struct survey *survey, struct error *error);

/* Adds "current" and "history" to the object. */
void history_add_json(struct json_writer *writer, cJSON *object, const struct survey *survey);

#endif
