/* A recorder takes one thread's rows to its shards through a buffer of fixed size. Its thread adds
 * rows without a lock; any thread may write out those added so far. */
#ifndef PHASM_RUNTIME_RECORDER_H
#define PHASM_RUNTIME_RECORDER_H

#include "base/random.h"
#include "runtime/worker.h"
#include "store/shard.h"

#include <time.h>

struct stream {
    char *buffer; /* null until the first row */
    size_t capacity;
    size_t row_bytes;
    atomic_size_t used;
    size_t
        written; /* the bytes before this are in the file; guarded by the lock, as is the shard */
    struct shard *shard;
    bool is_validation;
    bool is_expendable;
    unsigned version; /* of the model that is being validated; 0 for one that is not stored */
};

struct recorder {
    phasm_surrogate *surrogate;
    struct stream streams[SHARD_KIND_COUNT];
    time_t last_write;
    uint64_t random;

    pthread_mutex_t lock;
};

/* Prepares the folder on first use. Null if nothing can be recorded. */
struct recorder *recorder_start(struct worker *worker);

static inline struct recorder *recorder_of(struct worker *worker) {
    struct recorder *recorder = atomic_load_explicit(&worker->recorder, memory_order_relaxed);
    bool ready = atomic_load_explicit(&worker->surrogate->capture_state, memory_order_relaxed) ==
                 CAPTURE_READY;
    return recorder && ready ? recorder : recorder_start(worker);
}

/* Whether to leave the next row out, keeping one in 2^thinning. At random, since a period could
 * fall in step with a loop. */
static inline bool recorder_thins_by(struct recorder *recorder, unsigned thinning) {
    return thinning > 0 && random_next(&recorder->random) >> (64 - thinning) != 0;
}

static inline bool recorder_thins(struct recorder *recorder) {
    return recorder_thins_by(
        recorder, atomic_load_explicit(&recorder->surrogate->thinning, memory_order_relaxed));
}

/* Each is false when out of memory. The second is for adapt mode, which keeps to the limit in its
 * own way. The third takes the row of a validation shard. */
bool recorder_capture(struct recorder *recorder, const char *row);
bool recorder_capture_expendable(struct recorder *recorder, const char *row);
bool recorder_validate(struct recorder *recorder, unsigned version, const char *row);

/* Writes out every thread's rows. False if any has been lost, now or earlier. */
bool recorders_flush(phasm_surrogate *surrogate, struct error *error);

/* These three accept a worker that has no recorder. */
void recorder_end_thread(struct worker *worker);
void recorder_before_fork(struct worker *worker);
void recorder_after_fork(struct worker *worker, bool in_child);

/* Accepts null. */
void recorder_free(struct recorder *recorder);

#endif
