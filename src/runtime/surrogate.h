/* A surrogate: what all the threads that call it share.
 *
 * Locks are taken in this order: the process's, an adaptation's, a surrogate's, a recorder's. */
#ifndef PHASM_RUNTIME_SURROGATE_H
#define PHASM_RUNTIME_SURROGATE_H

#include "base/settings.h"
#include "optics/plan.h"
#include "store/current.h"

#include <pthread.h>
#include <stdatomic.h>

/* Faults that are worth a line the first time that they happen, and never again. */
enum notice {
    NOTICE_BAD_CALL = 1 << 0,
    NOTICE_MEMORY = 1 << 1,
    NOTICE_UNREADABLE = 1 << 2,
    NOTICE_WRITE = 1 << 3,
    NOTICE_THINNING = 1 << 4,
    NOTICE_BACKEND = 1 << 5,
};

enum capture_state {
    CAPTURE_UNTRIED,
    CAPTURE_READY,
    CAPTURE_STOPPED,
};

struct worker;

/* A copy of the binding with the bounds, tolerances and network that a console has set. Earlier
 * ones stay, since a model that a thread still uses may stand on them. */
struct revision {
    struct binding *binding;
    struct revision *earlier;
};

struct phasm_surrogate {
    /* Read by every call. */
    _Atomic phasm_mode route; /* the mode, or that of exploring while there is a watcher */
    _Atomic phasm_mode mode;
    size_t id;                                 /* never reused in this process */
    const struct predictor *_Atomic predictor; /* null until the first call in infer mode */
    _Atomic enum capture_state capture_state;
    atomic_uint thinning; /* one call in 2^thinning is recorded */
    struct binding *binding;
    struct plan *plan;
    struct adaptation *adaptation;

    pthread_mutex_t lock; /* guards what follows, but for the atomics */
    struct worker *workers;
    struct predictor *predictors; /* the latest, and all that a thread may still be using */
    struct current_stamp stamp;   /* of the folder when a model was last looked for */
    bool was_short;               /* of memory or descriptors then */

    /* Taken from the settings on first use. */
    char *root;         /* PHASM_DIR */
    char *folder;       /* this surrogate's */
    char *summary_path; /* once one is written */
    uint64_t capture_limit;
    struct launch job; /* all zero unless it is on the roll of a job's ranks */

    _Atomic uint64_t captured_bytes;
    atomic_size_t lost_rows;    /* counted as captured, but no file took them */
    atomic_size_t trained_rows; /* captured when phasm_train last ran */
    atomic_uint notices;
    atomic_bool explored; /* since its mode was last set, so that later calls run the original */
    atomic_uint explorations;
    atomic_int trials;         /* calls yet to be checked against the explored model */
    atomic_bool trains_at_end; /* as a rank of a job that explored */

    const struct watcher *_Atomic watcher; /* null unless a console watches its calls */
    struct revision *_Atomic revision;
    atomic_bool steered; /* by a console, so that the time of this run says nothing */

    /* Guarded by the process's lock. */
    phasm_surrogate *next;
    bool mode_from_api;
    bool ended;
    bool work_due;
};

/* Sets the mode and nothing else. The caller holds the process's lock, here and for the next. */
static inline void surrogate_route(phasm_surrogate *surrogate, phasm_mode mode) {
    surrogate->mode = mode;
    surrogate->route = surrogate->watcher ? PHASM_MODE_EXPLORE : mode;
}

/* What phasm_set_mode does, unless the environment forbids it. */
void surrogate_choose_mode(phasm_surrogate *surrogate, phasm_mode mode);

/* The binding that models are trained under and held to. */
static inline const struct binding *surrogate_terms(const phasm_surrogate *surrogate) {
    const struct revision *revision = surrogate->revision;
    return revision ? revision->binding : surrogate->binding;
}

/* Fixes the folder and limits, if they are not fixed yet. The caller holds the surrogate's lock. */
bool surrogate_settle(phasm_surrogate *surrogate, struct error *error);

/* The same for a caller that does not. */
bool surrogate_lock_and_settle(phasm_surrogate *surrogate, struct error *error);

/* True the first time. */
static inline bool surrogate_notice(phasm_surrogate *surrogate, enum notice notice) {
    return !(atomic_load_explicit(&surrogate->notices, memory_order_relaxed) & notice) &&
           !(atomic_fetch_or(&surrogate->notices, notice) & notice);
}

/* Reports, the first time, a fault that leaves the call to the original. */
void surrogate_fault(phasm_surrogate *surrogate, enum notice notice, const struct error *error);
void surrogate_out_of_memory(phasm_surrogate *surrogate);

/* The settings in force. A bad one is reported once per process. */
struct settings runtime_settings(void);

#endif
