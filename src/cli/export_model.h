/* phasm export --torchscript. */
#ifndef PHASM_CLI_EXPORT_MODEL_H
#define PHASM_CLI_EXPORT_MODEL_H

#include "store/model.h"

/* Writes the model to `path` atomically, and says what it wrote. */
bool export_model(struct model *model, const char *plugin_path, const char *path,
                  struct error *error);

#endif
