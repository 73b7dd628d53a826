/* Results on stdout: aligned tables and JSON. */
#ifndef PHASM_CLI_OUTPUT_H
#define PHASM_CLI_OUTPUT_H

#include "base/json.h"
#include "base/text.h"

/* Prints and frees a table, whose cells end with a tab and whose rows end with a newline. */
bool output_table(struct text *table, struct error *error);

/* Prints and frees the document. */
bool output_json(struct json_writer *writer, struct error *error);

/* Adds a value that is valid JSON text already. */
void output_embed(struct json_writer *writer, cJSON *parent, const char *key, const char *json);

#endif
