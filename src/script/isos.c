/* Writes isos and casts, for all the columns that have the same one at once. */
#include "script/columns.h"

#include <float.h>

/* Forwards, then backwards. The other kinds change the number of columns, or need the inputs. */
static const char *const formulas[ISO_COUNT][2] = {
    [ISO_AFFINE] = {"a * s + b", "(s - b) / a"},
    [ISO_LOG] = {"torch.log(s)", "torch.exp(s)"},
    [ISO_SIGNED_LOG] = {"self.compress(s, a)", "self.decompress(s, a)"},
};

void casts_add(struct casts *casts, size_t column, phasm_type type) {
    if (type_is_integer(type)) {
        double low;
        double end;
        type_span(type, &low, &end);
        step_add(&casts->wholes, column, low, nextafter(end, 0));
    } else if (type == PHASM_FLOAT) {
        step_add(&casts->floats, column, (double)-FLT_MAX, (double)FLT_MAX);
    }
}

void write_casts(struct script *script, struct casts *casts, const char *matrix, size_t width) {
    script_step(script, &casts->wholes, matrix, width, "self.only(self.whole(s), a, b)");
    script_step(script, &casts->floats, matrix, width, "self.only(s.float().double(), a, b)");
}

/* Or else its count of isos. */
static size_t change_position(const phasm_variable *variable) {
    size_t position = 0;
    while (position < variable->iso_count && variable->isos[position].kind != ISO_CHANGE) {
        position++;
    }
    return position;
}

void write_iso(struct script *script, const struct numbers *numbers, const char *matrix,
               size_t position, enum way way) {
    bool undo = way == WAY_BACKWARD;
    struct step steps[ISO_COUNT] = {0};
    struct casts casts = {0};
    for (size_t i = 0; i < numbers->count; i++) {
        const phasm_variable *variable = numbers->items[i].variable;
        const struct iso *iso = &variable->isos[position];
        if (position >=
            (way == WAY_BEFORE_CHANGE ? change_position(variable) : variable->iso_count)) {
            continue;
        }
        if (iso->kind == ISO_TYPE) {
            casts_add(&casts, i, iso->type);
        } else if (formulas[iso->kind][undo]) {
            step_add(&steps[iso->kind], i, iso->scale, iso->offset);
        }
    }
    write_casts(script, &casts, matrix, numbers->count);
    for (int kind = 0; kind < ISO_COUNT; kind++) {
        script_step(script, &steps[kind], matrix, numbers->count, formulas[kind][undo]);
    }
}

void write_isos(struct script *script, const struct numbers *numbers, const char *matrix) {
    for (size_t position = 0; position < BINDING_MAX_ISOS; position++) {
        write_iso(script, numbers, matrix, position, WAY_BEFORE_CHANGE);
    }
}
