/* The simplest use of phasm, after the first figure of the PHASM paper. The function is far too
 * cheap to be worth replacing. */
#include "common/example.h"

#include <phasm/phasm.h>

static double f_original(double x, double y) {
    return 3 * x * x + 2 * y;
}

static PHASM_SURROGATE(f_model, b) {
    phasm_set_mlp(b, 1, 10);
    PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "y", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "z", PHASM_OUT);
}

static double f(double x, double y) {
    double z = 0;
    PHASM_CALL(f_model(), z = f_original(x, y), &x, &y, &z);
    return z;
}

/* The rest stands in for the program that calls f. */

static void call_original(const double *inputs, double *outputs) {
    outputs[0] = f_original(inputs[0], inputs[1]);
}

static void call_wrapped(const double *inputs, double *outputs) {
    outputs[0] = f(inputs[0], inputs[1]);
}

int main(int argc, char **argv) {
    static const struct problem_input inputs[] = {{-2, 2, false}, {-2, 2, false}};
    static const struct problem_output output = {"z", ""};
    struct problem problem = {"simple", inputs, COUNT_OF(inputs), &output, 1, call_original};
    return example_main(argc, argv, &problem, call_wrapped, f_model());
}
