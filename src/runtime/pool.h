/* The process's threads for batches. They start when first needed and end when left idle. They take
 * no signals, and have the default floating-point environment. */
#ifndef PHASM_RUNTIME_POOL_H
#define PHASM_RUNTIME_POOL_H

#include <stddef.h>

/* `seat` is below the job's `threads`, and no two tasks under way have the same. */
typedef void pool_task(void *context, size_t index, size_t seat);

struct pool_job {
    pool_task *task;
    void *context;
    size_t count;   /* of tasks, which are started in order */
    size_t threads; /* at most, with the caller */
};

/* Returns when every task is done. The caller takes part, and works alone if the pool is busy. */
void pool_run(struct pool_job job);

#endif
