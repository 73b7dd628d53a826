/* `phasm --complete WORD...`, which the scripts in shells/ ask at each Tab. */
#ifndef PHASM_CLI_COMPLETION_H
#define PHASM_CLI_COMPLETION_H

#include <stddef.h>

/* `words` follow "phasm", and the last is the one being typed. Prints a line for all that could
 * stand there, or after its = if it is --option=value. The shell picks those that match. A line is
 * a word, with any description after a tab; or :files, :folders or :programs, for the shell to
 * list. Reorders `words`. */
void completion_print(char **words, size_t count);

#endif
