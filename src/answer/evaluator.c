/* Encodes the rows that pass their checks, runs the model on them together, and decodes. */
#include "answer/evaluator.h"

#include "optics/codec_values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool takes_values(const struct evaluator *evaluator) {
    return evaluator->module || evaluator->functions;
}

static bool gives_doubts(const struct evaluator *evaluator) {
    return evaluator->module ? module_convention(evaluator->module)->uncertainty == PHASM_CHOICE_YES
                             : evaluator->functions && evaluator->functions->has_uncertainty;
}

bool workspace_fit(struct workspace *workspace, const struct evaluator *evaluator, size_t rows) {
    if (rows <= workspace->capacity) {
        return true;
    }
    size_t in = codec_features(evaluator->codec, SIDE_IN);
    size_t out = codec_features(evaluator->codec, SIDE_OUT);
    size_t dense_rows = evaluator->dense ? rows : 0;
    size_t value_rows = takes_values(evaluator) ? rows : 0;
    size_t doubt_rows = gives_doubts(evaluator) ? rows : 0;
    size_t scratch = evaluator->engine ? engine_scratch_bytes(evaluator->engine) : 0;
    size_t doubles = value_rows * (in + out) + doubt_rows * out;
    size_t floats = dense_rows * (in + out + 1) + in;
    char *memory = engine_allocate(scratch + doubles * sizeof(double) + floats * sizeof(float));
    if (!memory) {
        return false;
    }
    workspace_release(workspace);
    workspace->capacity = rows;
    workspace->scratch = memory;
    workspace->inputs = (double *)(void *)(memory + scratch);
    workspace->outputs = workspace->inputs + value_rows * in;
    workspace->doubts = doubt_rows ? workspace->outputs + value_rows * out : NULL;
    workspace->answers = (float *)(void *)(workspace->inputs + doubles);
    workspace->scores = workspace->answers + dense_rows * out;
    workspace->features = workspace->scores + dense_rows;
    return true;
}

void workspace_release(struct workspace *workspace) {
    free(workspace->scratch);
    *workspace = (struct workspace){0};
}

/* A native model has answered by the end of this. Returns how many rows go on to any other. */
static size_t encode(const struct evaluator *evaluator, struct workspace *workspace,
                     const struct evaluation *job) {
    const struct codec *codec = evaluator->codec;
    size_t feature_step = evaluator->dense ? codec_features(codec, SIDE_IN) : 0;
    size_t values = codec_value_count(codec, SIDE_IN);
    size_t passed = 0;
    for (size_t i = 0; i < job->count; i++) {
        char *row = job->rows + i * evaluator->row_bytes;
        float *features = workspace->features + passed * feature_step;
        job->scores[i] = HUGE_VALF;
        if (job->faults[i] || (job->faults[i] = codec_encode(codec, row, features))) {
            continue;
        }
        const float *outputs = NULL;
        job->scores[i] = 0;
        if (evaluator->engine) {
            outputs = engine_run(evaluator->engine, features, workspace->scratch);
            job->scores[i] = engine_score(evaluator->engine, workspace->scratch);
        }
        if (takes_values(evaluator)) {
            codec_expand(codec, row, workspace->inputs + passed * values);
        }
        if (evaluator_is_native(evaluator)) {
            job->faults[i] = codec_decode(codec, outputs, row);
        } else {
            passed++;
        }
    }
    return passed;
}

static bool run(const struct evaluator *evaluator, struct workspace *w, size_t rows,
                struct error *error) {
    const phasm_model *own = evaluator->functions;
    if (own) {
        return own->run(own->context, rows, w->inputs, w->outputs, w->doubts) ||
               FAIL(error, PHASM_ERROR_BACKEND, "failed in its run function");
    }
    return evaluator->module
               ? module_run(evaluator->module, rows, w->inputs, w->outputs, w->doubts, error)
               : backend_model_run(evaluator->dense, w->features, rows, w->answers, w->scores,
                                   error) ||
                     FAIL_WITHIN(error, "failed: ");
}

static void decode(const struct evaluator *evaluator, const struct workspace *workspace,
                   const struct evaluation *job) {
    const struct codec *codec = evaluator->codec;
    size_t width =
        evaluator->dense ? codec_features(codec, SIDE_OUT) : codec_value_count(codec, SIDE_OUT);
    for (size_t i = 0, slot = 0; i < job->count; i++) {
        char *row = job->rows + i * evaluator->row_bytes;
        if (job->faults[i]) {
            continue;
        }
        if (evaluator->dense) {
            job->faults[i] = codec_decode(codec, workspace->answers + slot * width, row);
            job->scores[i] = workspace->scores[slot];
        } else {
            job->faults[i] = codec_collapse(codec, workspace->outputs + slot * width, row);
        }
        /* The guard then has a veto, and the model's own uncertainty is the score. */
        if (workspace->doubts && evaluator->doubt_scale > 0 && !job->faults[i]) {
            job->scores[i] =
                job->scores[i] <= 1
                    ? (float)(evaluator->doubt_scale *
                              codec_doubt(codec, row, workspace->doubts + slot * width))
                    : HUGE_VALF;
        }
        slot++;
    }
}

/* Whether every row passed, and goes on to a model that takes values and has no guard. */
static bool encode_all(const struct evaluator *evaluator, struct workspace *workspace,
                       const struct evaluation *job) {
    if (job->count < 2 || !takes_values(evaluator) || evaluator->engine) {
        return false;
    }
    unsigned faults = FAULT_NONE;
    for (size_t i = 0; i < job->count; i++) {
        faults |= (unsigned)job->faults[i];
    }
    memset(job->scores, 0, job->count * sizeof *job->scores);
    return !faults && codec_expand_all(evaluator->codec, job->rows, job->count, workspace->inputs);
}

/* The same, of the answers to all rows. */
static bool decode_all(const struct evaluator *evaluator, const struct workspace *workspace,
                       const struct evaluation *job) {
    return job->count >= 2 && takes_values(evaluator) && !workspace->doubts &&
           codec_collapse_all(evaluator->codec, workspace->outputs, job->rows, job->count);
}

bool evaluate(const struct evaluator *evaluator, struct workspace *workspace,
              const struct evaluation *job, struct error *error) {
    size_t passed =
        encode_all(evaluator, workspace, job) ? job->count : encode(evaluator, workspace, job);
    bool ran = passed == 0 || run(evaluator, workspace, passed, error);
    if (ran && passed > 0 && !(passed == job->count && decode_all(evaluator, workspace, job))) {
        decode(evaluator, workspace, job);
    }
    return ran;
}
