/* Each names the columns of an intake, and adds a file's rows to it. */
#ifndef PHASM_TABLES_READERS_H
#define PHASM_TABLES_READERS_H

#include "tables/intake.h"
#include "tables/records.h"

bool csv_read(struct records *records, struct intake *intake, struct error *error);
bool arrays_read(struct arrays *arrays, struct intake *intake, struct error *error);

#endif
