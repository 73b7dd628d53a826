/* What the targets of tables share. The first byte of their input chooses a specimen by its low two
 * bits, and the options of the import by the rest. */
#ifndef PHASM_TESTS_FUZZ_IMPORTING_H
#define PHASM_TESTS_FUZZ_IMPORTING_H

#include "tables/import.h"

enum {
    GIVES_COLUMNS = 4,
    GIVES_MAP = 8,
    GIVES_POINT = 16,
    GIVES_COMMA = 32
};

/* Imports the bytes after the first. What is accepted must survive an export and another import. */
bool import_input(const char *bytes, size_t size, struct error *error);

/* Sows the bytes behind such a first one. */
void sow_table(unsigned first, const void *bytes, size_t size);

#endif
