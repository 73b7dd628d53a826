/* Puts captured rows to a model on the path that a program's calls take, and judges its answers. */
#ifndef PHASM_LEARN_EXAMINER_H
#define PHASM_LEARN_EXAMINER_H

#include "answer/evaluator.h"
#include "store/model.h"

/* Rows of binding->row_bytes: `count` of them in order, or those that `indices` lists. */
struct row_list {
    const char *rows;
    size_t row_bytes;
    uint32_t *indices;
    size_t count;
};

static inline const char *row_list_at(const struct row_list *list, size_t index) {
    return list->rows + (list->indices ? list->indices[index] : index) * list->row_bytes;
}

/* A copy of the rows, end to end, for the caller to free. Null if memory ran out. */
char *row_list_pack(const struct row_list *list);

struct verdict {
    enum fault fault; /* of any check but the guard */
    float score;      /* infinite after a fault */
    float error;      /* in tolerances; infinite after a fault */
};

static inline bool verdict_is_answered(struct verdict verdict) {
    return verdict.score <= 1;
}

struct examiner {
    const struct model_parts *model;
    struct engine *engine;
    struct evaluator evaluator;
    struct workspace workspace;

    /* Of the latest row, unless it had a fault. */
    char *answer;        /* a row */
    const float *hidden; /* what the guard reads */
};

/* The model must outlive the examiner. Release it even after a failure. */
bool examiner_init(struct examiner *examiner, const struct model_parts *model, struct error *error);
void examiner_release(struct examiner *examiner);

/* A module that fails counts as a fault. */
struct verdict examine(struct examiner *examiner, const char *row);

struct verdicts {
    struct verdict *each; /* in the order of the rows; for the owner to free */
    size_t count;
};

bool examine_all(const struct model_parts *model, const struct row_list *list,
                 struct verdicts *verdicts, struct error *error);

/* Of the model and its guard alone on this machine, at best. */
double examiner_seconds_per_call(struct examiner *examiner);

#endif
