/* The single real numbers of a row, and the errors of those that are outputs. */
#ifndef PHASM_REPORT_NUMBERS_H
#define PHASM_REPORT_NUMBERS_H

#include "learn/examiner.h"

struct number {
    const phasm_variable *variable;
    enum side side;
    size_t element;
    size_t part;
};

/* In the order declared, for the caller to free. Null when out of memory. */
struct number *numbers_list(const struct binding *binding, enum side side, size_t *count);

/* Such as "x", "x[2,0]" or "x[2].im". */
struct number_name {
    char text[BINDING_MAX_NAME + BINDING_MAX_RANK * 10];
};
struct number_name number_name(struct number number);

bool number_is_present(struct number number, const char *row);

/* NaN if it is absent. */
double number_value(struct number number, const char *row);

/* Whether it is right or wrong, and never near. */
static inline bool number_is_label(struct number number) {
    return number.variable->is_status || variable_is_category(number.variable);
}

/* Signed, in tolerances, of an output. */
double number_error(const struct codec *codec, struct number number, const char *truth,
                    const char *answer);

struct output_figures {
    struct number number;
    size_t calls; /* in which the truth or the answer had it */
    size_t wrong;
    double worst_in_tolerances;

    /* In its own units, over the calls where the error is finite. */
    size_t measured;
    double bias;
    double rmse;
    double worst;
    double deviation; /* of the truth */
    double tolerance; /* on average */
};

/* Worst first, for the caller to free. The network must have a result for every row. */
struct output_figures *numbers_measure(struct examiner *examiner, const struct row_list *rows,
                                       size_t *count);

#endif
