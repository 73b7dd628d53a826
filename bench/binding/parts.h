/* What a binding costs when no network runs. Each part prints its rows of one table. */
#ifndef PHASM_BENCH_PARTS_H
#define PHASM_BENCH_PARTS_H

#include <phasm/phasm.h>

#include <stdbool.h>

enum {
    INPUTS = 6,
    OUTPUTS = 3
};

/* In a file of their own, so that the compiler knows no more of them than of a real function. */
void empty_function(void);
void cheap_function(const double *inputs, double *outputs);
void cheap_scalar_function(double a, double b, double c, double d, double e, double f, double *u,
                           double *v, double *w);

void print_row(const char *what, double own, const char *peer, double theirs, const char *unit,
               double target);

/* False if something was not done that was timed. */
bool capture_rows(size_t rows);
bool measure_original_mode(void);
bool measure_capture(void);
bool measure_capture_memory(void);
bool measure_structs(void);

#endif
