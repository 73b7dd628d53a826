/* Each call waits on its own stack, in a list that the leader of its batch takes whole. */
#include "runtime/queue.h"

#include "runtime/host.h"
#include "runtime/predictor.h"

#include <math.h>
#include <semaphore.h>
#include <stdlib.h>

/* A batch is also full once it is as large as any since the last that had to wait, so that a
 * program with fewer threads than the limit does not wait every time. One batch in so many waits
 * all the same, to find threads that have come since. */
enum {
    BATCHES_PER_FULL_WAIT = 64
};

struct ticket {
    struct worker *worker;
    struct ticket *next;
    enum fault fault;
    sem_t answered;
};

struct queue {
    size_t most_rows;
    long nanoseconds;

    pthread_mutex_t lock;
    pthread_cond_t filled;
    struct batch_of_calls *open; /* null if no call is waiting for others */
    size_t expected_rows;
    size_t batches;
};

struct batch_of_calls {
    struct ticket *tickets;
    size_t count;
    size_t wanted;
};

void queue_restart(struct queue *queue) {
    if (!queue) {
        return;
    }
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&queue->filled, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&queue->lock, NULL);
    queue->open = NULL;
    queue->batches = 0;
}

struct queue *queue_new(size_t rows, double seconds) {
    struct queue *queue = calloc(1, sizeof *queue);
    if (queue) {
        queue->most_rows = rows;
        queue->nanoseconds = lround(1e9 * seconds);
        queue_restart(queue);
    }
    return queue;
}

void queue_free(struct queue *queue) {
    if (queue) {
        pthread_cond_destroy(&queue->filled);
        pthread_mutex_destroy(&queue->lock);
        free(queue);
    }
}

/* The lock is held. */
static void wait_for_others(struct queue *queue, struct batch_of_calls *batch) {
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    end.tv_sec += (end.tv_nsec + queue->nanoseconds) / 1000000000;
    end.tv_nsec = (end.tv_nsec + queue->nanoseconds) % 1000000000;
    queue->open = batch;
    while (queue->open == batch &&
           pthread_cond_timedwait(&queue->filled, &queue->lock, &end) == 0) {
    }
    queue->open = queue->open == batch ? NULL : queue->open;
    queue->expected_rows = batch->count;
}

static void answer_all(struct worker *leader, const struct batch_of_calls *batch) {
    size_t row_bytes = leader->surrogate->binding->row_bytes;
    size_t count = batch->count;
    float *scores = calloc(count, sizeof *scores + sizeof(enum fault) + row_bytes);
    if (!scores) {
        surrogate_out_of_memory(leader->surrogate);
        return;
    }
    enum fault *faults = (enum fault *)(void *)(scores + count);
    char *rows = (char *)(faults + count);
    size_t i = 0;
    for (const struct ticket *ticket = batch->tickets; ticket; ticket = ticket->next) {
        memcpy(rows + i++ * row_bytes, ticket->worker->row, row_bytes);
    }
    predictor_answer_rows(leader, rows, count, faults, scores);
    i = 0;
    for (struct ticket *ticket = batch->tickets; ticket; ticket = ticket->next, i++) {
        memcpy(ticket->worker->row, rows + i * row_bytes, row_bytes);
        ticket->worker->score = scores[i];
        ticket->fault = faults[i];
    }
    free(scores);
}

/* Takes the lock that the caller holds, and releases it. */
static void lead(struct queue *queue, struct ticket *own) {
    bool waits_fully = queue->batches++ % BATCHES_PER_FULL_WAIT == 0 || queue->expected_rows == 0;
    struct batch_of_calls batch = {own, 1, waits_fully ? queue->most_rows : queue->expected_rows};
    if (batch.wanted > 1) {
        wait_for_others(queue, &batch);
    }
    pthread_mutex_unlock(&queue->lock);
    answer_all(own->worker, &batch);
    for (struct ticket *ticket = batch.tickets, *next; ticket != own; ticket = next) {
        next = ticket->next; /* the ticket is gone once its thread wakes */
        sem_post(&ticket->answered);
    }
}

/* The same. */
static void follow(struct queue *queue, struct ticket *own) {
    struct batch_of_calls *batch = queue->open;
    sem_init(&own->answered, 0, 0);
    own->next = batch->tickets;
    batch->tickets = own;
    if (++batch->count == batch->wanted) {
        queue->open = NULL;
        pthread_cond_broadcast(&queue->filled);
    }
    pthread_mutex_unlock(&queue->lock);
    TEMP_FAILURE_RETRY(sem_wait(&own->answered));
    sem_destroy(&own->answered);
}

enum fault queue_answer_row(struct queue *queue, struct worker *worker) {
    WITHOUT_SIGNALS; /* a handler that jumped away would leave its ticket in the list */
    struct ticket own = {.worker = worker, .fault = FAULT_NO_MODEL};
    pthread_mutex_lock(&queue->lock);
    (queue->open ? follow : lead)(queue, &own);
    return own.fault;
}
