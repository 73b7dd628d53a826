/* Each axis but the first has a primitive polynomial over GF(2), found here in rising order. Any
 * odd starting numbers then give Sobol's guarantees, and these are pseudo-random. */
#include "explore/sobol.h"

#include "base/random.h"

#include <stdbool.h>
#include <stdlib.h>

static int degree_of(uint32_t polynomial) {
    return 31 - __builtin_clz(polynomial);
}

/* Whether the powers of x go through every remainder before they come back to 1. */
static bool is_primitive(uint32_t polynomial) {
    uint32_t top = UINT32_C(1) << degree_of(polynomial);
    uint32_t power = 1;
    uint32_t order = 0;
    do {
        power <<= 1;
        power ^= power & top ? polynomial : 0;
        order++;
    } while (power != 1);
    return order == top - 1;
}

static void fill_directions(uint32_t *directions, uint32_t polynomial) {
    int degree = degree_of(polynomial);
    uint64_t random = polynomial;
    for (int bit = 0; bit < SOBOL_BITS; bit++) {
        if (bit < degree) {
            directions[bit] = ((uint32_t)random_next(&random) | 1U) << (SOBOL_BITS - 1 - bit);
            continue;
        }
        directions[bit] = directions[bit - degree] >> degree;
        for (int back = 1; back <= degree; back++) {
            directions[bit] ^= polynomial >> (degree - back) & 1U ? directions[bit - back] : 0;
        }
    }
}

struct sobol_axis *sobol_new(size_t axes) {
    struct sobol_axis *all = calloc(axes + 1, sizeof *all);
    for (int bit = 0; all && bit < SOBOL_BITS; bit++) {
        all->directions[bit] = UINT32_C(1) << (SOBOL_BITS - 1 - bit);
    }
    size_t found = 1;
    for (uint32_t polynomial = 3; all && found < axes; polynomial += 2) {
        if (is_primitive(polynomial)) {
            fill_directions(all[found++].directions, polynomial);
        }
    }
    return all;
}

double sobol_coordinate(const struct sobol_axis *axis, uint32_t index, uint64_t key) {
    uint64_t plain = 0;
    for (int bit = 0; bit < SOBOL_BITS; bit++) {
        plain ^= index >> bit & 1U ? axis->directions[bit] : 0;
    }
    /* Whether a digit flips depends on all those above it. The leading 1 tells their number. */
    uint64_t flips = 0;
    for (int bit = 0; bit < SOBOL_BITS; bit++) {
        uint64_t above = (plain | UINT64_C(1) << SOBOL_BITS) >> (bit + 1);
        flips |= (random_mix(key + above) & 1U) << bit;
    }
    return ((double)(plain ^ flips) + 0.5) * 0x1p-32;
}
