/* Stores a user's PyTorch file whole, with how it is called and a few of its answers. */
#include "store/module_format.h"

#include "optics/codec_values.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FILE_BYTES,
    PROBES,
    ANSWERS
};

static void describe_tensors(const struct model_module *module, const struct codec *codec,
                             struct tensor tensors[MODULE_TENSORS]) {
    tensors[FILE_BYTES] =
        (struct tensor){"module.file", PHASM_UINT8, 1, {module->file.size}, module->file.bytes};
    tensors[PROBES] = (struct tensor){"module.test.inputs",
                                      PHASM_DOUBLE,
                                      2,
                                      {MODULE_PROBES, codec_value_count(codec, SIDE_IN)},
                                      module->probes};
    tensors[ANSWERS] = (struct tensor){"module.test.outputs",
                                       PHASM_DOUBLE,
                                       2,
                                       {MODULE_PROBES, codec_value_count(codec, SIDE_OUT)},
                                       module->answers};
}

void module_list_entries(const struct model_parts *parts, struct module_entries *entries) {
    const struct model_module *module = parts->module;
    describe_tensors(module, parts->codec, entries->tensors);
    entries->convention = convention_text(&module->file.convention);
    entries->doubt_scale = number_text(module->doubt_scale);
    const struct metadata metadata[MODULE_METADATA] = {
        {"convention", entries->convention.words},
        {"uncertainty_scale", entries->doubt_scale.digits},
        {"origin", module->origin.digest},
        {"origin_name", module->origin.name},
    };
    memcpy(entries->metadata, metadata, sizeof metadata);
}

static bool read_metadata(const struct safetensors *file, struct model_module *module,
                          struct error *error) {
    const char *words = safetensors_metadata(file, "convention");
    const char *scale = safetensors_metadata(file, "uncertainty_scale");
    const char *name = safetensors_metadata(file, "origin_name");
    snprintf(module->origin.digest, sizeof module->origin.digest, "%s",
             safetensors_metadata(file, "origin"));
    snprintf(module->origin.name, sizeof module->origin.name, "%s", name ? name : "");
    return (words && scale && convention_parse(words, &module->file.convention, error) &&
            number_parse(scale, &module->doubt_scale) && isfinite(module->doubt_scale) &&
            module->doubt_scale > 0 && text_is_printable(module->origin.name)) ||
           FAIL(error, PHASM_ERROR_FORMAT, "is damaged: it does not say how to call its module");
}

static void *copy_of(const struct tensor *tensor) {
    void *copy = malloc(tensor_bytes(tensor) + 1);
    return copy ? memcpy(copy, tensor->data, tensor_bytes(tensor)) : NULL;
}

bool module_read(const struct safetensors *file, struct model *model, struct error *error) {
    struct model_module *module = &model->module;
    if (!safetensors_metadata(file, "origin")) {
        return true;
    }
    struct tensor expected[MODULE_TENSORS];
    struct tensor found[MODULE_TENSORS];
    describe_tensors(module, model->codec, expected);
    for (size_t i = 0; i < MODULE_TENSORS; i++) {
        found[i] = expected[i];
        if (!safetensors_find(file, &found[i], error)) {
            return false;
        }
        if (i != FILE_BYTES &&
            memcmp(found[i].shape, expected[i].shape, sizeof found[i].shape) != 0) {
            return FAIL(error, PHASM_ERROR_FORMAT,
                        "is damaged: the tensor %s does not fit its variables", found[i].name);
        }
    }
    module->probes = copy_of(&found[PROBES]);
    module->answers = copy_of(&found[ANSWERS]);
    char *bytes = copy_of(&found[FILE_BYTES]);
    bool read = ((module->probes && module->answers && bytes) || FAIL_MEMORY(error)) &&
                (torch_file_identify(bytes, found[FILE_BYTES].shape[0], &module->file, error) ||
                 FAIL_WITHIN(error, "holds a module that "));
    module->file.bytes = bytes;
    return read && read_metadata(file, module, error);
}
