/* Pairs the fields of a shard with the binding's variables. */
#include "tables/layout.h"

#include <stdio.h>
#include <stdlib.h>

phasm_type type_of_kind(char kind, size_t size) {
    static const char kinds[TYPE_COUNT + 1] = " biiiiuuuufffccc";
    for (int type = PHASM_BOOL; type < TYPE_COUNT; type++) {
        if (kinds[type] == kind && type_size((phasm_type)type) == size) {
            return (phasm_type)type;
        }
    }
    return (phasm_type)0;
}

/* Returns the field after the last of this side's. */
static struct field *assign(struct field *field, const struct binding *binding, enum side side,
                            bool is_answer) {
    for (size_t i = 0; i < binding->variable_count; i++) {
        if (variable_has(binding->variables[i], side)) {
            *field++ = (struct field){
                .variable = binding->variables[i], .side = side, .is_answer = is_answer};
        }
    }
    return field;
}

bool layout_make(struct layout *layout, const struct binding *binding, enum shard_kind kind,
                 struct error *error) {
    *layout = (struct layout){.binding = binding};
    if (!shard_header(binding, kind, &layout->header, error)) {
        return false;
    }
    layout->field_count = layout->header.field_count;
    layout->fields = calloc(layout->field_count, sizeof *layout->fields);
    if (!layout->fields) {
        return FAIL_MEMORY(error);
    }
    struct field *outputs = assign(layout->fields, binding, SIDE_IN, false);
    struct field *aliasing = assign(outputs, binding, SIDE_OUT, false);
    layout->aliasing = (size_t)(aliasing - layout->fields);
    if (kind == SHARD_VALIDATION) {
        assign(aliasing + 1, binding, SIDE_OUT, true);
    }
    for (size_t i = 0; i < layout->field_count; i++) {
        struct field *field = &layout->fields[i];
        const struct npy_field *stored = &layout->header.fields[i];
        field->stored = stored;
        field->type = field->variable
                          ? field->variable->type
                          : type_of_kind(stored->type[1], strtoul(stored->type + 2, NULL, 10));
        field->count = shape_count(stored->shape, stored->rank);
        field->offset = layout->row_bytes;
        field->first_cell = layout->cell_count;
        layout->row_bytes += field->count * type_size(field->type);
        layout->cell_count += field_cells(field);
    }
    return true;
}

void layout_free(struct layout *layout) {
    free(layout->header.fields);
    free(layout->fields);
}

struct cell_name cell_name(const struct field *field, const char *name, size_t cell) {
    size_t parts = type_parts(field->type);
    const char *suffix = parts == 1 ? "" : cell % parts == 0 ? REAL_SUFFIX : IMAGINARY_SUFFIX;
    struct cell_name result;
    if (field->stored->rank == 0) {
        snprintf(result.text, sizeof result.text, "%s%s", name, suffix);
    } else {
        snprintf(result.text, sizeof result.text, "%s[%zu]%s", name, cell / parts, suffix);
    }
    return result;
}
