/* Robertson's three reactions, the classic stiff system of chemical kinetics. */
#ifndef PHASM_EXAMPLES_ROBERTSON_H
#define PHASM_EXAMPLES_ROBERTSON_H

#include "common/problem.h"

enum {
    SPECIES = 3,
    REACTIONS = 3
};

/* Advances the mass fractions by `duration`. Returns 0, or CVODE's error. For one thread only. */
typedef int step_function(double fractions[SPECIES], const double rates[REACTIONS],
                          double duration);
step_function robertson_step;

/* Takes the step that a row of the problem's inputs describes. A failure gives NaNs. */
void robertson_react(step_function *step, const double *inputs, double fractions[SPECIES]);

extern const struct problem kinetics_problem;

#endif
