/* A host that uses the system's OpenBLAS, as libtorch may, and gives the system's cJSON an
 * allocator of its own. */
#include "host.h"

#include <cjson/cJSON.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

/* As cblas.h has them, which may be another BLAS's. */
int openblas_get_num_threads(void);
void openblas_set_num_threads(int count);
double cblas_ddot(int count, const double *x, int x_step, const double *y, int y_step);

static atomic_int allocations;

static void *allocate(size_t size) {
    allocations++;
    return malloc(size);
}

static void print_allocations(void) {
    printf("%d allocations\n", allocations);
}

static void calls(void) {
    static const double numbers[] = {0.1, 0.2, 0.3};
    cJSON_InitHooks(&(cJSON_Hooks){allocate, free});
    REQUIRE(!cJSON_Parse("[1, oops]") && atexit(print_allocations) == 0);
    openblas_set_num_threads(2);
    call_each(1, 20);
    call_each_batch(100, 500);
    printf("%d BLAS threads, product %a, error at %s\n", openblas_get_num_threads(),
           cblas_ddot(3, numbers, 1, numbers, 1), cJSON_GetErrorPtr());
}

const struct scene scenes[] = {SCENE(calls), {0}};
