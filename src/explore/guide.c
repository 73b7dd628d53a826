/* A candidate's weight is the root of its guard's score, times the error of the captured rows
 * nearest to it. Nearness is measured in the last hidden layer, where inputs that matter little
 * count for little. Candidates are drawn by weight rather than taken from the top, lest all lie in
 * one spot. */
#include "explore/guide.h"

#include "base/random.h"
#include "engine/engine.h"
#include "store/captures.h"
#include "store/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_KNOWN = 4096,
    NEIGHBOURS = 4,
    LANES = 16, /* known rows that are measured together */
};

#define MOST_READ_BYTES ((size_t)64 << 20)

/* Subtractions in all searches for neighbours together: a few seconds at most. */
#define NEIGHBOUR_WORK 1e10

/* The chance of being drawn grows as this power of the weight. */
#define GREED 2.0

/* A candidate just outside the trained range has no score, and ranks here among the others. */
#define OUTSIDE_QUANTILE 0.9

struct guide {
    const struct space *space;
    struct model *model;
    struct engine *engine;
    size_t width; /* of the last hidden layer */
    void *scratch;
    float *features; /* inputs, then room for targets */
    char *answer;

    size_t known_count;
    float *known;             /* in blocks of LANES rows, each one feature after another */
    float errors[MOST_KNOWN]; /* a NaN where the original failed */
};

/* The last hidden layer's results; null for a row outside the model's range. */
static const float *run(struct guide *guide, const char *row, const float **outputs) {
    if (codec_encode(guide->model->codec, row, guide->features)) {
        return NULL;
    }
    *outputs = engine_run(guide->engine, guide->features, guide->scratch);
    const float *hidden = engine_hidden(guide->engine, guide->scratch);
    return hidden ? hidden : guide->features;
}

static double error_of(struct guide *guide, const char *row, const float *outputs) {
    const struct codec *codec = guide->model->codec;
    float *unused = guide->features + codec_features(codec, SIDE_IN);
    if (!codec_targets(codec, row, unused, unused)) {
        return (double)NAN;
    }
    memcpy(guide->answer, row, guide->space->binding->row_bytes);
    return codec_decode(codec, outputs, guide->answer)
               ? HUGE_VAL
               : codec_error(codec, row, guide->answer, NULL);
}

double guide_error(struct guide *guide, const char *row) {
    const float *outputs = NULL;
    return run(guide, row, &outputs) ? error_of(guide, row, outputs) : (double)NAN;
}

/* ---- The rows that are known ---------------------------------------------------------------- */

static void add_known(struct guide *guide, const char *row) {
    const float *outputs = NULL;
    const float *hidden = run(guide, row, &outputs);
    if (hidden) {
        size_t index = guide->known_count++;
        float *block = guide->known + index / LANES * LANES * guide->width;
        for (size_t i = 0; i < guide->width; i++) {
            block[i * LANES + index % LANES] = hidden[i];
        }
        guide->errors[index] = (float)error_of(guide, row, outputs);
    }
}

static int compare_inputs(const void *left, const void *right, void *binding) {
    return memcmp(left, right, ((const struct binding *)binding)->input_bytes);
}

static bool is_among(const struct binding *binding, const struct captures *sorted,
                     const char *row) {
    for (size_t low = 0, high = sorted->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = memcmp((const char *)sorted->rows + middle * binding->row_bytes, row,
                           binding->input_bytes);
        if (order == 0) {
            return true;
        }
        low = order < 0 ? middle + 1 : low;
        high = order < 0 ? high : middle;
    }
    return false;
}

/* Rows that will test the promise must have no say in where the model is taught. */
static bool read_known(struct guide *guide, const char *folder, struct error *error) {
    const struct binding *binding = guide->space->binding;
    struct captures all = {0};
    struct captures held_out = {0};
    bool read = captures_read(folder, binding, MOST_READ_BYTES, &all, error) &&
                captures_read_of_model(folder, binding, SHARD_HELD_OUT, guide->model->version,
                                       SIZE_MAX, &held_out, error);
    if (read) {
        qsort_r(held_out.rows, held_out.count, binding->row_bytes, compare_inputs, (void *)binding);
    }
    size_t count = all.count < MOST_KNOWN ? all.count : MOST_KNOWN;
    for (size_t i = 0; read && i < count; i++) {
        const char *row =
            (const char *)all.rows + captures_sample(i, count, all.count) * binding->row_bytes;
        if (!is_among(binding, &held_out, row)) {
            add_known(guide, row);
        }
    }
    free(all.rows);
    free(held_out.rows);
    return read;
}

static bool prepare_engine(struct guide *guide, struct error *error) {
    const struct model *model = guide->model;
    if (!model->network || model_needs_torch(&model->module) || !model->guard.layer) {
        return FAIL(error, PHASM_ERROR_TRAINING, "model %u is no dense network with a guard",
                    model->version);
    }
    if (!(guide->engine = engine_new_guarded(model->network, model->guard.layer, NULL, error))) {
        return false;
    }
    guide->width = model->guard.layer->inputs;
    guide->scratch = engine_allocate(engine_scratch_bytes(guide->engine));
    guide->features =
        calloc(codec_features(model->codec, SIDE_IN) + codec_features(model->codec, SIDE_OUT),
               sizeof(float));
    guide->answer = malloc(guide->space->binding->row_bytes);
    guide->known = calloc(MOST_KNOWN * guide->width, sizeof(float));
    return (guide->scratch && guide->features && guide->answer && guide->known) ||
           FAIL_MEMORY(error);
}

struct guide *guide_new(const struct space *space, const char *folder, unsigned version,
                        struct error *error) {
    struct guide *guide = calloc(1, sizeof *guide);
    if (!guide) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    guide->space = space;
    guide->model = model_load_version(folder, version, space->binding, error);
    if (!guide->model || !prepare_engine(guide, error) || !read_known(guide, folder, error)) {
        guide_free(guide);
        return NULL;
    }
    return guide;
}

void guide_free(struct guide *guide) {
    if (guide) {
        engine_free(guide->engine);
        model_free(guide->model);
        free(guide->scratch);
        free(guide->features);
        free(guide->answer);
        free(guide->known);
        free(guide);
    }
}

/* ---- Weighing candidates -------------------------------------------------------------------- */

struct neighbour {
    float distance; /* squared */
    float error;
};

static void consider(struct neighbour nearest[NEIGHBOURS], struct neighbour other) {
    for (size_t i = NEIGHBOURS; i-- > 0 && other.distance < nearest[i].distance;) {
        if (i + 1 < NEIGHBOURS) {
            nearest[i + 1] = nearest[i];
        }
        nearest[i] = other;
    }
}

/* Looks at every `step`th block. Where the original fails there is nothing to gain, so such a
 * neighbour counts as 0; and an error that is infinite, as for a wrong category, counts as large.
 */
static double error_nearby(const struct guide *guide, const float *hidden, size_t step) {
    const double largest = 1e6;
    struct neighbour nearest[NEIGHBOURS];
    for (size_t i = 0; i < NEIGHBOURS; i++) {
        nearest[i] = (struct neighbour){HUGE_VALF, 0};
    }
    for (size_t first = 0; first < guide->known_count; first += step * LANES) {
        const float *block = guide->known + first * guide->width;
        float distances[LANES] = {0};
        for (size_t i = 0; i < guide->width; i++) {
#pragma GCC unroll 16
            for (size_t lane = 0; lane < LANES; lane++) {
                float difference = block[i * LANES + lane] - hidden[i];
                distances[lane] += difference * difference;
            }
        }
        for (size_t lane = 0; lane < LANES && first + lane < guide->known_count; lane++) {
            consider(nearest, (struct neighbour){distances[lane], guide->errors[first + lane]});
        }
    }
    double squares = 0;
    for (size_t i = 0; i < NEIGHBOURS; i++) {
        squares += isnan(nearest[i].error) ? 0 : pow(fmin((double)nearest[i].error, largest), 2);
    }
    return sqrt(squares / NEIGHBOURS);
}

struct candidate {
    float merit; /* the log of its weight, and then that with chance added */
    uint32_t index;
};

static int compare_merits(const void *left, const void *right) {
    float a = ((const struct candidate *)left)->merit;
    float b = ((const struct candidate *)right)->merit;
    return (a < b) - (a > b);
}

/* Infinite outside the model's range. */
static float merit_of(struct guide *guide, const char *row, size_t step) {
    const double least = 1e-12;
    const float *outputs = NULL;
    const float *hidden = run(guide, row, &outputs);
    if (!hidden) {
        return HUGE_VALF;
    }
    double score = fmax((double)engine_score(guide->engine, guide->scratch), least);
    return (float)(log(score) / 2 + log(fmax(error_nearby(guide, hidden, step), least)));
}

/* Adding Gumbel's noise and taking the best is drawing without replacement. */
static void add_chance(struct candidate *all, size_t count, uint64_t random) {
    qsort(all, count, sizeof *all, compare_merits);
    size_t outside = 0;
    while (outside < count && isinf(all[outside].merit)) {
        outside++;
    }
    size_t rank = outside + (size_t)((1 - OUTSIDE_QUANTILE) * (double)(count - outside));
    float ranked = rank < count ? all[rank].merit : 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t own = random_mix(random + all[i].index);
        double noise = -log(-log(random_uniform(&own, 0x1p-60, 1)));
        all[i].merit = (i < outside ? ranked : all[i].merit) + (float)(noise / GREED);
    }
    qsort(all, count, sizeof *all, compare_merits);
}

uint32_t *guide_choose(struct guide *guide, const struct design *candidates, size_t count) {
    size_t total = (size_t)candidates->count;
    struct candidate *all = calloc(total, sizeof *all);
    double *point = calloc(candidates->axes, sizeof *point);
    uint32_t *chosen = all && point ? calloc(count, sizeof *chosen) : NULL;
    double work = (double)total * (double)guide->known_count * (double)guide->width;
    for (size_t i = 0; chosen && i < total; i++) {
        design_point(candidates, i, point);
        space_fill(guide->space, point, guide->answer);
        all[i] = (struct candidate){
            merit_of(guide, guide->answer, (size_t)(work / NEIGHBOUR_WORK) + 1), (uint32_t)i};
    }
    if (chosen) {
        add_chance(all, total, candidates->seed);
        for (size_t i = 0; i < count; i++) {
            chosen[i] = all[i].index;
        }
    }
    free(all);
    free(point);
    return chosen;
}
