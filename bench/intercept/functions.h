/* In a file of their own, so that no call of them is optimised away. */
#ifndef PHASM_BENCH_INTERCEPT_FUNCTIONS_H
#define PHASM_BENCH_INTERCEPT_FUNCTIONS_H

#define PARAMETERS                                                                                 \
    double a, double b, double c, double d, double e, double f, double *u, double *v, double *w

void empty_function(void);

/* The same but for their names. */
void replaced(PARAMETERS);
void untouched(PARAMETERS);

#endif
