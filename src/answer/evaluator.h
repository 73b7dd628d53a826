/* Answers rows with a model of any kind, for calls and for judging alike. */
#ifndef PHASM_ANSWER_EVALUATOR_H
#define PHASM_ANSWER_EVALUATOR_H

#include "backend/module.h"
#include "engine/engine.h"

/* It owns nothing. At most one of the last three is set, and then gives the answers. */
struct evaluator {
    const struct codec *codec;
    size_t row_bytes;
    const struct engine *engine; /* gives the guard's score, and else the answers; may be null */
    double doubt_scale; /* turns a model's own uncertainty into the score; 0 leaves it unused */

    const struct backend_model *dense; /* gives the score too */
    const struct module *module;
    const phasm_model *functions;
};

static inline bool evaluator_is_native(const struct evaluator *evaluator) {
    return !evaluator->dense && !evaluator->module && !evaluator->functions;
}

/* One thread's buffers for one evaluator. Start from {0}. */
struct workspace {
    size_t capacity; /* in rows */
    void *scratch;   /* the engine's; one allocation with the rest */
    float *features; /* those of a job of one row, or of all if the evaluator is dense */
    float *answers;
    float *scores;
    double *inputs;
    double *outputs;
    double *doubts;
};

/* Makes room for at least that many rows. False when out of memory. */
bool workspace_fit(struct workspace *workspace, const struct evaluator *evaluator, size_t rows);
void workspace_release(struct workspace *workspace);

struct evaluation {
    char *rows; /* their outputs are filled in, even where the guard refuses them */
    size_t count;
    enum fault *faults; /* of any check but the guard; a row that comes with one is passed over */
    float *scores;      /* infinite if the model did not run */
};

/* The workspace has room. An error reads on from the model's name. */
bool evaluate(const struct evaluator *evaluator, struct workspace *workspace,
              const struct evaluation *job, struct error *error);

#endif
