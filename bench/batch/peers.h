/* The yardsticks for a batch call. */
#ifndef PHASM_BENCH_BATCH_PEERS_H
#define PHASM_BENCH_BATCH_PEERS_H

#include "common/peers.h"

extern const struct peer peer_blocks, peer_blocks_guarded, peer_blocks_avx2, peer_peak;

#endif
