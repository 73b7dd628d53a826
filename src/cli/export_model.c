/* Writes a model as a TorchScript file that stands by itself, with the names of its columns. */
#include "cli/export_model.h"

#include "answer/adopt.h"
#include "base/files.h"
#include "base/json.h"
#include "base/log.h"
#include "script/flat.h"
#include "store/torch_file.h"
#include "tables/layout.h"

#include <stdlib.h>

/* An extra file: {"inputs": [...], "outputs": [...]}, with the names that a CSV has. */
#define COLUMNS_FILE "phasm.columns"

static char *name_columns(const struct binding *binding, struct error *error) {
    struct layout layout;
    char *text = NULL;
    if (layout_make(&layout, binding, SHARD_ALIASED, error)) {
        struct json_writer writer = {0};
        cJSON *root = json_add_object(&writer, NULL, NULL);
        cJSON *sides[SIDE_COUNT];
        sides[SIDE_IN] = json_add_array(&writer, root, "inputs");
        sides[SIDE_OUT] = json_add_array(&writer, root, "outputs");
        for (const struct field *field = layout.fields; field < layout.fields + layout.aliasing;
             field++) {
            for (size_t i = 0; flat_has(field->variable, field->side) && i < field_cells(field);
                 i++) {
                json_add_string(&writer, sides[field->side], NULL,
                                cell_name(field, field->stored->name, i).text);
            }
        }
        if (!(text = json_finish(&writer, false))) {
            (void)FAIL_MEMORY(error);
        }
    }
    layout_free(&layout);
    return text;
}

static bool write_flat(const struct model *model, const struct module *running,
                       const char *plugin_path, const char *path, struct error *error) {
    struct script script = {0};
    char *columns = name_columns(model->trained, error);
    const char *extras[] = {TORCH_FILE_CONVENTION, FLAT_CONVENTION, COLUMNS_FILE, columns, NULL};
    char *bytes = NULL;
    size_t size = 0;
    bool written =
        columns && flat_write(&script, model, running, FLAT_FOR_PYTHON, error) &&
        (bytes = script_save(&script, plugin_path, NULL, extras, &size, error)) != NULL &&
        file_replace(path, bytes, size, error);
    free(bytes);
    free(columns);
    script_free(&script);
    return written;
}

bool export_model(struct model *model, const char *plugin_path, const char *path,
                  struct error *error) {
    const struct binding *binding = model->trained;
    struct backend_place place = {plugin_path, NULL, 1};
    struct module *running = NULL;
    bool written = (!model_needs_torch(&model->module) ||
                    (running = adopt_open(&model->module, model->codec, place, error)) != NULL) &&
                   write_flat(model, running, plugin_path, path, error);
    module_free(running);
    if (written) {
        log_message(
            PHASM_LOG_INFO, "%s: wrote model %u to %s, from (n, %zu) to (n, %zu)%s", binding->name,
            model->version, path, flat_width(binding, SIDE_IN), flat_width(binding, SIDE_OUT),
            model->guard.kept ? ""
                              : "; it is not good enough to answer, so every score is infinite");
    }
    return written;
}
