/* The two ways in which `phasm info` shows a survey. */
#ifndef PHASM_CLI_INFO_H
#define PHASM_CLI_INFO_H

#include "cli/output.h"
#include "cli/survey.h"

bool info_print(const struct survey *survey, struct error *error);

/* Adds a surrogate to the table of all, after the heading if the table is empty. */
void info_add_row(struct text *table, const struct survey *survey);

void info_add_json(struct json_writer *writer, cJSON *object, const struct survey *survey);

#endif
