/* Hands workers to threads, and takes them back when a thread ends. */
#include "runtime/worker.h"

#include "runtime/host.h"
#include "runtime/observe.h"
#include "runtime/piece.h"
#include "runtime/process.h"
#include "runtime/recorder.h"

#include <math.h>
#include <stdlib.h>

_Thread_local struct thread_workers *thread_workers __attribute__((tls_model("initial-exec")));

static pthread_key_t thread_end_key;
static bool thread_end_watched;

/* Goes by the list of surrogates, since the table may still hold workers of freed ones. */
static void end_thread(void *table) {
    AWAY_FROM_HOST;
    WITHOUT_SIGNALS;
    for (phasm_surrogate *surrogate = process_lock(); surrogate; surrogate = surrogate->next) {
        struct worker *worker = worker_current(surrogate);
        if (worker) {
            observe_abandon(worker, 0);
            recorder_end_thread(worker);
            pthread_mutex_lock(&surrogate->lock);
            worker->claimed = false;
            pthread_mutex_unlock(&surrogate->lock);
        }
    }
    process_unlock();
    thread_workers = NULL;
    free(table);
}

__attribute__((constructor(102))) static void watch_thread_ends(void) {
    thread_end_watched = pthread_key_create(&thread_end_key, end_thread) == 0;
}

static bool make_room(size_t id) {
    size_t old_size = thread_workers ? thread_workers->size : 0;
    if (id < old_size) {
        return true;
    }
    size_t size = 2 * id + 8;
    struct thread_workers *table =
        realloc(thread_workers, sizeof *table + size * sizeof(struct worker *));
    if (!table) {
        return false;
    }
    memset(table->by_id + old_size, 0, (size - old_size) * sizeof(struct worker *));
    table->size = size;
    thread_workers = table;
    if (thread_end_watched) {
        pthread_setspecific(thread_end_key, table);
    }
    return true;
}

static struct worker *worker_new(phasm_surrogate *surrogate) {
    size_t size = (sizeof(struct worker) + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    struct worker *worker = aligned_alloc(CACHE_LINE, size);
    if (worker) {
        memset(worker, 0, size);
    }
    if (!worker || !site_init(&worker->site, surrogate->plan)) {
        free(worker);
        return NULL;
    }
    worker->surrogate = surrogate;
    worker->next = surrogate->workers;
    surrogate->workers = worker;
    return worker;
}

static struct worker *take_worker(phasm_surrogate *surrogate) {
    pthread_mutex_lock(&surrogate->lock);
    struct worker *worker = surrogate->workers;
    while (worker && worker->claimed) {
        worker = worker->next;
    }
    worker = worker ? worker : worker_new(surrogate);
    if (worker) {
        worker->claimed = true;
    }
    pthread_mutex_unlock(&surrogate->lock);
    return worker;
}

struct worker *worker_claim(phasm_surrogate *surrogate) {
    AWAY_FROM_HOST;
    WITHOUT_SIGNALS;
    struct worker *worker = make_room(surrogate->id) ? take_worker(surrogate) : NULL;
    if (!worker) {
        surrogate_out_of_memory(surrogate);
        return NULL;
    }
    worker->busy = 0;
    worker->audit_wait = worker->audit_random = 0;
    worker->score = HUGE_VALF;
    worker->errno_address = &errno;
    site_enter_thread(&worker->site);
    thread_workers->by_id[surrogate->id] = worker;
    return worker;
}

bool worker_is_interrupted(const struct worker *worker, uintptr_t frame) {
    stack_t alternate;
    return worker->busy > frame ||
           (sigaltstack(NULL, &alternate) == 0 && (alternate.ss_flags & SS_ONSTACK));
}

void worker_after_fork(struct worker *worker) {
    for (size_t i = 0; i < FAULT_END; i++) {
        worker->counts[i] = 0;
    }
    worker->depth = 0; /* calls under way are the parent's to record */
    worker->worst_error = 0;
    tally_clear(&worker->tally);
}

void workers_free(phasm_surrogate *surrogate) {
    while (surrogate->workers) {
        struct worker *worker = surrogate->workers;
        surrogate->workers = worker->next;
        recorder_free(worker->recorder);
        piece_free(worker->piece);
        site_release(&worker->site);
        tally_clear(&worker->tally);
        free(worker->watched);
        free(worker->pending);
        free(worker->pending_rows);
        free(worker->scratch);
        workspace_release(&worker->workspace);
        free(worker);
    }
}
