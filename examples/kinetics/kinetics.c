/* Replaces one CVODE step of a stiff chemical system: an array that is updated in place, an input
 * that spans four decades, a status code, and physics that every answer must obey. */
#include "common/example.h"
#include "robertson.h"

#include <math.h>
#include <phasm/phasm.h>
#include <stdio.h>
#include <string.h>

static PHASM_SURROGATE(kinetics, b) {
    phasm_variable *fractions = PHASM_LOCAL_ARRAY(b, double, "fractions", SPECIES, PHASM_INOUT);
    phasm_conserve(phasm_bounds(fractions, 0, 1), "mass", NULL, 0);
    PHASM_LOCAL_ARRAY(b, double, "rates", REACTIONS, PHASM_IN);
    phasm_as_log(PHASM_LOCAL_PRIMITIVE(b, double, "duration", PHASM_IN));
    phasm_status(PHASM_LOCAL_PRIMITIVE(b, int, "status", PHASM_OUT), 0);
}

static int step(double fractions[SPECIES], const double rates[REACTIONS], double duration) {
    int status = 0;
    PHASM_CALL(kinetics(), status = robertson_step(fractions, rates, duration), fractions, rates,
               &duration, &status);
    return status;
}

static void call_wrapped(const double *inputs, double *outputs) {
    robertson_react(step, inputs, outputs);
}

/* Each step starts from the last one's result, so the model's errors add up. */
static void follow_a_cell(void) {
    enum {
        STEPS = 1000
    };
    const double rates[REACTIONS] = {0.04, 3e7, 1e4};
    const double duration = 5;
    double model[SPECIES] = {0.95, 3e-5, 0.05 - 3e-5};
    double cvode[SPECIES] = {model[0], model[1], model[2]};
    double drift = 0;
    double mass_error = 0;
    int negative = 0;
    size_t answered = phasm_count(kinetics(), PHASM_COUNT_ANSWERED);
    for (int i = 0; i < STEPS; i++) {
        step(model, rates, duration);
        robertson_step(cvode, rates, duration);
        mass_error = fmax(mass_error, fabs(model[0] + model[1] + model[2] - 1));
        for (int k = 0; k < SPECIES; k++) {
            drift = fmax(drift, fabs(model[k] - cvode[k]));
            negative += !(model[k] >= 0);
        }
    }
    printf("one cell, stepped %d times on its own results:\n", STEPS);
    printf("  steps left to CVODE: %zu\n",
           STEPS + answered - phasm_count(kinetics(), PHASM_COUNT_ANSWERED));
    printf("  negative fractions: %d\n", negative);
    printf("  worst error in mass: %.1e\n", mass_error);
    printf("  worst drift from CVODE: %.2e; A ends at %.4f, against %.4f\n", drift, model[0],
           cvode[0]);
}

int main(int argc, char **argv) {
    int status = example_main(argc, argv, &kinetics_problem, call_wrapped, kinetics());
    bool is_plain = strcmp(argv[argc - 1], "--plain") == 0;
    if (status == 0 && !is_plain && phasm_get_mode(kinetics()) == PHASM_MODE_INFER) {
        follow_a_cell();
    }
    return status;
}
