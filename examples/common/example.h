/* The main program of an example: it calls the wrapped function on random inputs and, in infer
 * mode, measures it against the original. For C and C++. */
#ifndef PHASM_EXAMPLES_EXAMPLE_H
#define PHASM_EXAMPLES_EXAMPLE_H

#include "common/problem.h"

#include <phasm/phasm.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Takes `[calls] [seed] [--plain]` from the command line, and returns the exit status. `wrapped` is
 * the problem's function called through `surrogate`, once per call. */
int example_main(int argc, char **argv, const struct problem *problem, problem_function *wrapped,
                 phasm_surrogate *surrogate);

#ifdef __cplusplus
}
#endif

#endif
