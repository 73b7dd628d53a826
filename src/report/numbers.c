/* Names numbers, and sums their errors in long doubles, which hold the square of any double. */
#include "report/numbers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct number *numbers_list(const struct binding *binding, enum side side, size_t *count) {
    size_t most = 1;
    for (size_t i = 0; i < binding->variable_count; i++) {
        most += binding->variables[i]->count * type_parts(binding->variables[i]->type);
    }
    struct number *numbers = calloc(most, sizeof *numbers);
    *count = 0;
    for (size_t i = 0; numbers && i < binding->variable_count; i++) {
        const phasm_variable *variable = binding->variables[i];
        size_t parts = type_parts(variable->type);
        for (size_t k = 0; variable_has(variable, side) && k < variable->count * parts; k++) {
            numbers[(*count)++] = (struct number){variable, side, k / parts, k % parts};
        }
    }
    return numbers;
}

struct number_name number_name(struct number number) {
    const phasm_variable *variable = number.variable;
    struct number_name name;
    snprintf(name.text, sizeof name.text, "%s", variable->name);
    size_t stride = variable->count;
    for (size_t axis = 0; axis < variable->rank; axis++) {
        size_t used = strlen(name.text);
        stride /= variable->shape[axis];
        snprintf(name.text + used, sizeof name.text - used, "%s%zu%s", axis ? "," : "[",
                 number.element / stride % variable->shape[axis],
                 axis + 1 == variable->rank ? "]" : "");
    }
    if (type_parts(variable->type) > 1) {
        size_t used = strlen(name.text);
        snprintf(name.text + used, sizeof name.text - used, "%s", number.part ? ".im" : ".re");
    }
    return name;
}

bool number_is_present(struct number number, const char *row) {
    return row_has(row, number.variable, number.side, number.element);
}

double number_value(struct number number, const char *row) {
    return number_is_present(number, row)
               ? row_value(row, number.variable, number.side, number.element, number.part)
               : (double)NAN;
}

static double difference_of(struct number number, const char *truth, const char *answer) {
    return codec_difference(number.variable, number.element, number.part, truth, answer);
}

static double tolerance_of(const struct codec *codec, struct number number, const char *truth) {
    return codec_tolerance(codec, number.variable, number.element, number.part,
                           number_value(number, truth));
}

double number_error(const struct codec *codec, struct number number, const char *truth,
                    const char *answer) {
    double difference = difference_of(number, truth, answer);
    return difference != 0 && isfinite(difference) ? difference / tolerance_of(codec, number, truth)
                                                   : difference;
}

struct sums {
    long double errors;
    long double squared_errors;
    long double tolerances;
    long double mean; /* this and the next are Welford's, of the truth */
    long double spread;
};

static void add_call(const struct examiner *examiner, const char *truth,
                     struct output_figures *output, struct sums *sums) {
    const struct codec *codec = examiner->model->codec;
    struct number number = output->number;
    double difference = difference_of(number, truth, examiner->answer);
    if (difference == 0 && !number_is_present(number, truth)) {
        return;
    }
    double error = fabs(number_error(codec, number, truth, examiner->answer));
    output->calls++;
    output->wrong += error > 1;
    output->worst_in_tolerances = fmax(output->worst_in_tolerances, error);
    if (isfinite(difference) && !number_is_label(number)) {
        output->measured++;
        output->worst = fmax(output->worst, fabs(difference));
        sums->errors += (long double)difference;
        sums->squared_errors += (long double)difference * (long double)difference;
        sums->tolerances += (long double)tolerance_of(codec, number, truth);
        long double value = (long double)number_value(number, truth);
        long double step = value - sums->mean;
        sums->mean += step / (long double)output->measured;
        sums->spread += step * (value - sums->mean);
    }
}

static int compare_outputs(const void *left, const void *right) {
    const struct output_figures *a = left;
    const struct output_figures *b = right;
    if (a->wrong != b->wrong) {
        return a->wrong > b->wrong ? -1 : 1;
    }
    if (a->worst_in_tolerances != b->worst_in_tolerances) {
        return a->worst_in_tolerances > b->worst_in_tolerances ? -1 : 1;
    }
    return strverscmp(number_name(a->number).text, number_name(b->number).text);
}

struct output_figures *numbers_measure(struct examiner *examiner, const struct row_list *rows,
                                       size_t *count) {
    struct number *numbers = numbers_list(examiner->model->binding, SIDE_OUT, count);
    struct sums *sums = calloc(*count + 1, sizeof *sums);
    struct output_figures *outputs = numbers && sums ? calloc(*count + 1, sizeof *outputs) : NULL;
    for (size_t i = 0; outputs && i < *count; i++) {
        outputs[i].number = numbers[i];
    }
    for (size_t row = 0; outputs && row < rows->count; row++) {
        examine(examiner, row_list_at(rows, row));
        for (size_t i = 0; i < *count; i++) {
            add_call(examiner, row_list_at(rows, row), &outputs[i], &sums[i]);
        }
    }
    for (size_t i = 0; outputs && i < *count; i++) {
        long double calls = fmaxl(1, (long double)outputs[i].measured);
        outputs[i].bias = (double)(sums[i].errors / calls);
        outputs[i].rmse = (double)sqrtl(sums[i].squared_errors / calls);
        outputs[i].deviation = (double)sqrtl(sums[i].spread / calls);
        outputs[i].tolerance = (double)(sums[i].tolerances / calls);
    }
    if (outputs) {
        qsort(outputs, *count, sizeof *outputs, compare_outputs);
    }
    free(numbers);
    free(sums);
    return outputs;
}
