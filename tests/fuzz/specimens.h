/* A few bindings that together have every type, optic and iso, and rows for any binding. */
#ifndef PHASM_TESTS_FUZZ_SPECIMENS_H
#define PHASM_TESTS_FUZZ_SPECIMENS_H

#include "store/shard.h"

enum {
    SPECIMEN_COUNT = 4
};

/* Any index will do. The binding lasts as long as the process. */
const struct binding *specimen(size_t index);

/* Rows of binding->row_bytes with small positive values, for the caller to free. */
char *rows_invent(const struct binding *binding, size_t count);

/* Writes such rows as a shard in the scratch folder, for model 1 if they are of a model. */
void shard_invent(const struct binding *binding, enum shard_kind kind, size_t count);

#endif
