/* The rivals: ways to run the same network on a program's doubles. */
#ifndef PHASM_BENCH_PEERS_H
#define PHASM_BENCH_PEERS_H

#include <phasm/backend.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    INPUTS = 6,
    OUTPUTS = 3
};

struct task {
    const phasm_network *network; /* of tanh layers of one width; outlasts the peer */
    size_t rows;                  /* in each call */
    /* Only for the peers that run in libtorch. */
    const char *device; /* null for the CPU */
    bool residual;      /* each square layer's input is added to its result */
};

enum peer_data {
    DATA_IN_ROWS,
    DATA_IN_COLUMNS,
    DATA_UNUSED
};

struct peer {
    const char *name;
    /* Inputs lie within [-1, 1]. On failure, prints why and returns null. */
    void *(*open)(const struct task *task);
    /* Stands where the program's expensive function stood. */
    void (*call)(void *context, const double *inputs, double *outputs);
    /* Returns zero, and prints why, if some call did not run the network. */
    int (*close)(void *context);
    enum peer_data data;
};

/* These are there if WITH_ONNX_RUNTIME or WITH_TORCHSCRIPT is defined. */
extern const struct peer peer_onnx_runtime, peer_onnx_runtime_arena;
extern const struct peer peer_torchscript_traced, peer_torchscript_addmv, peer_torchscript_addmm;

#ifdef __cplusplus
}
#endif

#endif
