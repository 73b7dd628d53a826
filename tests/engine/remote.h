/* Runs networks in another process, under QEMU, on a CPU that this machine does not have. */
#ifndef PHASM_TESTS_ENGINE_REMOTE_H
#define PHASM_TESTS_ENGINE_REMOTE_H

#include "base/network.h"

#include <stdio.h>

/* Followed by each layer's weights and biases, then the rows. The reply is the name of the kernel
 * that the engine chose, then the outputs. Both ends are 64-bit and little-endian. */
struct request {
    size_t rows;
    size_t layer_count;
    size_t widths[NETWORK_MAX_HIDDEN_LAYERS + 2];
    phasm_activation activations[NETWORK_MAX_HIDDEN_LAYERS + 1];
};

enum {
    KERNEL_NAME_BYTES = 16
};

struct remote {
    int process;
    FILE *requests, *replies;
    char kernel[KERNEL_NAME_BYTES]; /* of the latest run */
};

/* Each of these fails the running test if the process does. */
void remote_start(struct remote *remote, const char *qemu, const char *cpu, const char *runner);
void remote_run(struct remote *remote, const phasm_network *network, const float *inputs,
                size_t rows, float *outputs);
void remote_stop(struct remote *remote);

#endif
