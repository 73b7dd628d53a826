/* A worker is one thread's state for one surrogate, so that a call shares nothing that it writes.
 * When the thread ends, the worker waits for the next new thread. */
#ifndef PHASM_RUNTIME_WORKER_H
#define PHASM_RUNTIME_WORKER_H

#include "answer/evaluator.h"
#include "runtime/tally.h"

struct worker {
    /* The stack frame of the phasm call that is using the buffers, or 0. */
    uintptr_t busy;
    struct site site;
    unsigned char accepted_types[PHASM_CHECKED_POINTERS];
    int *errno_address;

    /* For answering, sized for this predictor. */
    const struct predictor *predictor;
    uint64_t audit_wait;   /* in answered calls */
    uint64_t audit_random; /* 0 until it is seeded */
    float score;           /* of the latest call */
    char *row;             /* with room for a validation row, and for a double per output feature */
    float *features;
    void *scratch;              /* the engine's; one allocation with the two above */
    struct workspace workspace; /* for a model that is not native */

    /* The calls of the original that are under way and watched, outermost first, and their rows. */
    struct pending *pending;
    char *pending_rows;
    size_t depth;
    size_t pending_capacity;

    /* The predictor that it uses or is about to, which is therefore not to be freed. */
    const struct predictor *_Atomic held;

    struct piece *piece;          /* null until a batch needs it */
    struct watched_call *watched; /* null until a console needs it */

    struct tally tally;
    _Atomic double worst_error;        /* of an audited call, in tolerances */
    struct recorder *_Atomic recorder; /* null until it first captures */

    /* By phasm_counter. Only the owner writes them. */
    atomic_size_t counts[FAULT_END];

    phasm_surrogate *surrogate;
    struct worker *next;
    bool claimed; /* guarded by the surrogate's lock */
};

struct thread_workers {
    size_t size;
    struct worker *by_id[];
};

/* Initial-exec makes this one load, and is safe with dlopen for so few bytes. */
extern _Thread_local struct thread_workers *thread_workers
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

static inline struct worker *worker_current(const phasm_surrogate *surrogate) {
    const struct thread_workers *own = thread_workers;
    return own && surrogate->id < own->size ? own->by_id[surrogate->id] : NULL;
}

/* For a thread that has none yet. Null when out of memory. */
struct worker *worker_claim(phasm_surrogate *surrogate);

static inline void worker_count_many(struct worker *worker, int counter, size_t calls) {
    atomic_size_t *count = &worker->counts[counter];
    atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + calls,
                          memory_order_relaxed);
}

static inline void worker_count(struct worker *worker, int counter) {
    worker_count_many(worker, counter, 1);
}

/* An accessor or a signal handler may call the surrogate that it interrupts. If not, a busy
 * worker's last call was left by longjmp or an exception. */
bool worker_is_interrupted(const struct worker *worker, uintptr_t frame);

static inline bool worker_occupy(struct worker *worker, uintptr_t frame) {
    if (__builtin_expect(worker->busy != 0, 0) && worker_is_interrupted(worker, frame)) {
        return false;
    }
    worker->busy = frame;
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

static inline void worker_vacate(struct worker *worker) {
    atomic_signal_fence(memory_order_seq_cst);
    worker->busy = 0;
}

/* In the child of a fork: counts start again. The workers of other threads stay claimed, since
 * those may have been in the middle of anything. */
void worker_after_fork(struct worker *worker);

void workers_free(phasm_surrogate *surrogate);

#endif
