/* Two bindings, and calls that are compared with the plain functions. */
#include "faults/subjects.h"

#include <math.h>

/* Odd, so that harness.py can undo them modulo 2^40. */
#define X_FACTOR UINT64_C(0xc13fa9a903)
#define Y_FACTOR UINT64_C(0x91e10da5c7)

static double input_of(uint64_t serial, uint64_t factor) {
    return (double)(serial * factor % (UINT64_C(1) << 40)) * 0x1p-40;
}

static double plane_original(double x, double y) {
    return 3 * x - 2 * y + 1;
}

static double error_of(double value, double expected) {
    return isnan(value) ? HUGE_VAL : fabs(value - expected);
}

phasm_surrogate *plane_new(const char *model) {
    phasm_builder *b = phasm_builder_new("plane");
    phasm_set_mlp(b, 1, 8);
    if (model) {
        phasm_set_torch_model(b, model, NULL);
    }
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_IN), 0, 1);
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "y", PHASM_IN), 0, 1);
    phasm_tolerance(PHASM_LOCAL_PRIMITIVE(b, double, "z", PHASM_OUT), SUBJECT_TOLERANCE, 0);
    return phasm_finish(b);
}

double plane_call(phasm_surrogate *plane, uint64_t serial) {
    double x = input_of(serial, X_FACTOR);
    double y = input_of(serial, Y_FACTOR);
    double z = HUGE_VAL;
    PHASM_CALL(plane, z = plane_original(x, y), &x, &y, &z);
    return error_of(z, plane_original(input_of(serial, X_FACTOR), input_of(serial, Y_FACTOR)));
}

double plane_batch(phasm_surrogate *plane, uint64_t first_serial, size_t count) {
    double x[MOST_BATCH_ROWS];
    double y[MOST_BATCH_ROWS];
    double z[MOST_BATCH_ROWS];
    for (size_t i = 0; i < count; i++) {
        x[i] = input_of(first_serial + i, X_FACTOR);
        y[i] = input_of(first_serial + i, Y_FACTOR);
        z[i] = HUGE_VAL;
    }
    PHASM_CALL_BATCH(plane, i, count, z[i] = plane_original(x[i], y[i]), &x[i], &y[i], &z[i]);
    double worst = 0;
    for (size_t i = 0; i < count; i++) {
        worst = fmax(worst, error_of(z[i], plane_original(x[i], y[i])));
    }
    return worst;
}

struct cell {
    int count;
    double *sources;
    int kind;
    double amounts[2];
    double total;
};

static void cell_original(struct cell *cell) {
    cell->total = cell->kind;
    for (int i = 0; i < cell->count; i++) {
        cell->total += cell->sources[i];
    }
    double moved = (cell->amounts[0] - cell->amounts[1]) / 4;
    cell->amounts[0] -= moved;
    cell->amounts[1] += moved;
}

phasm_surrogate *cell_new(void) {
    phasm_builder *b = phasm_builder_new("cell");
    PHASM_CURSOR(struct cell) cell = PHASM_LOCAL(b, struct cell, "cell");
    phasm_variable *count = PHASM_PRIMITIVE(PHASM_FIELD(cell, count), "count", PHASM_IN);
    PHASM_CURSOR(double) sources = PHASM_ARRAY(PHASM_DEREF(PHASM_FIELD(cell, sources)), 2);
    PHASM_PRIMITIVE(PHASM_LENGTH(sources, count), "sources", PHASM_IN);
    phasm_as_category(PHASM_PRIMITIVE(PHASM_FIELD(cell, kind), "kind", PHASM_IN));
    phasm_variable *amounts =
        PHASM_PRIMITIVE(PHASM_EACH(PHASM_FIELD(cell, amounts)), "amounts", PHASM_INOUT);
    phasm_conserve(phasm_tolerance(amounts, SUBJECT_TOLERANCE, 0), "mass", NULL, 0);
    phasm_tolerance(PHASM_PRIMITIVE(PHASM_FIELD(cell, total), "total", PHASM_OUT),
                    SUBJECT_TOLERANCE, 0);
    return phasm_finish(b);
}

double cell_call(phasm_surrogate *surrogate, uint64_t serial) {
    double sources[] = {input_of(serial, X_FACTOR) - 0.5, input_of(serial, Y_FACTOR) - 0.5};
    struct cell cell = {1 + (int)(serial % 2), sources, (int)(serial % 3),
                        .amounts = {sources[1], -sources[0]}};
    struct cell expected = cell;
    cell_original(&expected);
    PHASM_CALL(surrogate, cell_original(&cell), &cell);
    return error_of(cell.total, expected.total) + error_of(cell.amounts[0], expected.amounts[0]) +
           error_of(cell.amounts[1], expected.amounts[1]);
}
