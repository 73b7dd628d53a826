/* The Cox-Ross-Rubinstein tree, rolled back from expiry. */
#include "pricer.h"

#include <math.h>

enum {
    STEPS = 1024
};

double price_put(double spot, double strike, double years, double rate, double volatility) {
    double interval = years / STEPS;
    double up = exp(volatility * sqrt(interval));
    double growth = exp(rate * interval);
    double up_weight = (growth - 1 / up) / (up - 1 / up) / growth;
    double down_weight = 1 / growth - up_weight;

    double prices[STEPS + 1];
    double values[STEPS + 1];
    for (int node = 0; node <= STEPS; node++) {
        prices[node] = node == 0 ? spot * pow(up, -STEPS) : prices[node - 1] * up * up;
        values[node] = fmax(strike - prices[node], 0);
    }
    for (int nodes = STEPS; nodes > 0; nodes--) {
        for (int node = 0; node < nodes; node++) {
            prices[node] *= up;
            double held = down_weight * values[node] + up_weight * values[node + 1];
            double exercised = strike - prices[node];
            values[node] = held > exercised ? held : exercised;
        }
    }
    return values[0];
}

static const struct problem_input market[] = {
    {50, 150, false},   /* spot price */
    {50, 150, false},   /* strike price */
    {0.25, 5, false},   /* years to expiry */
    {0.01, 0.1, false}, /* interest rate */
    {0.1, 0.6, false},  /* volatility */
};

static void call_original(const double *inputs, double *outputs) {
    outputs[0] = price_put(inputs[0], inputs[1], inputs[2], inputs[3], inputs[4]);
}

static const struct problem_output output = {"price", ""};

const struct problem binomial_problem = {
    "binomial", market, COUNT_OF(market), &output, 1, call_original,
};
