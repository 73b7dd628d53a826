/* Sums of squares are long doubles, whose range holds the square of any double. */
#include "learn/accuracy.h"

#include <math.h>
#include <stdlib.h>

struct tally {
    long double squares;
    size_t values;
    size_t calls_within;
};

static void compare(const struct examiner *examiner, const char *truth,
                    struct output_accuracy *output, struct tally *tally) {
    const phasm_variable *variable = output->variable;
    size_t parts = type_parts(variable->type);
    bool present = false;
    bool within = true;
    for (size_t i = 0; i < variable->count * parts; i++) {
        double error =
            fabs(codec_difference(variable, i / parts, i % parts, truth, examiner->answer));
        if (error == 0 && !row_has(truth, variable, SIDE_OUT, i / parts)) {
            continue;
        }
        double value = row_value(truth, variable, SIDE_OUT, i / parts, i % parts);
        present = true;
        within =
            within && isfinite(error) &&
            error <= codec_tolerance(examiner->model->codec, variable, i / parts, i % parts, value);
        if (isfinite(error)) {
            output->worst = fmax(output->worst, error);
            tally->squares += (long double)error * (long double)error;
            tally->values++;
        }
    }
    output->calls += present;
    tally->calls_within += present && within;
}

/* By Welford's running sums, one number at a time. Each is taken as its difference from the first,
 * so that an angle goes the short way round. */
static double deviation_of(const phasm_variable *variable, const struct row_list *rows) {
    size_t parts = type_parts(variable->type);
    long double squares = 0;
    size_t total = 0;
    for (size_t i = 0; i < variable->count * parts; i++) {
        long double mean = 0;
        size_t count = 0;
        const char *first = NULL;
        for (size_t k = 0; k < rows->count; k++) {
            const char *row = row_list_at(rows, k);
            double number = row_value(row, variable, SIDE_OUT, i / parts, i % parts);
            if (row_has(row, variable, SIDE_OUT, i / parts) && isfinite(number)) {
                first = first ? first : row;
                double offset = codec_difference(variable, i / parts, i % parts, first, row);
                long double value =
                    isfinite(offset)
                        ? (long double)offset
                        : (long double)number - (long double)row_value(first, variable, SIDE_OUT,
                                                                       i / parts, i % parts);
                long double step = value - mean;
                mean += step / (long double)++count;
                squares += step * (value - mean);
            }
        }
        total += count;
    }
    return total > 0 ? (double)sqrtl(squares / (long double)total) : 0;
}

static void measure(struct examiner *examiner, const struct row_list *rows, struct tally *tallies,
                    struct accuracy *accuracy) {
    const struct binding *binding = examiner->model->binding;
    for (size_t i = 0; i < binding->variable_count; i++) {
        if (variable_has(binding->variables[i], SIDE_OUT)) {
            accuracy->outputs[accuracy->output_count++].variable = binding->variables[i];
        }
    }
    for (size_t k = 0; k < rows->count; k++) {
        bool answered = verdict_is_answered(examine(examiner, row_list_at(rows, k)));
        accuracy->answered += answered;
        for (size_t i = 0; answered && i < accuracy->output_count; i++) {
            compare(examiner, row_list_at(rows, k), &accuracy->outputs[i], &tallies[i]);
        }
    }
    for (size_t i = 0; i < accuracy->output_count; i++) {
        struct output_accuracy *output = &accuracy->outputs[i];
        output->rmse = tallies[i].values
                           ? (double)sqrtl(tallies[i].squares / (long double)tallies[i].values)
                           : 0;
        output->within =
            output->calls ? (double)tallies[i].calls_within / (double)output->calls : 0;
        output->deviation = deviation_of(output->variable, rows);
    }
}

bool accuracy_measure(const struct model_parts *model, const struct row_list *rows,
                      struct accuracy *accuracy, struct error *error) {
    size_t count = model->binding->variable_count;
    *accuracy = (struct accuracy){.outputs = calloc(count, sizeof *accuracy->outputs)};
    struct tally *tallies = calloc(count, sizeof *tallies);
    struct examiner examiner;
    bool ready = examiner_init(&examiner, model, error) &&
                 ((accuracy->outputs && tallies) || FAIL_MEMORY(error));
    if (ready) {
        measure(&examiner, rows, tallies, accuracy);
    }
    examiner_release(&examiner);
    free(tallies);
    return ready;
}
