/* Loads a user's model into the plugin, and frees it. */
#include "backend/module_parts.h"
#include "store/torch_package.h"

#include <stdlib.h>

static bool unpack(const phasm_backend *backend, const struct torch_file *file,
                   struct torch_package *package, struct error *error) {
    if (!backend->runs_packages) {
        return FAIL(error, PHASM_ERROR_BACKEND,
                    "is an AOTInductor package, which %s cannot run; build phasm with "
                    "PHASM_TORCH_ROOT at libtorch 2.8 or later, or export the model with "
                    "torch.jit.script",
                    backend->name);
    }
    return torch_package_read(file, package, error) && torch_package_unpack(package, error);
}

static bool load(struct module *module, const struct module_request *request,
                 struct torch_package *package, phasm_backend_signature *signature,
                 struct error *error) {
    phasm_backend_source source = {.bytes = request->file->bytes,
                                   .size = request->file->size,
                                   .device = request->place.device,
                                   .threads = request->place.threads};
    if (request->file->kind == TORCH_PACKAGE) {
        if (!unpack(module->backend, request->file, package, error)) {
            return false;
        }
        source.package = &package->facts;
    }
    phasm_backend_error failure;
    module->loaded = module->backend->module_load(&source, signature, &failure);
    return module->loaded || FAIL(error, PHASM_ERROR_BACKEND, "%s", failure.text);
}

/* It is to fit the codec unless `takes_inputs` is given. */
static struct module *open_module(const struct module_request *request, bool *takes_inputs,
                                  struct error *error) {
    struct module *module = calloc(1, sizeof *module);
    phasm_backend_signature signature = {0};
    /* It stays unpacked through the trials, since a GPU's kernels are read when they first run. */
    struct torch_package package = {0};
    bool opened = ((module || FAIL_MEMORY(error)) &&
                   (module->backend = backend_load(request->place.plugin_path, error))) ||
                  FAIL_WITHIN(error, "cannot be loaded: ");
    opened =
        opened && load(module, request, &package, &signature, error) &&
        (takes_inputs ? module_find_any_convention(module, &signature, request, takes_inputs, error)
                      : module_find_convention(module, &signature, request, error));
    torch_package_release(&package);
    if (!opened) {
        module_free(module);
        return NULL;
    }
    return module;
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
