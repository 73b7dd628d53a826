/* The two ways in which `phasm info` shows a survey. */
#ifndef PHASM_CLI_INFO_H
#define PHASM_CLI_INFO_H

#include "cli/output.h"
#include "cli/survey.h"

bool info_print(const struct survey *survey, struct error *error);

/* Adds a surrogate to the table of all, after the heading if the table is empty. */
void info_add_row(struct text *table, const struct survey *survey);

/* For the cells of a table. A figure that is NaN shows as a dash. */
void info_add_network(struct text *text, const struct model *model);
void info_add_number(struct text *table, double value);
void info_add_share(struct text *table, double share, const char *end);

/* The largest RMSE of an output, over its standard deviation. NaN for a null model. */
double info_worst_relative_error(const struct model *model);

void info_add_json(struct json_writer *writer, cJSON *object, const struct survey *survey);

#endif
