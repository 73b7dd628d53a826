/* Calls a function on random inputs, and scales the rows. */
#include "table.h"

#include <math.h>
#include <stdlib.h>

enum {
    ROWS = TRAINING_ROWS + HELD_OUT_ROWS
};

static void standardise(const double *values, size_t columns, float *scaled) {
    for (size_t column = 0; column < columns; column++) {
        double mean = 0;
        double variance = 0;
        for (size_t row = 0; row < ROWS; row++) {
            mean += values[row * columns + column] / ROWS;
        }
        for (size_t row = 0; row < ROWS; row++) {
            variance += pow(values[row * columns + column] - mean, 2) / ROWS;
        }
        for (size_t i = column; i < ROWS * columns; i += columns) {
            scaled[i] = (float)((values[i] - mean) / sqrt(variance));
        }
    }
}

static void make_calls(const struct problem *problem, double *inputs, double *outputs) {
    uint64_t random = 1;
    for (size_t row = 0; row < ROWS; row++) {
        double *arguments = inputs + row * problem->input_count;
        problem_draw(problem, &random, arguments);
        problem->original(arguments, outputs + row * problem->output_count);
        for (size_t i = 0; i < problem->input_count; i++) {
            arguments[i] = problem->inputs[i].logarithmic ? log(arguments[i]) : arguments[i];
        }
    }
}

bool table_fill(struct table *table, const struct problem *problem) {
    size_t inputs = problem->input_count;
    size_t outputs = problem->output_count;
    double *exact = calloc(ROWS * (inputs + outputs), sizeof(double));
    float *values = calloc(ROWS * (inputs + outputs), sizeof(float));
    *table = (struct table){.problem = problem, .values = values};
    bool allocated = exact && values;
    if (allocated) {
        float *targets = values + ROWS * inputs;
        make_calls(problem, exact, exact + ROWS * inputs);
        standardise(exact, inputs, values);
        standardise(exact + ROWS * inputs, outputs, targets);
        table->training = (struct fit_rows){TRAINING_ROWS, values, targets, NULL};
        table->held_out = (struct fit_rows){HELD_OUT_ROWS, values + TRAINING_ROWS * inputs,
                                            targets + TRAINING_ROWS * outputs, NULL};
    }
    free(exact);
    return allocated;
}

void table_release(struct table *table) {
    free(table->values);
}
