/* Chooses the rows of each batch. Most of a gradient's noise comes from the few rows that pull
 * hardest on the weights, so those are drawn more often, and count for that much less each time.
 * The expected gradient stays that of all rows. */
#ifndef PHASM_LEARN_SAMPLER_H
#define PHASM_LEARN_SAMPLER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Rows are drawn in passes of `count`. Until a pull is noted, a pass has each row once. */
struct sampler {
    size_t count;
    size_t *order; /* of this pass; shuffled as it is read */
    size_t left;   /* in this pass: those at the start of `order` */
    struct sampled_row *rows;
    double usual_pull; /* a running mean; 0 until one is noted */
};

/* Some rows, as they were drawn. */
struct draws {
    size_t count;
    size_t *rows;
    float *factors; /* on each one's loss */
    float *pulls;   /* as in phasm_backend_rows */
};

/* False when out of memory. Release it either way. */
bool sampler_init(struct sampler *sampler, size_t count);
void sampler_release(struct sampler *sampler);

/* Fills in the rows and their factors. The sampler must have rows. */
void sampler_draw(struct sampler *sampler, uint64_t *random, const struct draws *draws);

/* Takes in their pulls, for the next pass. */
void sampler_note(struct sampler *sampler, const struct draws *draws);

#endif
