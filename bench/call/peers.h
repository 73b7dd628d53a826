/* The rivals: ways to run the same network on one row at a time. */
#ifndef PHASM_BENCH_CALL_PEERS_H
#define PHASM_BENCH_CALL_PEERS_H

#include <phasm/backend.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    INPUTS = 6,
    OUTPUTS = 3
};

struct peer {
    const char *name;
    /* The network has tanh layers of one width, and outlasts the peer. Inputs lie within [-1, 1].
     * On failure, prints why and returns null. */
    void *(*open)(const phasm_network *network);
    /* Stands where the program's expensive function stood. */
    void (*call)(void *context, const double *inputs, double *outputs);
    /* Returns zero, and prints why, if some call did not run the network. */
    int (*close)(void *context);
};

extern const struct peer peer_phasm, peer_phasm_guarded;
extern const struct peer peer_engine, peer_engine_guarded, peer_engine_avx2;
extern const struct peer peer_eigen_columns, peer_eigen_rows, peer_eigen_lazy;
extern const struct peer peer_torchscript_traced, peer_torchscript_tuned;
extern const struct peer peer_onnx_runtime;

#ifdef __cplusplus
}
#endif

#endif
