// The function as a C++ program wraps it, with strings crossing into phasm.hpp.
#include "wrapper.h"

#include <phasm/phasm.hpp>

#include <string>

namespace {

using Surrogate = phasm::Surrogate<const double, const double, double>;

Surrogate build(const std::string &mode) {
    return phasm::SurrogateBuilder("in_" + mode)
        .set_model(std::make_shared<phasm::FeedForwardModel>(1, 8))
        .local_primitive<double>("x", phasm::IN)
        .bounds(0, 1)
        .local_primitive<double>("y", phasm::IN)
        .bounds(0, 1)
        .local_primitive<double>("z", phasm::OUT)
        .tolerance(0.25, 0)
        .finish();
}

#define DEFINE(mode)                                                                               \
    Surrogate in_##mode() {                                                                        \
        static const Surrogate surrogate = build(#mode);                                           \
        return surrogate;                                                                          \
    }
EACH_MODE(DEFINE)

#define LIST(mode) in_##mode,
Surrogate (*const surrogates[])() = {EACH_MODE(LIST)};

} // namespace

void wrapper_call(struct call *call) {
    surrogates[call->mode]()
        .bind_original_function([&] { call->original(call); })
        .bind_all_callsite_vars(&call->x, &call->y, &call->z)
        .call();
}

void wrapper_call_batch(call *calls, size_t count) {
    surrogates[calls->mode]().call_batch(
        count, [&](size_t i) { calls[i].original(&calls[i]); },
        [&](size_t i) { return std::make_tuple(&calls[i].x, &calls[i].y, &calls[i].z); });
}
