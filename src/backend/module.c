/* Loads a user's model into the plugin, and frees it. */
#include "backend/module_parts.h"

#include <stdlib.h>

static bool load(struct module *module, const struct module_request *request,
                 phasm_backend_signature *signature, struct error *error) {
    phasm_backend_source source = {.bytes = request->file->bytes,
                                   .size = request->file->size,
                                   .device = request->place.device,
                                   .threads = request->place.threads};
    phasm_backend_error failure;
    module->loaded = module->backend->module_load(&source, signature, &failure);
    return module->loaded || FAIL(error, PHASM_ERROR_BACKEND, "%s", failure.text);
}

/* It is to fit the codec unless `takes_inputs` is given. */
static struct module *open_module(const struct module_request *request, bool *takes_inputs,
                                  struct error *error) {
    struct module *module = calloc(1, sizeof *module);
    phasm_backend_signature signature = {0};
    if (!(module || FAIL_MEMORY(error)) ||
        !(module->backend = backend_load(request->place.plugin_path, error))) {
        error_prefix(error, "cannot be loaded: ");
    } else if (load(module, request, &signature, error) &&
               (takes_inputs
                    ? module_find_any_convention(module, &signature, request, takes_inputs, error)
                    : module_find_convention(module, &signature, request, error))) {
        return module;
    }
    module_free(module);
    return NULL;
}

struct module *module_open(const struct module_request *request, struct error *error) {
    return open_module(request, NULL, error);
}

struct module *module_open_unfitted(const struct module_request *request, bool *takes_inputs,
                                    struct error *error) {
    return open_module(request, takes_inputs, error);
}

size_t module_width(const struct module *module, enum side side) {
    return side == SIDE_IN ? module->feed.width : module->reading.width;
}

bool module_takes_batches(const struct module *module) {
    return module->feed.most_rows == SIZE_MAX;
}

const phasm_convention *module_convention(const struct module *module) {
    return &module->convention;
}

void module_forget_convention(struct module *module) {
    for (size_t i = 0; i < module->reading.slot_count; i++) {
        free(module->reading.slots[i].key);
    }
    free(module->reading.slots);
    free(module->feed.arguments);
    module->reading = (struct reading){0};
    module->feed = (phasm_backend_feed){0};
}

void module_free(struct module *module) {
    if (module) {
        if (module->loaded) {
            module->backend->module_free(module->loaded);
        }
        module_forget_convention(module);
        free(module);
    }
}
