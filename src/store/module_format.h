/* The part of a model file that holds a user's PyTorch file. docs/formats.md specifies it. */
#ifndef PHASM_STORE_MODULE_FORMAT_H
#define PHASM_STORE_MODULE_FORMAT_H

#include "base/text.h"
#include "store/model.h"
#include "store/safetensors.h"

enum {
    MODULE_TENSORS = 3,
    MODULE_METADATA = 4,
};

/* Points into itself and the model. */
struct module_entries {
    struct tensor tensors[MODULE_TENSORS];
    struct metadata metadata[MODULE_METADATA];
    struct convention_text convention;
    struct number_text doubt_scale;
};

void module_list_entries(const struct model_parts *parts, struct module_entries *entries);

/* Fills in model->module, but for `lowered`, if the file has one. The codec is read already. */
bool module_read(const struct safetensors *file, struct model *model, struct error *error);

#endif
