/* The builder's functions for a model that the program brings. */
#include "base/convention.h"
#include "base/reserved.h"
#include "base/settings.h"
#include "base/text.h"
#include "optics/builder.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bool check_first(phasm_builder *builder) {
    const struct own_model *own = &builder->binding->own;
    if (own->path || own->functions.run) {
        builder_fail(builder, NULL, "a surrogate has one model, and this one's is set already");
    }
    return !builder->failed;
}

void phasm_set_torch_model(phasm_builder *builder, const char *path, const char *convention) {
    if (!builder || !check_first(builder)) {
        return;
    }
    struct own_model *own = &builder->binding->own;
    struct error error;
    if (!path || !path[0] || strnlen(path, PATH_MAX) == PATH_MAX || !text_is_printable(path)) {
        builder_fail(builder, NULL,
                     "a PyTorch model needs a path, in UTF-8 without control "
                     "characters and shorter than %d bytes",
                     PATH_MAX);
    } else if (!convention_parse(convention, &own->convention, &error)) {
        builder_fail(builder, NULL, "%s", error.text);
    } else if (!(own->path = settings_absolute(path))) {
        builder_fail_memory(builder);
    }
}

void phasm_set_model(phasm_builder *builder, const phasm_model *model) {
    if (builder && check_first(builder) && (!model || !model->run)) {
        builder_fail(builder, NULL, "a phasm_model needs its run function");
    } else if (builder && model && !RESERVED_IS_ZERO(model)) {
        builder_fail(builder, NULL, RESERVED_IS_SET, "phasm_model");
    }
    if (builder && !builder->failed && model) {
        builder->binding->own.functions = *model;
    } else if (model && model->release) {
        model->release(model->context);
    }
}

struct binding *binding_without_isos(const struct binding *binding, struct error *error) {
    char *json = binding_print(binding, PHASM_FORMAT_JSON);
    struct binding *copy =
        json || FAIL_MEMORY(error) ? binding_parse(json, strlen(json), error) : NULL;
    for (size_t i = 0; copy && i < copy->variable_count; i++) {
        copy->variables[i]->iso_count = 0;
    }
    free(json);
    return copy;
}
