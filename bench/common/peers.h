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
    size_t threads;               /* only for phasm; 0 means 1 */
    /* Only for the peers that use libtorch. */
    const char *device; /* null for the CPU */
    bool residual;      /* each square layer's input is added to its result */
};

struct peer {
    const char *name;
    /* Inputs lie within [-1, 1]. On failure, prints why and returns null. */
    void *(*open)(const struct task *task);
    /* Stands where the program's expensive function stood. */
    void (*call)(void *context, const double *inputs, double *outputs);
    /* Returns zero, and prints why, if some call did not run the network. */
    int (*close)(void *context);
    bool gives_no_answers;
};

extern const struct peer peer_phasm, peer_phasm_guarded, peer_phasm_batch, peer_phasm_batch_guarded;

/* These are there if WITH_ONNX_RUNTIME or WITH_TORCHSCRIPT is defined. */
extern const struct peer peer_onnx_runtime, peer_onnx_runtime_arena;
extern const struct peer peer_torchscript_traced, peer_torchscript_addmv, peer_torchscript_addmm;
extern const struct peer peer_phasm_file, peer_phasm_file_batch;
extern const struct peer peer_phasm_file_on_device, peer_phasm_stored_on_device;

/* Writes the file that peer_torchscript_traced loads, or prints why not. */
void save_torchscript(const struct task *task, const char *path);

#ifdef __cplusplus
}
#endif

#endif
