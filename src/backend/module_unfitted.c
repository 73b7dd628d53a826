/* Finds what a module takes where that is not the binding's inputs, by trying what it might. */
#include "backend/module_parts.h"
#include "base/random.h"

#include <stdlib.h>

/* `count` tensors of `size` values each. The probes' own values come first in a row. */
static bool try_inputs(struct module *module, const phasm_backend_signature *signature,
                       const struct module_request *request, size_t count, size_t size,
                       struct error *error) {
    size_t own = codec_value_count(request->codec, SIDE_IN);
    struct tensors inputs = {calloc(count, sizeof *inputs.each), count, count * size};
    double *probes = calloc(request->probe_count * inputs.width, sizeof *probes);
    bool found = (inputs.each && probes) || FAIL_MEMORY(error);
    for (size_t i = 0; found && i < count; i++) {
        inputs.each[i] =
            (struct codec_tensor){.name = "", .rank = count == 1, .shape = {size}, .count = size};
    }
    uint64_t random = 0;
    for (size_t i = 0; found && i < request->probe_count * inputs.width; i++) {
        size_t column = i % inputs.width;
        probes[i] = column < own ? request->probes[i / inputs.width * own + column]
                                 : random_uniform(&random, 0.1, 0.9);
    }
    struct torch_file file = *request->file;
    file.convention.layout = count == 1 ? PHASM_LAYOUT_FLAT : file.convention.layout;
    struct module_request changed = {&file, NULL, probes, request->probe_count, request->place};
    found = found && module_take_inputs(module, signature, &changed, &inputs, error);
    free(inputs.each);
    free(probes);
    return found;
}

static bool try_other_inputs(struct module *module, const phasm_backend_signature *signature,
                             const struct module_request *request, struct error *error) {
    const phasm_convention *stated = &request->file->convention;
    if (stated->rank > 0) {
        size_t size = 1;
        for (size_t i = 0; i < stated->rank && size <= CODEC_MAX_FEATURES; i++) {
            size *= stated->shape[i];
        }
        return size <= CODEC_MAX_FEATURES
                   ? try_inputs(module, signature, request, 1, size, error)
                   : FAIL(error, PHASM_ERROR_ARGUMENT,
                          "is said to take over %d values; state a smaller shape",
                          CODEC_MAX_FEATURES);
    }
    if (signature->required > 1) {
        return try_inputs(module, signature, request, signature->required, 1, error);
    }
    bool found = false;
    for (size_t i = 0; !found && error->result == PHASM_ERROR_BINDING && i < signature->width_count;
         i++) {
        found = try_inputs(module, signature, request, 1, signature->widths[i], error);
    }
    return found;
}

bool module_find_any_convention(struct module *module, const phasm_backend_signature *signature,
                                const struct module_request *request, bool *takes_inputs,
                                struct error *error) {
    struct tensors inputs = {.width = codec_value_count(request->codec, SIDE_IN)};
    if (inputs.width == 0 || codec_value_count(request->codec, SIDE_OUT) == 0) {
        return false;
    }
    inputs.each = codec_tensors(request->codec, SIDE_IN, &inputs.count);
    *takes_inputs = (inputs.each || FAIL_MEMORY(error)) &&
                    module_take_inputs(module, signature, request, &inputs, error);
    free(inputs.each);
    if (*takes_inputs || error->result != PHASM_ERROR_BINDING) {
        return *takes_inputs;
    }
    struct error first = *error;
    if (try_other_inputs(module, signature, request, error)) {
        return true;
    }
    return error->result == PHASM_ERROR_BINDING &&
           (request->file->convention.rank > 0
                ? FAIL(error, PHASM_ERROR_BINDING,
                       "does not run on the stated shape; state the one that it was trained on, "
                       "without the batch axis")
                : FAIL(error, PHASM_ERROR_BINDING,
                       "runs on no shape that was tried, so no adapter can be made for it; state "
                       "the shape that it takes, such as shape=1x8x8. It %.300s",
                       first.text));
}
