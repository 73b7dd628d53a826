/* Reads a binding JSON document, from text or a file. */
#include "optics/json_read.h"

#include "base/away.h"
#include "base/files.h"
#include "base/network.h"
#include "optics/print.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

bool reader_built(const struct reader *reader, const struct json *at) {
    return !reader->builder->failed ||
           FAIL_JSON(at, reader->error, "%s", reader->builder->error.text);
}

struct declaration *reader_find(const struct reader *reader, struct json at) {
    const char *name = NULL;
    if (!json_string(at, &name, reader->error)) {
        return NULL;
    }
    struct declaration *declaration = name_table_find(&reader->names, name);
    if (!declaration) {
        json_error(&at, reader->error, "\"%.100s\" is not among the variables", name);
    }
    return declaration;
}

static int saturated(size_t value) {
    return value > INT_MAX ? INT_MAX : (int)value;
}

static bool read_file(const struct reader *reader, const struct json *network) {
    struct json file = json_member(network, "file");
    struct json convention = json_member(network, "convention");
    const char *path = NULL;
    const char *words = NULL;
    if (!file.value && !convention.value) {
        return true;
    }
    if (!json_string(file, &path, reader->error) ||
        (convention.value && !json_string(convention, &words, reader->error))) {
        return false;
    }
    phasm_set_torch_model(reader->builder, path, words);
    return true;
}

static bool read_network(const struct reader *reader, const struct json *network) {
    struct error *error = reader->error;
    if (!json_check_object(network, KEYS("layers", "width", "activation", "file", "convention"),
                           error) ||
        !read_file(reader, network)) {
        return false;
    }
    if (json_member(network, "layers").value || json_member(network, "width").value) {
        size_t layers = 0;
        size_t width = 0;
        if (!json_size(json_member(network, "layers"), &layers, error) ||
            !json_size(json_member(network, "width"), &width, error)) {
            return false;
        }
        phasm_set_mlp(reader->builder, saturated(layers), saturated(width));
    }
    struct json at = json_member(network, "activation");
    int activation = PHASM_SILU;
    if (at.value && !json_choice(at, activation_names, ACTIVATION_COUNT, &activation, error)) {
        return false;
    }
    phasm_set_activation(reader->builder, (phasm_activation)activation);
    return reader_built(reader, network);
}

static bool read_document(struct reader *reader, const struct json *root, bool inert) {
    struct error *error = reader->error;
    const char *name = NULL;
    struct json name_at = json_member(root, "name");
    if (!json_check_format(root, BINDING_FORMAT, BINDING_VERSION, error) ||
        !json_check_object(root,
                           KEYS("format", "version", "name", "network", "variables", "laws",
                                "callsite", "function"),
                           error) ||
        !json_string(name_at, &name, error)) {
        return false;
    }
    reader->builder = phasm_builder_new(name);
    if (!reader->builder) {
        return FAIL_MEMORY(error);
    }
    reader->builder->inert = inert;
    reader->builder->awaits_addresses = true;
    struct json network = json_member(root, "network");
    struct json variables = json_member(root, "variables");
    struct json laws = json_member(root, "laws");
    struct json callsite = json_member(root, "callsite");
    return reader_built(reader, &name_at) && (!network.value || read_network(reader, &network)) &&
           reader_declare_variables(reader, &variables) && reader_build_tree(reader, &callsite) &&
           reader_describe_variables(reader) && reader_add_laws(reader, &laws) &&
           reader_validate_tree(reader, &callsite);
}

static phasm_builder *builder_from_text(const char *json, size_t length, bool inert,
                                        struct error *error) {
    if (length > BINDING_MAX_JSON_BYTES) {
        error_set(error, PHASM_ERROR_FORMAT, "the binding is over the limit of %d bytes",
                  BINDING_MAX_JSON_BYTES);
        return NULL;
    }
    cJSON *document = json_parse(json, length, error);
    struct reader reader = {.error = error};
    if (!document || !read_document(&reader, &(struct json){.value = document}, inert)) {
        builder_free(reader.builder);
        reader.builder = NULL;
    }
    free(reader.declarations);
    free(reader.names.slots);
    json_free(document);
    return reader.builder;
}

struct binding *binding_parse(const char *json, size_t length, struct error *error) {
    errno = 0;
    phasm_builder *builder = builder_from_text(json, length, true, error);
    struct binding *binding = builder ? binding_finish(builder, error) : NULL;
    if (!binding && errno == ENOMEM) {
        (void)FAIL_MEMORY(error); /* and no fault of the place in the text that was reached */
    }
    return binding;
}

struct binding *binding_read(const char *path, struct error *error) {
    size_t length = 0;
    char *json = file_read(path, BINDING_MAX_JSON_BYTES, &length, error);
    struct binding *binding = json ? binding_parse(json, length, error) : NULL;
    if (json && !binding) {
        error_prefix(error, "%s: ", path);
    }
    free(json);
    return binding;
}

phasm_builder *phasm_builder_load(const char *path) {
    AWAY_FROM_HOST;
    struct error error;
    size_t length = 0;
    char *json = file_read(path ? path : "", BINDING_MAX_JSON_BYTES, &length, &error);
    phasm_builder *builder = json ? builder_from_text(json, length, false, &error) : NULL;
    if (json && !builder) {
        error_prefix(&error, "%s: ", path);
    } else if (builder) {
        builder->awaits_addresses = false;
    }
    free(json);
    /* The failure goes to phasm_finish in a builder without a name, as any other would. */
    if (!builder && (builder = phasm_builder_new(NULL))) {
        builder->error = error;
    }
    return builder;
}
