/* Tells the impure functions and system calls of a built program by their symbols and numbers. */
#ifndef PHASM_DISCOVER_TRACE_IMPURITIES_H
#define PHASM_DISCOVER_TRACE_IMPURITIES_H

#include "discover/description.h"

/* False for a function that is pure, or not known. */
bool impurity_of_function(const char *symbol, enum remark_kind *kind);

/* Null for a number that has no name here. */
const char *system_call_name(uint64_t number, enum remark_kind *kind);

#endif
