/* Latin hypercubes, grids and random points. */
#include "explore/design.h"

#include "base/random.h"
#include "explore/sobol.h"

#include <stdlib.h>

enum {
    SHUFFLING_ROUNDS = 6
};

/* Where a random permutation of [0, count) takes the index: a Feistel cipher on the next even
 * number of bits, repeated until the result is in range. */
static uint64_t shuffled(uint64_t index, uint64_t count, uint64_t key) {
    int half = (64 - __builtin_clzll(count) + 1) / 2;
    uint64_t mask = (UINT64_C(1) << half) - 1;
    do {
        for (uint64_t round = 0; round < SHUFFLING_ROUNDS; round++) {
            uint64_t low = index & mask;
            index = low << half | ((index >> half ^ random_mix(key + (round << 32 | low))) & mask);
        }
    } while (index >= count);
    return index;
}

/* The axes gain a level in turn, for as long as the budget lasts. */
static bool lay_out_grid(struct design *design, const double *most_levels, struct error *error) {
    uint64_t points = 1;
    for (size_t axis = 0; axis < design->axes; axis++) {
        design->levels[axis] = 2;
        if ((points *= 2) > design->count) {
            return FAIL(
                error, PHASM_ERROR_ARGUMENT,
                "a grid over %zu numbers needs at least 2^%zu samples; raise PHASM_SAMPLES, "
                "or choose another PHASM_DESIGN",
                design->axes, design->axes);
        }
    }
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t axis = 0; axis < design->axes; axis++) {
            uint64_t *levels = &design->levels[axis];
            if ((double)*levels < most_levels[axis] && points + points / *levels <= design->count) {
                points += points / (*levels)++;
                grew = true;
            }
        }
    }
    design->count = points;
    return true;
}

bool design_prepare(struct design *design, const double *most_levels, struct error *error) {
    if (design->kind == DESIGN_GRID) {
        design->levels = calloc(design->axes, sizeof *design->levels);
        return design->levels ? lay_out_grid(design, most_levels, error) : FAIL_MEMORY(error);
    }
    if (design->kind == DESIGN_SOBOL && design->axes > SOBOL_MOST_AXES) {
        return FAIL(
            error, PHASM_ERROR_ARGUMENT,
            "Sobol's sequence serves up to %d numbers, and %zu vary; set PHASM_DESIGN=latin",
            SOBOL_MOST_AXES, design->axes);
    }
    return design->kind != DESIGN_SOBOL || (design->sobol = sobol_new(design->axes)) ||
           FAIL_MEMORY(error);
}

void design_release(struct design *design) {
    free(design->sobol);
    free(design->levels);
}

void design_point(const struct design *design, uint64_t index, double *point) {
    uint64_t keys = random_mix(design->seed);
    uint64_t cell = design->levels ? shuffled(index, design->count, keys) : 0;
    for (size_t axis = 0; axis < design->axes; axis++) {
        uint64_t key = random_next(&keys);
        uint64_t random = random_mix(key ^ index);
        if (design->levels) {
            point[axis] =
                (double)(cell % design->levels[axis]) / (double)(design->levels[axis] - 1);
            cell /= design->levels[axis];
        } else if (design->sobol) {
            point[axis] = sobol_coordinate(&design->sobol[axis], (uint32_t)index, key);
        } else if (design->kind == DESIGN_LATIN) {
            double stratum = (double)shuffled(index, design->count, key);
            point[axis] = (stratum + random_uniform(&random, 0, 1)) / (double)design->count;
        } else {
            point[axis] = random_uniform(&random, 0, 1);
        }
    }
}
