/* Stand-ins for the function that a surrogate wraps. They cost little, so that phasm's part shows.
 */
#include "parts.h"

void empty_function(void) {}

void cheap_function(const double *inputs, double *outputs) {
    for (int i = 0; i < OUTPUTS; i++) {
        outputs[i] = inputs[i] + inputs[INPUTS - 1 - i];
    }
}

void cheap_scalar_function(double a, double b, double c, double d, double e, double f, double *u,
                           double *v, double *w) {
    *u = a + f;
    *v = b + e;
    *w = c + d;
}
