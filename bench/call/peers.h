/* The rivals that take only one row at a time. */
#ifndef PHASM_BENCH_CALL_PEERS_H
#define PHASM_BENCH_CALL_PEERS_H

#include "common/peers.h"

#ifdef __cplusplus
extern "C" {
#endif

extern const struct peer peer_engine, peer_engine_guarded, peer_engine_avx2;
extern const struct peer peer_eigen_columns, peer_eigen_rows, peer_eigen_lazy;

#ifdef __cplusplus
}
#endif

#endif
