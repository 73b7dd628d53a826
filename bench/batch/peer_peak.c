/* As many multiply-adds as the network has weights, in registers and with nothing else to do. */
#include "peers.h"

#if defined(__AVX512F__)
enum {
    BYTES = 64,
    SUMS = 24
};
#elif defined(__x86_64__)
enum {
    BYTES = __BIGGEST_ALIGNMENT__,
    SUMS = 12
};
#else
enum {
    BYTES = 16,
    SUMS = 24
};
#endif

typedef float vector __attribute__((vector_size(BYTES)));

static size_t steps;
static volatile vector unknown[SUMS]; /* so that the compiler can neither merge nor drop a sum */

static void *open_peak(const struct task *task) {
    size_t weights = 0;
    for (size_t i = 0; i < task->network->layer_count; i++) {
        weights += task->network->layers[i].inputs * task->network->layers[i].outputs;
    }
    steps = task->rows * weights / (SUMS * BYTES / sizeof(float));
    return &steps;
}

static void call_peak(void *context, __attribute__((unused)) const double *inputs,
                      __attribute__((unused)) double *outputs) {
    vector sums[SUMS], factor = unknown[0] + 0.5f;
#pragma GCC unroll 24
    for (size_t i = 0; i < SUMS; i++) {
        sums[i] = unknown[i];
    }
    for (size_t left = *(size_t *)context; left > 0; left--) {
#pragma GCC unroll 24
        for (size_t i = 0; i < SUMS; i++) {
            sums[i] = sums[i] * factor + factor;
        }
    }
#pragma GCC unroll 24
    for (size_t i = 0; i < SUMS; i++) {
        unknown[i] = sums[i] * 0;
    }
}

static int close_peak(__attribute__((unused)) void *context) {
    return 1;
}

const struct peer peer_peak = {"the multiply-adds alone, at this core's peak", open_peak, call_peak,
                               close_peak, true};
