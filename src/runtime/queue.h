/* Gathers single calls from many threads into one batch, for a model that is not native. It has no
 * thread of its own: the first caller waits for others, and then answers them all. */
#ifndef PHASM_RUNTIME_QUEUE_H
#define PHASM_RUNTIME_QUEUE_H

#include "runtime/worker.h"

struct queue;

/* A batch starts once it has `rows` calls, or has been open for `seconds`. Null when out of memory.
 */
struct queue *queue_new(size_t rows, double seconds);
void queue_free(struct queue *queue);

/* In the child of a fork, where the callers that were waiting are gone. Accepts null. */
void queue_restart(struct queue *queue);

/* As predictor_answer_row. The caller is away from the host. */
enum fault queue_answer_row(struct queue *queue, struct worker *worker);

#endif
