// Makes a peer of a class that is constructed from a task and has call(inputs, outputs).
#ifndef PHASM_BENCH_PEER_CLASS_HPP
#define PHASM_BENCH_PEER_CLASS_HPP

#include "common/peers.h"

#include <cstdio>
#include <exception>

template <class Peer>
constexpr peer peer_of(const char *name) {
    auto open = [](const task *task) -> void * {
        try {
            return new Peer(*task);
        } catch (const std::exception &failure) {
            std::fprintf(stderr, "%s\n", failure.what());
            return nullptr;
        }
    };
    auto call = [](void *context, const double *inputs, double *outputs) {
        static_cast<Peer *>(context)->call(inputs, outputs);
    };
    auto close = [](void *context) {
        delete static_cast<Peer *>(context);
        return 1;
    };
    return {name, open, call, close, false};
}

#endif
