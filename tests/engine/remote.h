/* Runs networks in another process, under QEMU, on a CPU that this machine does not have. */
#ifndef PHASM_TESTS_ENGINE_REMOTE_H
#define PHASM_TESTS_ENGINE_REMOTE_H

#include "base/network.h"

#include <stdio.h>

/* Followed by the weights and biases of each layer and of any guard, then the rows. The reply is
 * the name of the kernel that the engine chose, then the results (see fenced.h). Both ends are
 * 64-bit and little-endian. */
struct request {
    size_t rows;
    size_t in_blocks;   /* 0 or 1 */
    size_t guard_width; /* 0 without one */
    size_t layer_count;
    size_t widths[NETWORK_MAX_HIDDEN_LAYERS + 2];
    phasm_activation activations[NETWORK_MAX_HIDDEN_LAYERS + 1];
};

enum {
    KERNEL_NAME_BYTES = 16
};

struct remote {
    int process;
    bool in_blocks; /* for the caller to set */
    FILE *requests, *replies;
    char kernel[KERNEL_NAME_BYTES]; /* of the latest run */
};

/* Each of these fails the running test if the process does. */
void remote_start(struct remote *remote, const char *qemu, const char *cpu, const char *runner);
void remote_run(struct remote *remote, const phasm_network *network, const phasm_layer *guard,
                const float *inputs, size_t rows, float *results);
void remote_stop(struct remote *remote);

#endif
