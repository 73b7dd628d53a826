/* The manual page, phasm(1). */
#ifndef PHASM_CLI_MANUAL_H
#define PHASM_CLI_MANUAL_H

/* Prints its source, in roff with the man macros. */
void manual_print(void);

#endif
