/* A predictor is a model that is loaded, checked and ready to answer. It never changes. */
#ifndef PHASM_RUNTIME_PREDICTOR_H
#define PHASM_RUNTIME_PREDICTOR_H

#include "answer/evaluator.h"
#include "runtime/worker.h"
#include "store/model.h"

struct predictor {
    const struct codec *codec; /* null if there is no model */
    struct engine *engine;     /* null if the network is elsewhere, or there is none */
    struct pairs *pairs;       /* null unless it has the shortest, and is plain */
    struct direct *direct;     /* null if the binding has no short cut */
    double audit_share;
    struct audit *audit;
    bool plain; /* a call needs no libtorch, queue or long double arithmetic */
    struct evaluator evaluator;
    struct backend_model *dense; /* these three may be null */
    struct module *module;
    struct queue *queue;
    struct device_model *_Atomic on_device; /* made on first use, under the surrogate's lock */
    struct model *model;
    char name[sizeof(struct module_origin)]; /* for messages, such as "model 3" */
    struct predictor *next;
    struct block_engine *_Atomic block_engine; /* null until a batch needs it */
};

/* Loads the model on first use, and fits the worker's buffers to the one in force. */
enum fault predictor_prepare(struct worker *worker);

/* Fills in the outputs of the worker's row from its inputs, and sets the worker's score. The
 * outputs are there even if the guard refuses them. */
enum fault predictor_answer_row(struct worker *worker);

/* Whether the native engine gives the answers by itself, from `model->network` and its guard. */
static inline bool predictor_is_native(const struct predictor *predictor) {
    return evaluator_is_native(&predictor->evaluator);
}

/* The same as predictor_answer_row for `count` rows of binding->row_bytes, in one call of a model
 * that is not native. A row that comes with a fault is passed over; the others get their outcome.
 * The caller is away from the host. */
void predictor_answer_rows(struct worker *worker, char *rows, size_t count, enum fault *faults,
                           float *scores);

/* Replaces the model in force with the current one. On failure the old one stays. */
bool predictor_reload(phasm_surrogate *surrogate, struct error *error);

/* The same with this version, whatever is pinned, unless it is 0. */
bool predictor_load_version(phasm_surrogate *surrogate, unsigned version, struct error *error);

/* Leaves the surrogate as if no model had been found. */
void predictor_withdraw(phasm_surrogate *surrogate);

/* As predictor_reload if another version is current, holding no lock while it loads. It tries only
 * if the folder has changed, or memory or descriptors were short the last time. For one thread at a
 * time. */
enum refresh {
    REFRESH_UNCHANGED,
    REFRESH_SWAPPED,
    REFRESH_FAILED
};
enum refresh predictor_refresh(phasm_surrogate *surrogate, struct error *error);

/* Frees the earlier predictors that no worker holds. */
void predictors_reclaim(phasm_surrogate *surrogate);

struct predictor_status {
    unsigned version; /* that was last loaded; 0 for none, or one that is not stored */
    bool has_loaded;  /* any, even if it has been withdrawn since */
    bool answers;
    bool switched_off;
    double promise; /* of the model that was last loaded, or 0 */
};
struct predictor_status predictor_status(phasm_surrogate *surrogate);

/* False if the predictor was no longer in force. */
bool predictor_switch_off(phasm_surrogate *surrogate, const struct predictor *predictor);

/* Has the next call look for a model again, if none was found. */
void predictor_retry(phasm_surrogate *surrogate);

void predictors_after_fork_in_child(phasm_surrogate *surrogate);

void predictors_free(phasm_surrogate *surrogate);

#endif
