/* Importance sampling, planned a pass at a time from the pulls that steps have reported. */
#include "learn/sampler.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>

/* Of a pass goes evenly to all rows, so that none is forgotten and no factor is above 10. */
static const double even_share = 0.1;
static const double usual_pull_decay = 0.9; /* for each batch */

struct sampled_row {
    /* Over the usual one at the time, or the rows seen when the fit was worse would seem harder. */
    float pull;
    float visits; /* that it can expect in this pass */
};

bool sampler_init(struct sampler *sampler, size_t count) {
    *sampler = (struct sampler){.count = count,
                                .order = calloc(count + 1, sizeof *sampler->order),
                                .rows = calloc(count + 1, sizeof *sampler->rows)};
    return sampler->order && sampler->rows;
}

void sampler_release(struct sampler *sampler) {
    free(sampler->order);
    free(sampler->rows);
}

/* A pull is a squared slope. Its root would give the least noise if all rows had the same leverage,
 * but those that are fitted worst tend to have the most, so the power is 3/4. */
static float need_of(float pull) {
    float root = sqrtf(pull);
    return root * sqrtf(root);
}

static void plan_visits(struct sampler *sampler) {
    double total = 0;
    for (size_t i = 0; i < sampler->count; i++) {
        sampler->rows[i].visits = need_of(sampler->rows[i].pull);
        total += (double)sampler->rows[i].visits;
    }
    double unit = total > 0 ? (1 - even_share) * (double)sampler->count / total : 0;
    double least = total > 0 ? even_share : 1;
    for (size_t i = 0; i < sampler->count; i++) {
        sampler->rows[i].visits = (float)(least + unit * (double)sampler->rows[i].visits);
    }
}

/* With the rows' visits laid end to end, each stretch of one yields the row at a random point. One
 * offset for all stretches would round alike in every period of rows that repeat. */
static void begin_pass(struct sampler *sampler, uint64_t *random) {
    plan_visits(sampler);
    double end = 0; /* of the visits of the rows so far */
    size_t row = 0;
    for (size_t slot = 0; slot < sampler->count; slot++) {
        double point = (double)slot + random_uniform(random, 0, 1);
        while (end <= point && row < sampler->count) {
            end += (double)sampler->rows[row++].visits;
        }
        sampler->order[slot] = row - 1;
    }
    sampler->left = sampler->count;
}

void sampler_draw(struct sampler *sampler, uint64_t *random, const struct draws *draws) {
    for (size_t i = 0; i < draws->count; i++) {
        if (sampler->left == 0) {
            begin_pass(sampler, random);
        }
        size_t slot = (size_t)random_below(random, sampler->left);
        draws->rows[i] = sampler->order[slot];
        sampler->order[slot] = sampler->order[--sampler->left];
        draws->factors[i] = 1 / sampler->rows[draws->rows[i]].visits;
    }
}

void sampler_note(struct sampler *sampler, const struct draws *draws) {
    double mean = 0;
    for (size_t i = 0; i < draws->count; i++) {
        mean += (double)draws->factors[i] * (double)draws->pulls[i];
    }
    mean /= (double)draws->count;
    if (!(mean > 0 && isfinite(mean))) {
        return;
    }
    double usual = sampler->usual_pull;
    usual = sampler->usual_pull = usual > 0 ? mean + usual_pull_decay * (usual - mean) : mean;
    for (size_t i = 0; i < draws->count; i++) {
        float *pull = &sampler->rows[draws->rows[i]].pull;
        float latest = (float)((double)draws->pulls[i] / usual);
        *pull = *pull > 0 ? (*pull + latest) / 2 : latest;
    }
}
