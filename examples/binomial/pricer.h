/* Prices options on a binomial tree. */
#ifndef PHASM_EXAMPLES_PRICER_H
#define PHASM_EXAMPLES_PRICER_H

#include "common/problem.h"

/* The value of an American put, which has no closed form. Rate and volatility are per year. */
double price_put(double spot, double strike, double years, double rate, double volatility);

extern const struct problem binomial_problem;

#endif
