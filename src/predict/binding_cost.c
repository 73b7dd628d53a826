/* Rehearses the runtime's own code on the sample's rows, by the short cut that a program would get.
 * Pointers and getters lead nowhere here, so the walk along them is counted instead. */
#include "predict/binding_cost.h"

#include "base/random.h"
#include "engine/packing.h"
#include "optics/direct_block.h"
#include "optics/pairs.h"
#include "predict/reference.h"
#include "predict/stopwatch.h"
#include "predict/walk_cost.h"

#include <stdlib.h>

#define REHEARSAL_SECONDS 0.03

enum {
    MOST_STAGE_BYTES = 64 << 20
};

/* A stand-in for the program. `memory` holds the roots of a block of calls, if there is a short
 * cut. */
struct stage {
    const struct sample *sample;
    struct plan *plan;
    struct direct *direct;
    struct pairs *pairs;
    const struct column_loops *loops;
    struct site site;
    struct series *series;
    const void **locals;
    char *memory;
    float *features;
    float *targets; /* of each row of the sample */
    float *block;   /* of targets, by columns */
    char *row;
    size_t next;
};

/* So that the compiler keeps each round's work. */
#define KEEP(stage) __asm__ volatile("" : : "r"(stage) : "memory")

static void by_pairs(void *context, size_t repeats) {
    struct stage *stage = context;
    for (; repeats > 0; repeats--) {
        if (pairs_admit(stage->pairs, stage->locals) &&
            pairs_read(stage->pairs, stage->locals, stage->features)) {
            pairs_write(stage->pairs, stage->locals, stage->targets,
                        (two_doubles *)(void *)stage->row);
        }
        KEEP(stage);
    }
}

static void directly(void *context, size_t repeats) {
    struct stage *stage = context;
    for (; repeats > 0; repeats--) {
        if (!site_aim(&stage->site, stage->locals) &&
            direct_read(stage->direct, &stage->site, stage->features)) {
            direct_write(stage->direct, &stage->site, stage->targets, (double *)(void *)stage->row);
        }
        KEEP(stage);
    }
}

static void by_columns(void *context, size_t repeats) {
    struct stage *stage = context;
    struct direct_block block = {stage->loops,      stage->direct,    stage->series, 0,
                                 ENGINE_BLOCK_ROWS, ENGINE_BLOCK_ROWS};
    for (; repeats > 0; repeats--) {
        bool doubtful[ENGINE_BLOCK_ROWS] = {false};
        direct_block_read(&block, stage->features, doubtful);
        direct_block_check(&block, stage->block, doubtful);
        direct_block_write(&block, stage->block);
    }
}

static void by_rows(void *context, size_t repeats) {
    struct stage *stage = context;
    const struct sample *sample = stage->sample;
    size_t row_bytes = sample->binding->row_bytes;
    size_t outputs = codec_features(sample->codec, SIDE_OUT);
    for (; repeats > 0; repeats--) {
        memcpy(stage->row, sample->rows + stage->next * row_bytes, row_bytes);
        codec_encode(sample->codec, stage->row, stage->features);
        codec_decode(sample->codec, stage->targets + stage->next * outputs, stage->row);
        stage->next = stage->next + 1 < sample->count ? stage->next + 1 : 0;
    }
}

/* ---- The stage ------------------------------------------------------------------------------ */

static bool set_rows(struct stage *stage) {
    const struct sample *sample = stage->sample;
    size_t inputs = codec_features(sample->codec, SIDE_IN);
    size_t outputs = codec_features(sample->codec, SIDE_OUT);
    size_t rows = stage->direct ? ENGINE_BLOCK_ROWS : 1;
    stage->features = engine_allocate(rows * (inputs + outputs) * sizeof(float));
    stage->targets = engine_allocate((sample->count * outputs + 1) * sizeof(float));
    stage->block = engine_allocate(rows * outputs * sizeof(float));
    stage->row = engine_allocate(sample->binding->row_bytes + (outputs + 1) * sizeof(double));
    if (!stage->features || !stage->targets || !stage->block || !stage->row) {
        return false;
    }
    /* A model's answers are a little off, which leaves bounds and laws something to put right. */
    uint64_t random = 1;
    float *tolerances = stage->features;
    for (size_t i = 0; i < sample->count; i++) {
        float *targets = stage->targets + i * outputs;
        codec_targets(sample->codec, sample->rows + i * sample->binding->row_bytes, targets,
                      tolerances);
        for (size_t k = 0; k < outputs; k++) {
            targets[k] += tolerances[k] * (float)random_uniform(&random, -0.5, 0.5);
        }
    }
    return true; /* and the block stays zero, which is every output's mean */
}

/* Inputs and outputs get roots of their own, so that no round spoils the inputs of the next. */
static void part_outputs(struct stage *stage, size_t distance) {
    struct direct *direct = stage->direct;
    for (size_t i = 0; i < direct->outputs; i++) {
        direct->columns[direct->inputs + i].offset += distance;
    }
    for (size_t i = 0; i < direct->constant_counts[SIDE_OUT]; i++) {
        direct->constants[SIDE_OUT][i].offset += distance;
    }
}

static double block_bytes(const struct plan *plan) {
    double bytes = 0;
    for (size_t i = 0; i < plan->binding->root_count; i++) {
        bytes += ENGINE_BLOCK_ROWS * (double)plan->extents[i].end;
    }
    return bytes;
}

static bool set_roots(struct stage *stage) {
    const struct plan *plan = stage->plan;
    const struct sample *sample = stage->sample;
    size_t roots = sample->binding->root_count;
    size_t bytes = (size_t)block_bytes(plan);
    stage->memory = engine_allocate(2 * bytes);
    stage->series = calloc(roots, sizeof *stage->series);
    stage->locals = calloc(roots, sizeof *stage->locals);
    stage->site = (struct site){.plan = plan,
                                .local_count = sample->binding->local_count,
                                .roots = calloc(roots, sizeof *stage->site.roots),
                                .checked = true};
    if (!stage->memory || !stage->series || !stage->locals || !stage->site.roots) {
        return false;
    }
    char *next = stage->memory;
    for (size_t i = 0; i < roots; i++) {
        stage->series[i] = (struct series){(uintptr_t)next, (ptrdiff_t)plan->extents[i].end};
        stage->locals[i] = stage->site.roots[i] = next;
        next += ENGINE_BLOCK_ROWS * plan->extents[i].end;
    }
    const struct plan_side *inputs = &plan->sides[SIDE_IN];
    for (size_t call = 0; call < ENGINE_BLOCK_ROWS; call++) {
        const char *row = sample->rows + call % sample->count * sample->binding->row_bytes;
        for (const struct copy *copy = inputs->copies; copy < inputs->copies + inputs->copy_count;
             copy++) {
            memcpy(series_at(stage->series[copy->root], call) + copy->offset,
                   row + copy->row_offset, copy->size);
        }
    }
    part_outputs(stage, bytes);
    stage->pairs = pairs_compile(plan, stage->direct);
    return true;
}

static bool stage_set(struct stage *stage, struct error *error) {
    const struct kernel *kernel = engine_find_kernel(NULL, error);
    stage->plan = kernel ? plan_compile(stage->sample->binding, error) : NULL;
    if (!stage->plan) {
        return false;
    }
    stage->loops = column_loops_beside(kernel->name);
    if (stage->plan->extents && block_bytes(stage->plan) <= MOST_STAGE_BYTES) {
        stage->direct = direct_compile(stage->plan, stage->sample->codec);
    }
    return (set_rows(stage) && (!stage->direct || set_roots(stage))) || FAIL_MEMORY(error);
}

static void stage_release(struct stage *stage) {
    free(stage->row);
    free(stage->block);
    free(stage->targets);
    free(stage->features);
    free(stage->memory);
    free((void *)stage->locals);
    free(stage->series);
    site_release(&stage->site);
    free(stage->pairs);
    free(stage->direct);
    plan_discard(stage->plan);
}

/* ---- Timing --------------------------------------------------------------------------------- */

static struct binding_cost rehearse(struct stage *stage, struct reference_walk *walk) {
    struct stopwatch yardstick = {.work = yardstick_work};
    struct stopwatch walking = {.work = reference_walk_work, .context = walk};
    struct stopwatch rows = {.work = by_rows, .context = stage};
    struct stopwatch single = {.work = stage->pairs ? by_pairs : directly, .context = stage};
    struct stopwatch block = {.work = by_columns, .context = stage};
    double end = clock_thread_seconds() + REHEARSAL_SECONDS;
    do {
        stopwatch_sample(&yardstick);
        stopwatch_sample(&walking);
        stopwatch_sample(&rows);
        if (stage->direct) {
            stopwatch_sample(&single);
            stopwatch_sample(&block);
        }
    } while (clock_thread_seconds() < end);
    double value = stopwatch_mean(&yardstick) / YARDSTICK_VALUES;
    double visit = stopwatch_mean(&walking) / reference_walk_visits(walk);
    double alone = (stopwatch_mean(&rows) + visit * walk_visits(stage->plan, false)) / value;
    double together = (stopwatch_mean(&rows) + visit * walk_visits(stage->plan, true)) / value;
    return (struct binding_cost){
        .single = stage->direct ? stopwatch_mean(&single) / value : alone,
        .batched = stage->direct ? stopwatch_mean(&block) / ENGINE_BLOCK_ROWS / value : together,
        .by_rows = together,
        .value_seconds = value};
}

bool binding_cost_measure(const struct sample *sample, struct binding_cost *cost,
                          struct error *error) {
    struct stage stage = {.sample = sample};
    struct reference_walk *walk = reference_walk_new(error);
    bool ready = walk && stage_set(&stage, error);
    if (ready) {
        *cost = rehearse(&stage, walk);
    }
    stage_release(&stage);
    reference_walk_free(walk);
    return ready;
}
