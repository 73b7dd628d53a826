/* Replaces a 1,024-step binomial option pricer, a usual benchmark for surrogates. */
#include "common/example.h"
#include "pricer.h"

#include <math.h>
#include <phasm/phasm.h>

static PHASM_SURROGATE(binomial, b) {
    PHASM_LOCAL_PRIMITIVE(b, double, "spot", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "strike", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "years", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "rate", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "volatility", PHASM_IN);
    /* Left alone, a fit prices some worthless options just below zero. */
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "price", PHASM_OUT), 0, HUGE_VAL);
}

static double price(double spot, double strike, double years, double rate, double volatility) {
    double value = 0;
    PHASM_CALL(binomial(), value = price_put(spot, strike, years, rate, volatility), &spot, &strike,
               &years, &rate, &volatility, &value);
    return value;
}

static void call_wrapped(const double *inputs, double *outputs) {
    outputs[0] = price(inputs[0], inputs[1], inputs[2], inputs[3], inputs[4]);
}

int main(int argc, char **argv) {
    return example_main(argc, argv, &binomial_problem, call_wrapped, binomial());
}
