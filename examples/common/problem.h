/* A function to replace, and the inputs that its program calls it with. For C and C++. */
#ifndef PHASM_EXAMPLES_PROBLEM_H
#define PHASM_EXAMPLES_PROBLEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

struct problem_input {
    double low;
    double high;
    bool logarithmic; /* drawn evenly in its logarithm */
};

struct problem_output {
    const char *name;
    const char *unit; /* that errors are printed in; may be "" */
};

/* One call, with its arguments and results as rows of doubles. */
typedef void problem_function(const double *inputs, double *outputs);

struct problem {
    const char *name;
    const struct problem_input *inputs;
    size_t input_count;
    const struct problem_output *outputs;
    size_t output_count;
    problem_function *original;
};

/* Draws one row of inputs. `random` starts as a seed, which gives the same rows everywhere. */
void problem_draw(const struct problem *problem, uint64_t *random, double *inputs);

#ifdef __cplusplus
}
#endif

#endif
