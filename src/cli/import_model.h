/* The half of `phasm import` that takes in a PyTorch file. */
#ifndef PHASM_CLI_IMPORT_MODEL_H
#define PHASM_CLI_IMPORT_MODEL_H

#include "cli/command.h"
#include "learn/train.h"

/* By its first bytes, or by its ending where those say nothing. */
bool import_is_model(const char *path);

/* The folder has its binding. Prints the result as JSON if asked to. */
bool import_model(const char *name, const char *folder, const struct train_options *options,
                  bool as_json, struct error *error);

#endif
