/* Collects a module's source and tables, and hands them to the plugin. */
#include "script/script.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void list_add(struct list *list, double value) {
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 16;
        double *values = realloc(list->values, capacity * sizeof *values);
        if (!values) {
            list->failed = true;
            return;
        }
        list->values = values;
        list->capacity = capacity;
    }
    list->values[list->count++] = value;
}

void list_add_index(struct list *list, size_t index) {
    list_add(list, (double)index);
}

static void list_add_floats(struct list *list, const float *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        list_add(list, (double)values[i]);
    }
}

void script_drop(struct script *script, struct list *list) {
    script->failed |= list->failed;
    free(list->values);
    *list = (struct list){0};
}

void script_free(struct script *script) {
    for (size_t i = 0; i < script->table_count; i++) {
        free((void *)script->tables[i].values);
    }
    free(script->tables);
    free(script->source.data);
    *script = (struct script){0};
}

void script_method(struct script *script, const char *signature) {
    text_append(&script->source, "def %s:\n", signature);
}

void script_table(struct script *script, const char *local, struct list *list, phasm_type type,
                  size_t columns) {
    phasm_backend_table *tables =
        realloc(script->tables, (script->table_count + 1) * sizeof *tables);
    script->failed |= !tables;
    if (tables) {
        script->tables = tables;
        phasm_backend_table *table = &tables[script->table_count];
        *table = (phasm_backend_table){"", (int)type, false, list->values, list->count, columns};
        snprintf(table->name, sizeof table->name, "%s_%zu", local, script->table_count++);
        SCRIPT_LINE(script, "%s = self.%s", local, table->name);
        list->values = NULL;
    }
    script_drop(script, list);
}

void script_numbers(struct script *script, const char *local, struct list *list) {
    script_table(script, local, list, PHASM_DOUBLE, 0);
}

void script_indices(struct script *script, const char *local, struct list *list) {
    script_table(script, local, list, PHASM_INT64, 0);
}

void script_layer(struct script *script, const phasm_layer *layer, phasm_type type,
                  bool as_parameters) {
    size_t first = script->table_count;
    struct list list = {0};
    list_add_floats(&list, layer->weights, layer->outputs * layer->inputs);
    script_table(script, "weight", &list, type, layer->inputs);
    list_add_floats(&list, layer->biases, layer->outputs);
    script_table(script, "bias", &list, type, 0);
    for (size_t i = first; i < script->table_count; i++) {
        script->tables[i].is_parameter = as_parameters;
    }
}

void step_add(struct step *step, size_t column, double a, double b) {
    list_add_index(&step->columns, column);
    list_add(&step->a, a);
    list_add(&step->b, b);
}

static bool mentions(const char *formula, char letter) {
    static const char around[] = " ,.()-";
    for (const char *found = formula; (found = strchr(found, letter)); found++) {
        if ((found == formula || strchr(around, found[-1])) && strchr(around, found[1])) {
            return true;
        }
    }
    return false;
}

void script_step(struct script *script, struct step *step, const char *matrix, size_t width,
                 const char *formula) {
    size_t count = step->columns.count;
    phasm_type type = step->as_floats ? PHASM_FLOAT : PHASM_DOUBLE;
    if (count > 0 && mentions(formula, 'a')) {
        script_table(script, "a", &step->a, type, 0);
    }
    if (count > 0 && mentions(formula, 'b')) {
        script_table(script, "b", &step->b, type, 0);
    }
    if (count > 0 && count == width) {
        SCRIPT_LINE(script, "s = %s", matrix);
        SCRIPT_LINE(script, "%s = %s", matrix, formula);
    } else if (count > 0) {
        script_indices(script, "columns", &step->columns);
        SCRIPT_LINE(script, "s = %s.index_select(1, columns)", matrix);
        SCRIPT_LINE(script, "%s = %s.index_copy(1, columns, %s)", matrix, matrix, formula);
    }
    script_drop(script, &step->columns);
    script_drop(script, &step->a);
    script_drop(script, &step->b);
}

static bool backend_failed(const phasm_backend_error *failure, struct error *error) {
    return FAIL(error, PHASM_ERROR_BACKEND, "%s", failure->text);
}

bool script_compile(const struct script *script, struct backend_place place,
                    const struct compiled *weights, struct compiled *compiled,
                    struct error *error) {
    if (script->failed || script->source.failed) {
        return FAIL_MEMORY(error);
    }
    if (!(compiled->backend = backend_load(place.plugin_path, error))) {
        return false;
    }
    phasm_backend_recipe recipe = {
        .text = script->source.data,
        .method = script->method,
        .tables = script->tables,
        .table_count = script->table_count,
        .body = script->body.start,
        .body_size = script->body.length,
        .body_arguments = script->body_arguments,
        .saves_body = script->saves_body,
        .weights = weights ? weights->script : NULL,
        .device = place.device,
        .threads = place.threads,
    };
    phasm_backend_error failure;
    compiled->script = compiled->backend->script_new(&recipe, &failure);
    return compiled->script || backend_failed(&failure, error);
}

bool compiled_call(const struct compiled *compiled, const phasm_backend_invocation *invocation,
                   struct error *error) {
    phasm_backend_error failure;
    return compiled->backend->script_call(compiled->script, invocation, &failure) ||
           backend_failed(&failure, error);
}

char *script_save(const struct script *script, const char *plugin_path,
                  const struct compiled *weights, const char *const *extras, size_t *size,
                  struct error *error) {
    struct compiled compiled = {0};
    if (!script_compile(script, (struct backend_place){plugin_path, NULL, 1}, weights, &compiled,
                        error)) {
        return NULL;
    }
    phasm_backend_error failure;
    char *bytes = compiled.backend->script_save(compiled.script, extras, size, &failure);
    if (!bytes) {
        backend_failed(&failure, error);
    }
    compiled_free(&compiled);
    return bytes;
}

void compiled_free(struct compiled *compiled) {
    if (compiled->script) {
        compiled->backend->script_free(compiled->script);
    }
    *compiled = (struct compiled){0};
}
