/* A predictor is a model that is loaded, checked and ready to answer. It never changes. */
#ifndef PHASM_RUNTIME_PREDICTOR_H
#define PHASM_RUNTIME_PREDICTOR_H

#include "runtime/worker.h"

struct predictor {
    const struct codec *codec; /* null if there is no model */
    struct engine *engine;
    struct backend_model *torch; /* null unless PHASM_ENGINE asks for it */
    bool plain;                  /* a call needs neither libtorch nor long double arithmetic */
    struct model *model;
    struct predictor *next;
};

/* Loads the model on first use, and fits the worker's buffers to the one in force. False if there
 * is none. */
bool predictor_prepare(struct worker *worker);

/* Runs the worker's features through libtorch, or the engine once libtorch is not safe to use.
 * Null on failure. */
const float *predictor_run_slowly(struct worker *worker);

/* Replaces the model in force with the newest. On failure the old one stays. */
bool predictor_reload(phasm_surrogate *surrogate, struct error *error);

/* Has the next call look for a model again, if none was found. */
void predictor_retry(phasm_surrogate *surrogate);

void predictors_free(phasm_surrogate *surrogate);

#endif
