/* Draws a problem's inputs. */
#include "common/problem.h"

#include <math.h>

/* In [0, 1), from the high bits of a linear congruential generator with Knuth's constants. */
static double draw_fraction(uint64_t *random) {
    *random = *random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (double)(*random >> 11) * 0x1p-53;
}

void problem_draw(const struct problem *problem, uint64_t *random, double *inputs) {
    for (size_t i = 0; i < problem->input_count; i++) {
        const struct problem_input *input = &problem->inputs[i];
        double fraction = draw_fraction(random);
        inputs[i] = input->logarithmic ? input->low * pow(input->high / input->low, fraction)
                                       : input->low + (input->high - input->low) * fraction;
    }
}
