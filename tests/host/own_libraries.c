/* A host with OpenMP, a BLAS that is not libtorch's, and an old cJSON compiled into it. */
#include "host.h"
#include "own_blas.h"

#include <stdio.h>

/* As omp.h has them, which not every compiler that reads this file can find. */
int omp_get_max_threads(void);
int omp_get_thread_num(void);
void omp_set_num_threads(int count);

enum {
    THREADS = 3
};

static atomic_int json_calls;

/* These were in cJSON 1.0, whose nodes and type codes differ from today's. They only count. */
#define OLD_JSON(name)                                                                             \
    void *cJSON_##name(void);                                                                      \
    void *cJSON_##name(void) {                                                                     \
        json_calls++;                                                                              \
        return NULL;                                                                               \
    }
OLD_JSON(Parse)
OLD_JSON(PrintBuffered)
OLD_JSON(Delete)
OLD_JSON(GetArraySize)
OLD_JSON(GetObjectItem)
OLD_JSON(CreateObject)
OLD_JSON(CreateArray)
OLD_JSON(CreateString)
OLD_JSON(AddItemToObject)

static void calls(void) {
    omp_set_num_threads(THREADS);
    openblas_set_num_threads(THREADS);
#pragma omp parallel
    {
        unsigned thread = (unsigned)omp_get_thread_num();
        omp_set_num_threads(5 + (int)thread);
        call_each(1 + 1000 * thread, 20);
        call_each_batch(100 + 1000 * thread, 200);
        printf("thread %u would start %d\n", thread, omp_get_max_threads());
    }
    call_each(5000, 20);
    sgemm_("N", "N", &(int64_t){0});
    cJSON_Parse();
    printf("%d OpenMP threads, %d BLAS threads, %d BLAS calls, %d cJSON calls\n",
           omp_get_max_threads(), openblas_get_num_threads(), host_blas_calls, json_calls);
}

const struct scene scenes[] = {SCENE(calls), {0}};
