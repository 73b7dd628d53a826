/* Replaces one CVODE step of a stiff chemical system: an array that is updated in place, an input
 * that spans four decades, and a status code. */
#include "common/example.h"
#include "robertson.h"

#include <phasm/phasm.h>

static PHASM_SURROGATE(kinetics, b) {
    PHASM_LOCAL_ARRAY(b, double, "fractions", SPECIES, PHASM_INOUT);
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

int main(int argc, char **argv) {
    return example_main(argc, argv, &kinetics_problem, call_wrapped, kinetics());
}
