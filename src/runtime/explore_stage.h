/* The stage is the live call's data, into which each sample's inputs are written. */
#ifndef PHASM_RUNTIME_EXPLORE_STAGE_H
#define PHASM_RUNTIME_EXPLORE_STAGE_H

#include "explore/sample.h"
#include "explore/space.h"
#include "runtime/worker.h"

struct stage {
    struct worker *worker;
    const void *const *pointers; /* read at each step, since Fortran's arguments may move */
    char *live;       /* a row with the inputs, and what lay in the outputs before the call */
    uint64_t targets; /* of the sample under way */
};

/* Reads the live call, at which the worker's site is aimed. The caller frees `live`. */
bool stage_open(struct stage *stage, struct error *error);

/* Whether this process can write to every place that a sample will. */
bool stage_check(struct stage *stage, const struct space *space, struct error *error);

/* Readies the data for a sample, and reads its inputs back into `row`. False if they were refused.
 */
bool stage_set(struct stage *stage, const char *inputs, char *row);

/* Completes that row once the original has run. */
enum fate stage_read(struct stage *stage, char *row);

/* Puts back what the live call had. */
bool stage_restore(struct stage *stage);

#endif
