/* What a model file holds, as tensors and metadata. docs/formats.md specifies it. */
#ifndef PHASM_STORE_MODEL_FORMAT_H
#define PHASM_STORE_MODEL_FORMAT_H

#include "store/model.h"

/* The file's bytes, for the caller to free. Null on failure. */
char *model_print(const struct model_parts *parts, size_t *size, struct error *error);

/* Fills in a zeroed model, which the caller frees even after a failure. An error reads on from the
 * model's name, and gives no cure. It is a PHASM_ERROR_BINDING if the model does not fit `binding`;
 * `*too_new` says whether it takes a later phasm. */
bool model_parse(char *bytes, size_t size, const struct binding *binding, struct model *model,
                 bool *too_new, struct error *error);

#endif
